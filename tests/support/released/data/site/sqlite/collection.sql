BEGIN TRANSACTION;
CREATE TABLE claims (spider TEXT NOT NULL, site TEXT NOT NULL, run BIGINT NOT NULL, PRIMARY KEY (spider, site));
CREATE TABLE file_rows (
        id INTEGER PRIMARY KEY, spider TEXT NOT NULL, key BLOB, name TEXT NOT NULL, url TEXT NOT NULL, columns TEXT NOT NULL
    );
CREATE TABLE files (
        key BLOB PRIMARY KEY, stem TEXT NOT NULL, stem_key TEXT NOT NULL UNIQUE, final_url TEXT, path TEXT,
        type TEXT, bytes BIGINT, sha256 TEXT, fetched_at DOUBLE PRECISION
    );
CREATE TABLE flights (
    run BIGINT NOT NULL, seq BIGINT NOT NULL, time DOUBLE PRECISION NOT NULL, site TEXT NOT NULL, key BLOB NOT NULL,
    method TEXT, url TEXT, purpose TEXT, attempt INTEGER, source TEXT, status INTEGER, reason TEXT, detail TEXT,
    bytes BIGINT, content_type TEXT, seconds DOUBLE PRECISION, gap DOUBLE PRECISION, required_gap DOUBLE PRECISION,
    stated_gap DOUBLE PRECISION, pace_rule TEXT, depth INTEGER, referrer TEXT, UNIQUE (run, seq)
);
INSERT INTO "flights" VALUES(1,7,1.79908268776316642755e+09,'127.77.1.2',X'FB0EDC74838C0DE58F356BD23FD92A8B','GET','http://127.77.1.2:18077/loop','page',1,'network',NULL,NULL,'',NULL,'',NULL,1.14151019997734692879e-02,0.01,0.01,'download_delay',1,'');
INSERT INTO "flights" VALUES(1,5,1.79908268775241708759e+09,'127.77.1.3',X'9A9E96A5FA67EB681B25CAF6731B72AA','GET','http://127.77.1.3:18077/slow','page',1,'network',NULL,NULL,'',NULL,'',NULL,1.213713499964796938e-02,1.05235120026918593794e-02,0.01,'autothrottle',1,'');
CREATE TABLE links (key BLOB PRIMARY KEY, local INTEGER NOT NULL, targets TEXT NOT NULL);
INSERT INTO "links" VALUES(X'FB0EDC74838C0DE58F356BD23FD92A8B',1,'');
INSERT INTO "links" VALUES(X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD',1,'http://127.77.1.1:18077/etag
http://127.77.1.1:18077/dated
http://127.77.1.1:18077/plain
http://127.77.1.1:18077/news
http://127.77.1.1:18077/old
http://127.77.1.1:18077/gone
http://127.77.1.1:18077/busy
http://127.77.1.1:18077/private
http://127.77.1.1:18077/picture.png
http://127.77.1.1:18077/denied
http://127.77.1.3:18077/later');
INSERT INTO "links" VALUES(X'F08052E1FD17F2C2AAA852128D753E34',1,'');
INSERT INTO "links" VALUES(X'60C79B4E801A9314792F4FB868CC31D4',1,'');
INSERT INTO "links" VALUES(X'AF7E18E593284AFF8638B629E9872A6F',1,'');
INSERT INTO "links" VALUES(X'C6828CD51634E85936EECF576BBE63F9',1,'');
INSERT INTO "links" VALUES(X'3C475B0A9FC0E0C2D87AFBCE086F6C1D',1,'');
INSERT INTO "links" VALUES(X'8EBD4B4C31871BBA09B9C04DC3D7AD9E',1,'');
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('identity','"300d0f35ebd0c1db"');
INSERT INTO "notes" VALUES('kinds','["pages"]');
INSERT INTO "notes" VALUES('site','{"counted": false, "arguments": {"deny": "denied"}, "settled": true}');
INSERT INTO "notes" VALUES('site ready','1');
CREATE TABLE requests (id INTEGER PRIMARY KEY, 
    run BIGINT NOT NULL, seq BIGINT NOT NULL, time DOUBLE PRECISION NOT NULL, site TEXT NOT NULL, key BLOB NOT NULL,
    method TEXT, url TEXT, purpose TEXT, attempt INTEGER, source TEXT, status INTEGER, reason TEXT, detail TEXT,
    bytes BIGINT, content_type TEXT, seconds DOUBLE PRECISION, gap DOUBLE PRECISION, required_gap DOUBLE PRECISION,
    stated_gap DOUBLE PRECISION, pace_rule TEXT, depth INTEGER, referrer TEXT, UNIQUE (run, seq)
);
INSERT INTO "requests" VALUES(1,1,3,1.79908268773570513728e+09,'127.77.1.2',X'2652BD2185C18CB0D9CB689C9FFA0063','GET','http://127.77.1.2:18077/robots.txt','robots',1,'network',404,'not_found','HTTP 404',0,'text/html; charset=utf-8',3.65996300024562515318e-03,NULL,0.01,0.01,'download_delay',NULL,'');
INSERT INTO "requests" VALUES(2,1,2,1.79908268773564124112e+09,'127.77.1.3',X'01E4DBCE3F50686483BBDBAD42DE1548','GET','http://127.77.1.3:18077/robots.txt','robots',1,'network',404,'not_found','HTTP 404',0,'text/html; charset=utf-8',4.63868099996034288778e-03,NULL,0.01,0.01,'download_delay',NULL,'');
INSERT INTO "requests" VALUES(3,1,1,1.79908268773552846913e+09,'127.77.1.1',X'A0059E0C9D42740871D692A26EC0B2BA','GET','http://127.77.1.1:18077/robots.txt','robots',1,'network',200,NULL,'',32,'text/plain',4.99277299968525767326e-03,NULL,0.01,0.01,'download_delay',NULL,'');
INSERT INTO "requests" VALUES(4,1,4,1.79908268775080060954e+09,'127.77.1.2',X'FB0EDC74838C0DE58F356BD23FD92A8B','GET','http://127.77.1.2:18077/loop','page',1,'network',302,NULL,'',0,'text/html; charset=utf-8',9.50687000113248359411e-04,1.14358119999451446346e-02,0.01,0.01,'download_delay',1,'');
INSERT INTO "requests" VALUES(5,1,6,1.79908268775671625135e+09,'127.77.1.1',X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD','GET','http://127.77.1.1:18077/','page',1,'network',200,NULL,'',361,'text/html; charset=utf-8',0.000586219000069832,1.61954160003006109036e-02,1.397457599887275137e-02,0.01,'autothrottle',1,'');
INSERT INTO "requests" VALUES(6,1,8,1.79908268776892185216e+09,'127.77.1.1',X'F08052E1FD17F2C2AAA852128D753E34','GET','http://127.77.1.1:18077/etag','page',1,'network',200,NULL,'',55,'text/html; charset=utf-8',2.82820400025229901075e-03,1.16192679997766390442e-02,0.01,0.01,'download_delay',2,'http://127.77.1.1:18077/');
INSERT INTO "requests" VALUES(7,1,9,1.79908268778359961507e+09,'127.77.1.1',X'60C79B4E801A9314792F4FB868CC31D4','GET','http://127.77.1.1:18077/dated','page',1,'network',200,NULL,'',54,'text/html; charset=utf-8',8.62945000335457734763e-04,1.18493129994021728634e-02,0.01,0.01,'download_delay',2,'http://127.77.1.1:18077/');
INSERT INTO "requests" VALUES(8,1,10,1.79908268779604887965e+09,'127.77.1.1',X'AF7E18E593284AFF8638B629E9872A6F','GET','http://127.77.1.1:18077/plain','page',1,'network',200,NULL,'',70,'text/html; charset=utf-8',9.02605000192124862223e-04,1.15864389999842387624e-02,0.01,0.01,'download_delay',2,'http://127.77.1.1:18077/');
INSERT INTO "requests" VALUES(9,1,11,1.79908268780871438978e+09,'127.77.1.1',X'C6828CD51634E85936EECF576BBE63F9','GET','http://127.77.1.1:18077/news','page',1,'network',200,NULL,'',57,'text/html; charset=utf-8',8.96925999768427573144e-04,1.17630429995188023895e-02,0.01,0.01,'download_delay',2,'http://127.77.1.1:18077/');
INSERT INTO "requests" VALUES(10,1,12,1.79908268782125091555e+09,'127.77.1.1',X'3C475B0A9FC0E0C2D87AFBCE086F6C1D','GET','http://127.77.1.1:18077/old','page',1,'network',301,NULL,'',0,'text/html; charset=utf-8',1.8364659999861032702e-03,1.16394579999905545264e-02,0.01,0.01,'download_delay',2,'http://127.77.1.1:18077/');
INSERT INTO "requests" VALUES(11,1,13,1.79908268783485531805e+09,'127.77.1.1',X'7812CD238F6DF2D630472C34EFE1D3EF','GET','http://127.77.1.1:18077/gone','page',1,'network',404,'not_found','HTTP 404',9,'text/html; charset=utf-8',7.6707200059900060296e-04,1.17681609999635838903e-02,0.01,0.01,'download_delay',2,'http://127.77.1.1:18077/');
INSERT INTO "requests" VALUES(12,1,14,1.7990826878480403423e+09,'127.77.1.1',X'8EBD4B4C31871BBA09B9C04DC3D7AD9E','GET','http://127.77.1.1:18077/new','page',1,'network',200,NULL,'',59,'text/html; charset=utf-8',9.60170999860565643757e-04,1.24178559999563731253e-02,0.01,0.01,'download_delay',2,'http://127.77.1.1:18077/old');
INSERT INTO "requests" VALUES(13,1,16,1.79908268786446857447e+09,'127.77.1.1',X'06ED7F312A32515F4FB38FC77D0B12C0','GET','http://127.77.1.1:18077/private','page',1,'none',NULL,'robots_disallowed','line 2: Disallow: /private',NULL,'',NULL,NULL,NULL,NULL,'',2,'http://127.77.1.1:18077/');
INSERT INTO "requests" VALUES(14,1,15,1.79908268786395978931e+09,'127.77.1.1',X'5430D9F22BFFDD451CC0E83EABA14DD4','GET','http://127.77.1.1:18077/busy','page',1,'network',503,'server_error','HTTP 503',4,'text/html; charset=utf-8',1.81027700000413460657e-03,1.49592300003860145807e-02,0.01,0.01,'download_delay',2,'http://127.77.1.1:18077/');
INSERT INTO "requests" VALUES(15,1,17,1.79908268788819193833e+09,'127.77.1.1',X'5430D9F22BFFDD451CC0E83EABA14DD4','GET','http://127.77.1.1:18077/busy','page',2,'network',503,'server_error','HTTP 503',4,'text/html; charset=utf-8',1.03245900027104653418e-03,2.24220199997944291681e-02,2.00000000004365574568e-02,0.01,'backoff',2,'http://127.77.1.1:18077/');
INSERT INTO "requests" VALUES(16,1,18,1.79908268793093228336e+09,'127.77.1.1',X'5430D9F22BFFDD451CC0E83EABA14DD4','GET','http://127.77.1.1:18077/busy','page',3,'network',503,'server_error','HTTP 503',4,'text/html; charset=utf-8',1.04382699919369770213e-03,4.17076730000189854763e-02,3.99999999999636202119e-02,0.01,'backoff',2,'http://127.77.1.1:18077/');
CREATE TABLE results (
        id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, kind TEXT NOT NULL, source BLOB NOT NULL, depth INTEGER,
        data TEXT NOT NULL
    );
INSERT INTO "results" VALUES(1,X'BDE792BEA6CEC4779849E07745F600DF','pages',X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD',1,'{"url": "http://127.77.1.1:18077/", "status": 200, "depth": 1, "referrer": null, "fetched_at": "2027-01-04T17:11:27.758Z", "title": "A page", "h1": "", "language": "", "meta": {}, "text": "more more more more more more more more more more more", "links": ["http://127.77.1.1:18077/etag", "http://127.77.1.1:18077/dated", "http://127.77.1.1:18077/plain", "http://127.77.1.1:18077/news", "http://127.77.1.1:18077/old", "http://127.77.1.1:18077/gone", "http://127.77.1.1:18077/busy", "http://127.77.1.1:18077/private", "http://127.77.1.1:18077/picture.png", "http://127.77.1.1:18077/denied", "http://127.77.1.3:18077/later"], "signals": []}');
INSERT INTO "results" VALUES(2,X'3CFF6903A389497F65F03F62D6DBE2A3','pages',X'F08052E1FD17F2C2AAA852128D753E34',2,'{"url": "http://127.77.1.1:18077/etag", "status": 200, "depth": 2, "referrer": "http://127.77.1.1:18077/", "fetched_at": "2027-01-04T17:11:27.772Z", "title": "A page", "h1": "", "language": "", "meta": {}, "text": "Tagged", "links": [], "signals": []}');
INSERT INTO "results" VALUES(3,X'B8421F75E81084A7D8DA486125A6C9FB','pages',X'60C79B4E801A9314792F4FB868CC31D4',2,'{"url": "http://127.77.1.1:18077/dated", "status": 200, "depth": 2, "referrer": "http://127.77.1.1:18077/", "fetched_at": "2027-01-04T17:11:27.785Z", "title": "A page", "h1": "", "language": "", "meta": {}, "text": "Dated", "links": [], "signals": []}');
INSERT INTO "results" VALUES(4,X'CCA17996E7C0ABF3CF809A1F6A3BC9EF','pages',X'AF7E18E593284AFF8638B629E9872A6F',2,'{"url": "http://127.77.1.1:18077/plain", "status": 200, "depth": 2, "referrer": "http://127.77.1.1:18077/", "fetched_at": "2027-01-04T17:11:27.797Z", "title": "A page", "h1": "", "language": "", "meta": {}, "text": "Grüße, 100% ''plain''", "links": [], "signals": []}');
INSERT INTO "results" VALUES(5,X'359D106BAA5B1F27461846717B34FE49','pages',X'C6828CD51634E85936EECF576BBE63F9',2,'{"url": "http://127.77.1.1:18077/news", "status": 200, "depth": 2, "referrer": "http://127.77.1.1:18077/", "fetched_at": "2027-01-04T17:11:27.810Z", "title": "A page", "h1": "", "language": "", "meta": {}, "text": "Old news", "links": [], "signals": []}');
INSERT INTO "results" VALUES(6,X'2B8AC5F10765CD983DCA9FB38E7B588D','pages',X'8EBD4B4C31871BBA09B9C04DC3D7AD9E',2,'{"url": "http://127.77.1.1:18077/new", "status": 200, "depth": 2, "referrer": "http://127.77.1.1:18077/old", "fetched_at": "2027-01-04T17:11:27.849Z", "title": "A page", "h1": "", "language": "", "meta": {}, "text": "Moved here", "links": [], "signals": []}');
CREATE TABLE robots (
        id INTEGER PRIMARY KEY, origin TEXT NOT NULL, site TEXT NOT NULL, fetched_at DOUBLE PRECISION NOT NULL, status INTEGER,
        problem TEXT, body BLOB NOT NULL, UNIQUE (origin, fetched_at)
    );
INSERT INTO "robots" VALUES(1,'http://127.77.1.2:18077','127.77.1.2',1.79908268773976135249e+09,404,NULL,X'');
INSERT INTO "robots" VALUES(2,'http://127.77.1.3:18077','127.77.1.3',1.79908268774069762235e+09,404,NULL,X'');
INSERT INTO "robots" VALUES(3,'http://127.77.1.1:18077','127.77.1.1',1.79908268774084591865e+09,200,NULL,X'557365722D6167656E743A202A0A446973616C6C6F773A202F70726976617465');
CREATE TABLE roots (id INTEGER PRIMARY KEY, site TEXT NOT NULL, folder TEXT NOT NULL, UNIQUE (site, folder));
INSERT INTO "roots" VALUES(1,'127.77.1.2','');
INSERT INTO "roots" VALUES(2,'127.77.1.1','');
INSERT INTO "roots" VALUES(3,'127.77.1.3','');
CREATE TABLE runs (
        id INTEGER PRIMARY KEY, spider TEXT NOT NULL, started DOUBLE PRECISION NOT NULL, alive_until DOUBLE PRECISION NOT NULL,
        ended DOUBLE PRECISION, outcome TEXT, details TEXT NOT NULL, commits BIGINT NOT NULL DEFAULT 0
    );
INSERT INTO "runs" VALUES(1,'site',1.7990826877249896527e+09,1.79908269973600268365e+09,NULL,NULL,'{"settings": {"USER_AGENT": "TestBot/1.0 (tests@example.org)", "ROBOTSTXT_OBEY": "True", "DOWNLOAD_DELAY": "0.01", "CONCURRENT_REQUESTS": "100", "CONCURRENT_REQUESTS_PER_DOMAIN": "1", "AUTOTHROTTLE_ENABLED": "True", "AUTOTHROTTLE_TARGET_CONCURRENCY": "0.25", "DOWNLOAD_TIMEOUT": "300", "RETRY_TIMES": "2", "DOWNLOAD_MAXSIZE": "4000000000", "DOWNLOAD_VERIFY_CERTIFICATES": "True", "HTTPCACHE_ENABLED": "False", "POLITE_BACKOFF": "0.02", "POLITE_MAX_PAGE_SIZE": "10000000", "POLITE_MAX_WAIT": "300", "POLITE_PACE_BY": "host", "POLITE_ROBOTS_UNREACHABLE": "disallow", "POLITE_TEST_MODE": "False"}, "arguments": {"seeds": "http://127.77.1.1:18077/ http://127.77.1.2:18077/loop http://127.77.1.3:18077/slow 127.77.1.3:18077/bare", "deny": "denied"}, "versions": {"politespiders": "0.1.0", "Scrapy": "2.20.0", "Python": "3.11.7"}}',20);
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
INSERT INTO "urls" VALUES(1,X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD','site','http://127.77.1.1:18077/','127.77.1.1','page','fetched',NULL,'',NULL,1,1,0,0,0,1,NULL,200,1,1,1.79908268775839018816e+09,'{"digest": "b27e8826a78d4f25fc0dc4f569de9dcc", "etag": "", "date": ""}');
INSERT INTO "urls" VALUES(2,X'FB0EDC74838C0DE58F356BD23FD92A8B','site','http://127.77.1.2:18077/loop','127.77.1.2','page','queued',NULL,NULL,NULL,1,-1,0,0,0,1,'http://127.77.1.2:18077/loop',302,1,0,1.79908268775379562376e+09,'{"again": true}');
INSERT INTO "urls" VALUES(3,X'9A9E96A5FA67EB681B25CAF6731B72AA','site','http://127.77.1.3:18077/slow','127.77.1.3','page','queued',NULL,NULL,NULL,1,1,0,0,0,1,NULL,NULL,0,0,NULL,NULL);
INSERT INTO "urls" VALUES(4,X'D7E51E5D25D944620879B8A216710E2C','site','https://127.77.1.3:18077/bare','127.77.1.3','page','queued',NULL,NULL,NULL,1,1,0,0,0,1,NULL,NULL,0,0,NULL,'{"bare": true}');
INSERT INTO "urls" VALUES(5,X'F08052E1FD17F2C2AAA852128D753E34','site','http://127.77.1.1:18077/etag','127.77.1.1','page','fetched',NULL,'',X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD',2,2,0,0,1,1,NULL,200,1,1,1.79908268782140636442e+09,'{"digest": "d0e0d450a58551212cf968e259f4dce9", "etag": "\"first\"", "date": ""}');
INSERT INTO "urls" VALUES(6,X'60C79B4E801A9314792F4FB868CC31D4','site','http://127.77.1.1:18077/dated','127.77.1.1','page','fetched',NULL,'',X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD',2,2,0,0,1,1,NULL,200,1,1,1.79908268782140636442e+09,'{"digest": "9b18df8275e25e79b0c4e0f854eefc9a", "etag": "", "date": "Mon, 01 Jan 2024 00:00:00 GMT"}');
INSERT INTO "urls" VALUES(7,X'AF7E18E593284AFF8638B629E9872A6F','site','http://127.77.1.1:18077/plain','127.77.1.1','page','fetched',NULL,'',X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD',2,2,0,0,1,1,NULL,200,1,1,1.79908268782140636442e+09,'{"digest": "fb52c4c41da77a8ddc8510e20f17130c", "etag": "", "date": ""}');
INSERT INTO "urls" VALUES(8,X'C6828CD51634E85936EECF576BBE63F9','site','http://127.77.1.1:18077/news','127.77.1.1','page','fetched',NULL,'',X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD',2,2,0,0,1,1,NULL,200,1,1,1.79908268782140636442e+09,'{"digest": "d21eb4861a8ec1d6060c93f09d55b074", "etag": "", "date": ""}');
INSERT INTO "urls" VALUES(9,X'3C475B0A9FC0E0C2D87AFBCE086F6C1D','site','http://127.77.1.1:18077/old','127.77.1.1','page','redirected',NULL,'',X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD',2,2,0,0,1,1,'http://127.77.1.1:18077/new',301,1,0,1.79908268782364225385e+09,NULL);
INSERT INTO "urls" VALUES(10,X'7812CD238F6DF2D630472C34EFE1D3EF','site','http://127.77.1.1:18077/gone','127.77.1.1','page','failed','not_found','HTTP 404',X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD',2,2,0,0,1,1,NULL,404,1,0,1.79908268786497426037e+09,NULL);
INSERT INTO "urls" VALUES(11,X'5430D9F22BFFDD451CC0E83EABA14DD4','site','http://127.77.1.1:18077/busy','127.77.1.1','page','failed','server_error','HTTP 503',X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD',2,2,0,0,1,1,NULL,503,3,0,1.79908268793290901182e+09,NULL);
INSERT INTO "urls" VALUES(12,X'06ED7F312A32515F4FB38FC77D0B12C0','site','http://127.77.1.1:18077/private','127.77.1.1','page','failed','robots_disallowed','line 2: Disallow: /private',X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD',2,2,0,0,1,1,NULL,NULL,0,0,1.79908268786497426037e+09,NULL);
INSERT INTO "urls" VALUES(13,X'59B5D770F293E09C20D3E788A2430868','site','http://127.77.1.1:18077/picture.png','127.77.1.1','page','skipped','media',NULL,X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD',2,2,0,0,1,1,NULL,NULL,0,0,NULL,NULL);
INSERT INTO "urls" VALUES(14,X'A1A039FC6821A8DFC51CAF043A8AFA32','site','http://127.77.1.1:18077/denied','127.77.1.1','page','skipped','deny',NULL,X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD',2,2,0,0,1,1,NULL,NULL,0,0,NULL,NULL);
INSERT INTO "urls" VALUES(15,X'42F68604B8C0BEA5B8B449144CC83993','site','http://127.77.1.3:18077/later','127.77.1.3','page','queued',NULL,NULL,X'F63DB9F4BB2BB4DFC439CF4AA8E9D2AD',2,2,0,0,1,1,NULL,NULL,0,0,NULL,NULL);
INSERT INTO "urls" VALUES(16,X'8EBD4B4C31871BBA09B9C04DC3D7AD9E','site','http://127.77.1.1:18077/new','127.77.1.1','page','fetched',NULL,'',X'3C475B0A9FC0E0C2D87AFBCE086F6C1D',2,2,0,1,1,1,NULL,200,1,1,1.79908268786497426037e+09,'{"digest": "435d0d1644d805335bec337ae64287d5", "etag": "", "date": ""}');
CREATE INDEX urls_queued ON urls (spider, site, rank, inlinks DESC, id) WHERE state = 'queued';
CREATE INDEX urls_deferred ON urls (spider, site, depth) WHERE state = 'deferred';
CREATE INDEX urls_failed ON urls (spider, reason) WHERE state = 'failed';
CREATE INDEX urls_external ON urls (site) WHERE reason = 'external';
CREATE INDEX results_kind ON results (kind, id);
CREATE INDEX file_rows_key ON file_rows (key);
CREATE INDEX requests_key ON requests (key);
COMMIT;
