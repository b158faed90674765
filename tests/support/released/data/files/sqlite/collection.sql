BEGIN TRANSACTION;
CREATE TABLE claims (spider TEXT NOT NULL, site TEXT NOT NULL, run BIGINT NOT NULL, PRIMARY KEY (spider, site));
CREATE TABLE file_rows (
        id INTEGER PRIMARY KEY, spider TEXT NOT NULL, key BLOB, name TEXT NOT NULL, url TEXT NOT NULL, columns TEXT NOT NULL
    );
INSERT INTO "file_rows" VALUES(1,'files',X'4E9C691BBF3257F5B215AFD8AB1B064F','held','http://127.77.2.1:18077/held.pdf','{"title": "\u00dcber held"}');
INSERT INTO "file_rows" VALUES(2,'files',X'2FB99195CC64D636FA11943F2D57C31D','gone','http://127.77.2.1:18077/gone.pdf','{"title": "\u00dcber gone"}');
INSERT INTO "file_rows" VALUES(3,'files',X'FB959045127E2B2720777EACCEF268F3','moved','http://127.77.2.1:18077/moved','{"title": "\u00dcber moved"}');
INSERT INTO "file_rows" VALUES(4,'files',X'4253F6D71DBE289E6F3FD9563F45ECC3','landing','http://127.77.2.1:18077/landing','{"title": "\u00dcber landing"}');
INSERT INTO "file_rows" VALUES(5,'files',X'329B41A691EFDFD3D9DE5EB32EA4AA87','signed','http://127.77.2.1:18077/signed','{"title": "\u00dcber signed"}');
INSERT INTO "file_rows" VALUES(6,'files',X'9C92EB7A87AA0674C6028B9FFBC7E0B8','teaser','http://127.77.2.1:18077/teaser','{"title": "\u00dcber teaser"}');
INSERT INTO "file_rows" VALUES(7,'files',X'5AC685F82E6EF99FE727144B0FF27564','circle','http://127.77.2.1:18077/circle','{"title": "\u00dcber circle"}');
INSERT INTO "file_rows" VALUES(8,'files',X'D92AA284FC66DE9DA21C1BDA4ABA742F','slow','http://127.77.2.2:18077/slow.pdf','{"title": "\u00dcber slow"}');
INSERT INTO "file_rows" VALUES(9,'files',X'695E30BD1625AC0DA60125B83DB499C8','bare','https://127.77.2.2:18077/bare.pdf','{"title": "\u00dcber bare"}');
CREATE TABLE files (
        key BLOB PRIMARY KEY, stem TEXT NOT NULL, stem_key TEXT NOT NULL UNIQUE, final_url TEXT, path TEXT,
        type TEXT, bytes BIGINT, sha256 TEXT, fetched_at DOUBLE PRECISION
    );
INSERT INTO "files" VALUES(X'4E9C691BBF3257F5B215AFD8AB1B064F','held','held','http://127.77.2.1:18077/held.pdf','files/held.pdf','pdf',540,'d8e12186d68984d8d7568ade7010172cbccfdbbd95178c7af2c8899304f60f9c',1.79908269621545696256e+09);
INSERT INTO "files" VALUES(X'2FB99195CC64D636FA11943F2D57C31D','gone','gone',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "files" VALUES(X'FB959045127E2B2720777EACCEF268F3','moved','moved',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "files" VALUES(X'4253F6D71DBE289E6F3FD9563F45ECC3','landing','landing',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "files" VALUES(X'329B41A691EFDFD3D9DE5EB32EA4AA87','signed','signed',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "files" VALUES(X'9C92EB7A87AA0674C6028B9FFBC7E0B8','teaser','teaser',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "files" VALUES(X'5AC685F82E6EF99FE727144B0FF27564','circle','circle',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "files" VALUES(X'D92AA284FC66DE9DA21C1BDA4ABA742F','slow','slow',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "files" VALUES(X'695E30BD1625AC0DA60125B83DB499C8','bare','bare',NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE flights (
    run BIGINT NOT NULL, seq BIGINT NOT NULL, time DOUBLE PRECISION NOT NULL, site TEXT NOT NULL, key BLOB NOT NULL,
    method TEXT, url TEXT, purpose TEXT, attempt INTEGER, source TEXT, status INTEGER, reason TEXT, detail TEXT,
    bytes BIGINT, content_type TEXT, seconds DOUBLE PRECISION, gap DOUBLE PRECISION, required_gap DOUBLE PRECISION,
    stated_gap DOUBLE PRECISION, pace_rule TEXT, depth INTEGER, referrer TEXT, UNIQUE (run, seq)
);
CREATE TABLE links (key BLOB PRIMARY KEY, local INTEGER NOT NULL, targets TEXT NOT NULL);
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('identity','"8d530ff962c89370"');
INSERT INTO "notes" VALUES('kinds','["files"]');
INSERT INTO "notes" VALUES('list','{"expect": ["pdf"], "last_row": 9}');
INSERT INTO "notes" VALUES('files ready','1');
CREATE TABLE requests (id INTEGER PRIMARY KEY, 
    run BIGINT NOT NULL, seq BIGINT NOT NULL, time DOUBLE PRECISION NOT NULL, site TEXT NOT NULL, key BLOB NOT NULL,
    method TEXT, url TEXT, purpose TEXT, attempt INTEGER, source TEXT, status INTEGER, reason TEXT, detail TEXT,
    bytes BIGINT, content_type TEXT, seconds DOUBLE PRECISION, gap DOUBLE PRECISION, required_gap DOUBLE PRECISION,
    stated_gap DOUBLE PRECISION, pace_rule TEXT, depth INTEGER, referrer TEXT, UNIQUE (run, seq)
);
INSERT INTO "requests" VALUES(1,1,1,1.79908269608052754405e+09,'127.77.2.1',X'295E7BDF114CF5ECC983631AF57E2D19','GET','http://127.77.2.1:18077/robots.txt','robots',1,'network',404,'not_found','HTTP 404',0,'text/html; charset=utf-8',4.0402040003755246289e-03,NULL,0.01,0.01,'download_delay',NULL,'');
INSERT INTO "requests" VALUES(2,1,2,1.79908269608066511153e+09,'127.77.2.2',X'98E74B250F94681EA082CCC8B88EE5F3','GET','http://127.77.2.2:18077/robots.txt','robots',1,'network',404,'not_found','HTTP 404',0,'text/html; charset=utf-8',4.49925300017639528959e-03,NULL,0.01,0.01,'download_delay',NULL,'');
INSERT INTO "requests" VALUES(3,1,5,1.79908269621068596846e+09,'127.77.2.1',X'2FB99195CC64D636FA11943F2D57C31D','GET','http://127.77.2.1:18077/gone.pdf','file',1,'network',404,'not_found','HTTP 404',9,'text/html; charset=utf-8',1.93512399982864735648e-03,1.10621666000042750965e-01,0.01,0.01,'download_delay',1,'');
INSERT INTO "requests" VALUES(4,1,3,1.79908269609716439251e+09,'127.77.2.1',X'4E9C691BBF3257F5B215AFD8AB1B064F','GET','http://127.77.2.1:18077/held.pdf','file',1,'network',200,NULL,'',540,'application/pdf',2.90020300053583923727e-03,1.25965439992796746082e-02,0.01,0.01,'download_delay',1,'');
INSERT INTO "requests" VALUES(5,1,6,1.79908269622440099714e+09,'127.77.2.1',X'FB959045127E2B2720777EACCEF268F3','GET','http://127.77.2.1:18077/moved','file',1,'network',302,NULL,'',0,'text/html; charset=utf-8',1.25719700008630752563e-03,1.17800689995419816114e-02,0.01,0.01,'download_delay',1,'');
INSERT INTO "requests" VALUES(6,1,7,1.79908269623840737349e+09,'127.77.2.1',X'4253F6D71DBE289E6F3FD9563F45ECC3','GET','http://127.77.2.1:18077/landing','file',1,'network',200,NULL,'',123,'text/html; charset=utf-8',1.29646499954105820506e-03,1.27492340006938320584e-02,0.01,0.01,'download_delay',1,'');
INSERT INTO "requests" VALUES(7,1,8,1.79908269625237488744e+09,'127.77.2.1',X'FB959045127E2B2720777EACCEF268F3','GET','http://127.77.2.1:18077/hop','file',1,'network',302,NULL,'',0,'text/html; charset=utf-8',1.19816799997352063655e-03,1.26709859996481100097e-02,0.01,0.01,'download_delay',1,'');
INSERT INTO "requests" VALUES(8,1,9,1.79908269626560235023e+09,'127.77.2.1',X'329B41A691EFDFD3D9DE5EB32EA4AA87','GET','http://127.77.2.1:18077/signed','file',1,'network',302,NULL,'',0,'text/html; charset=utf-8',1.08282499968481715768e-03,1.20288530006291694007e-02,0.01,0.01,'download_delay',1,'');
INSERT INTO "requests" VALUES(9,1,10,1.79908269627843618392e+09,'127.77.2.1',X'9C92EB7A87AA0674C6028B9FFBC7E0B8','GET','http://127.77.2.1:18077/teaser','file',1,'network',200,NULL,'',120,'text/html; charset=utf-8',1.14416700034780660644e-03,1.17509749998134793713e-02,0.01,0.01,'download_delay',1,'');
INSERT INTO "requests" VALUES(10,1,11,1.79908269629098439218e+09,'127.77.2.1',X'5AC685F82E6EF99FE727144B0FF27564','GET','http://127.77.2.1:18077/circle','file',1,'network',302,NULL,'',0,'text/html; charset=utf-8',1.05060699934256263077e-03,1.14040850003220839425e-02,0.01,0.01,'download_delay',1,'');
INSERT INTO "requests" VALUES(11,1,12,1.79908269630393624302e+09,'127.77.2.1',X'5AC685F82E6EF99FE727144B0FF27564','GET','http://127.77.2.1:18077/circle','file',1,'network',302,NULL,'',0,'text/html; charset=utf-8',1.06006099940714193508e-03,1.19011410006351070478e-02,0.01,0.01,'download_delay',1,'');
INSERT INTO "requests" VALUES(12,1,4,1.79908269609734535214e+09,'127.77.2.2',X'D92AA284FC66DE9DA21C1BDA4ABA742F','GET','http://127.77.2.2:18077/slow.pdf','file',1,'network',NULL,NULL,'the run ended before the answer did',NULL,'',1.984749530000044615e+00,1.21810809996532043442e-02,0.01,0.01,'download_delay',1,'');
CREATE TABLE results (
        id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, kind TEXT NOT NULL, source BLOB NOT NULL, depth INTEGER,
        data TEXT NOT NULL
    );
CREATE TABLE robots (
        id INTEGER PRIMARY KEY, origin TEXT NOT NULL, site TEXT NOT NULL, fetched_at DOUBLE PRECISION NOT NULL, status INTEGER,
        problem TEXT, body BLOB NOT NULL, UNIQUE (origin, fetched_at)
    );
INSERT INTO "robots" VALUES(1,'http://127.77.2.1:18077','127.77.2.1',1.79908269608551168441e+09,404,NULL,X'');
INSERT INTO "robots" VALUES(2,'http://127.77.2.2:18077','127.77.2.2',1.79908269608587884904e+09,404,NULL,X'');
CREATE TABLE roots (id INTEGER PRIMARY KEY, site TEXT NOT NULL, folder TEXT NOT NULL, UNIQUE (site, folder));
CREATE TABLE runs (
        id INTEGER PRIMARY KEY, spider TEXT NOT NULL, started DOUBLE PRECISION NOT NULL, alive_until DOUBLE PRECISION NOT NULL,
        ended DOUBLE PRECISION, outcome TEXT, details TEXT NOT NULL, commits BIGINT NOT NULL DEFAULT 0
    );
INSERT INTO "runs" VALUES(1,'files',1.79908269606801414488e+09,1.79908270808498167996e+09,1.79908269808498167989e+09,'shutdown','{"settings": {"USER_AGENT": "TestBot/1.0 (tests@example.org)", "ROBOTSTXT_OBEY": "True", "DOWNLOAD_DELAY": "0.01", "CONCURRENT_REQUESTS": "100", "CONCURRENT_REQUESTS_PER_DOMAIN": "1", "AUTOTHROTTLE_ENABLED": "True", "AUTOTHROTTLE_TARGET_CONCURRENCY": "0.25", "DOWNLOAD_TIMEOUT": "300", "RETRY_TIMES": "2", "DOWNLOAD_MAXSIZE": "4000000000", "DOWNLOAD_VERIFY_CERTIFICATES": "True", "HTTPCACHE_ENABLED": "False", "POLITE_BACKOFF": "0.02", "POLITE_MAX_PAGE_SIZE": "10000000", "POLITE_MAX_WAIT": "300", "POLITE_PACE_BY": "host", "POLITE_ROBOTS_UNREACHABLE": "disallow", "POLITE_TEST_MODE": "False"}, "arguments": {"urls": "list.csv", "expect": "pdf"}, "versions": {"politespiders": "0.1.0", "Scrapy": "2.20.0", "Python": "3.11.7"}}',27);
CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO "schema_version" VALUES(1);
CREATE TABLE sites (
        site TEXT PRIMARY KEY, terms_url TEXT, waived INTEGER NOT NULL DEFAULT 0,
        hold TEXT, hold_detail TEXT, hold_until DOUBLE PRECISION
    );
CREATE TABLE urls (
        id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, spider TEXT NOT NULL, url TEXT NOT NULL, site TEXT NOT NULL,
        purpose TEXT NOT NULL, state TEXT NOT NULL, reason TEXT, detail TEXT, parent BLOB,
        depth INTEGER NOT NULL, rank INTEGER NOT NULL DEFAULT 0, inlinks INTEGER NOT NULL DEFAULT 0,
        hops INTEGER NOT NULL DEFAULT 0, growth INTEGER NOT NULL DEFAULT 0, local INTEGER NOT NULL DEFAULT 0,
        target TEXT, status INTEGER, attempts INTEGER NOT NULL DEFAULT 0, version INTEGER NOT NULL DEFAULT 0,
        answered_at DOUBLE PRECISION, memo TEXT
    );
INSERT INTO "urls" VALUES(1,X'4E9C691BBF3257F5B215AFD8AB1B064F','files','http://127.77.2.1:18077/held.pdf','127.77.2.1','file','fetched',NULL,'',NULL,1,1,0,0,0,1,NULL,200,1,1,1.79908269621557331081e+09,'{}');
INSERT INTO "urls" VALUES(2,X'2FB99195CC64D636FA11943F2D57C31D','files','http://127.77.2.1:18077/gone.pdf','127.77.2.1','file','failed','not_found','HTTP 404',NULL,1,1,0,0,0,1,NULL,404,1,0,1.79908269621363162997e+09,NULL);
INSERT INTO "urls" VALUES(3,X'FB959045127E2B2720777EACCEF268F3','files','http://127.77.2.1:18077/moved','127.77.2.2','file','queued',NULL,'',NULL,1,-1,0,0,0,1,'http://127.77.2.2:18077/moved.pdf',302,0,0,1.79908269625446844098e+09,'{"trail": {"urls": ["http://127.77.2.1:18077/moved", "http://127.77.2.1:18077/hop", "http://127.77.2.2:18077/moved.pdf"], "local": true, "cited": false}, "hopped_in": 1}');
INSERT INTO "urls" VALUES(4,X'4253F6D71DBE289E6F3FD9563F45ECC3','files','http://127.77.2.1:18077/landing','127.77.2.2','file','queued',NULL,'',NULL,1,-1,0,0,0,1,'http://127.77.2.2:18077/cited.pdf',200,0,0,1.79908269624092459677e+09,'{"trail": {"urls": ["http://127.77.2.1:18077/landing", "http://127.77.2.2:18077/cited.pdf"], "local": true, "cited": true}, "hopped_in": 1}');
INSERT INTO "urls" VALUES(5,X'329B41A691EFDFD3D9DE5EB32EA4AA87','files','http://127.77.2.1:18077/signed','127.77.2.2','file','queued',NULL,'',NULL,1,-1,0,0,0,1,'http://127.77.2.2:18077/expired.pdf',302,0,0,1.79908269626778817172e+09,'{"trail": {"urls": ["http://127.77.2.1:18077/signed", "http://127.77.2.2:18077/expired.pdf"], "local": true, "cited": false}, "hopped_in": 1}');
INSERT INTO "urls" VALUES(6,X'9C92EB7A87AA0674C6028B9FFBC7E0B8','files','http://127.77.2.1:18077/teaser','127.77.2.2','file','queued',NULL,'',NULL,1,-1,0,0,0,1,'http://127.77.2.2:18077/viewer',200,0,0,1.79908269628063368795e+09,'{"trail": {"urls": ["http://127.77.2.1:18077/teaser", "http://127.77.2.2:18077/viewer"], "local": true, "cited": true}, "hopped_in": 1}');
INSERT INTO "urls" VALUES(7,X'5AC685F82E6EF99FE727144B0FF27564','files','http://127.77.2.1:18077/circle','127.77.2.2','file','queued',NULL,'',NULL,1,-1,0,0,0,1,'http://127.77.2.2:18077/circle',302,0,0,1.79908269630573153493e+09,'{"trail": {"urls": ["http://127.77.2.1:18077/circle", "http://127.77.2.1:18077/circle", "http://127.77.2.2:18077/circle"], "local": true, "cited": false}, "hopped_in": 1}');
INSERT INTO "urls" VALUES(8,X'D92AA284FC66DE9DA21C1BDA4ABA742F','files','http://127.77.2.2:18077/slow.pdf','127.77.2.2','file','queued',NULL,NULL,NULL,1,1,0,0,0,1,NULL,NULL,0,0,NULL,NULL);
INSERT INTO "urls" VALUES(9,X'695E30BD1625AC0DA60125B83DB499C8','files','https://127.77.2.2:18077/bare.pdf','127.77.2.2','file','queued',NULL,NULL,NULL,1,1,0,0,0,1,NULL,NULL,0,0,NULL,'{"bare": true}');
CREATE INDEX urls_queued ON urls (spider, site, rank, inlinks DESC, id) WHERE state = 'queued';
CREATE INDEX urls_deferred ON urls (spider, site, depth) WHERE state = 'deferred';
CREATE INDEX urls_failed ON urls (spider, reason) WHERE state = 'failed';
CREATE INDEX urls_external ON urls (site) WHERE reason = 'external';
CREATE INDEX results_kind ON results (kind, id);
CREATE INDEX file_rows_key ON file_rows (key);
CREATE INDEX requests_key ON requests (key);
COMMIT;
