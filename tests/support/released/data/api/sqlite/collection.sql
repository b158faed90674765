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
CREATE TABLE links (key BLOB PRIMARY KEY, local INTEGER NOT NULL, targets TEXT NOT NULL);
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('identity','"42697e8d32420cfc"');
INSERT INTO "notes" VALUES('api under way','"d36a6452ae395d6f716798d604449695"');
INSERT INTO "notes" VALUES('kinds','["records"]');
INSERT INTO "notes" VALUES('harvest d36a6452ae395d6f716798d604449695','{"paging": ["", ""], "progress": {"page": 1, "held": 6, "total": 10, "familiar": 0, "stale": 0, "empty": 0, "restarts": 0, "gap": false, "ended": ""}}');
INSERT INTO "notes" VALUES('api ready','1');
CREATE TABLE requests (id INTEGER PRIMARY KEY, 
    run BIGINT NOT NULL, seq BIGINT NOT NULL, time DOUBLE PRECISION NOT NULL, site TEXT NOT NULL, key BLOB NOT NULL,
    method TEXT, url TEXT, purpose TEXT, attempt INTEGER, source TEXT, status INTEGER, reason TEXT, detail TEXT,
    bytes BIGINT, content_type TEXT, seconds DOUBLE PRECISION, gap DOUBLE PRECISION, required_gap DOUBLE PRECISION,
    stated_gap DOUBLE PRECISION, pace_rule TEXT, depth INTEGER, referrer TEXT, UNIQUE (run, seq)
);
INSERT INTO "requests" VALUES(1,1,1,1.79908270200750422477e+09,'127.77.3.1',X'9ACF0898025A76781B17037D4125D539','GET','http://127.77.3.1:18077/robots.txt','robots',1,'network',404,'not_found','HTTP 404',0,'text/html; charset=utf-8',3.71956200069689657539e-03,NULL,0.01,0.01,'download_delay',NULL,'');
INSERT INTO "requests" VALUES(2,1,2,1.7990827020232331752e+09,'127.77.3.1',X'9170C3CCAA3BDAB3D97FFD2F0A2D0BF4','GET','http://127.77.3.1:18077/works?per_page=100&cursor=*','api',1,'network',200,NULL,'',563,'application/json',1.27184799930546432733e-03,1.20094240000980789773e-02,0.01,0.01,'download_delay',1,'');
INSERT INTO "requests" VALUES(3,1,3,1.79908270203634119031e+09,'127.77.3.1',X'7FDC2A363046DF83F2BB46DD221289B3','GET','http://127.77.3.1:18077/works?per_page=100&cursor=c%2B1%2F%26%2541%3D%3D','api',1,'network',200,NULL,'',563,'application/json',1.30572000034590018913e-03,1.18365340003947494551e-02,0.01,0.01,'download_delay',1,'http://127.77.3.1:18077/works?per_page=100&cursor=*');
INSERT INTO "requests" VALUES(4,1,4,1.79908270203959202767e+09,'127.77.3.1',X'721337C92E5B044624BE588E7C72993E','GET','http://127.77.3.1:18077/works?per_page=100&cursor=c%2B2%2F%26%2541%3D%3D','api',1,'none',NULL,'request_cap','the cap of 3 requests is reached',NULL,'',NULL,NULL,NULL,NULL,'',1,'http://127.77.3.1:18077/works?per_page=100&cursor=c%2B1%2F%26%2541%3D%3D');
CREATE TABLE results (
        id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, kind TEXT NOT NULL, source BLOB NOT NULL, depth INTEGER,
        data TEXT NOT NULL
    );
INSERT INTO "results" VALUES(1,X'8AAC1E2C4D91ACF0E9AA06E27D50100C','records',X'9170C3CCAA3BDAB3D97FFD2F0A2D0BF4',NULL,'{"id": "https://openalex.org/W0", "doi": "https://doi.org/10.5555/0", "title": "Work 0", "best_oa_location": {"pdf_url": "https://papers.example/0.pdf"}}');
INSERT INTO "results" VALUES(2,X'4743431E42A7410D97972D32AFA386E9','records',X'9170C3CCAA3BDAB3D97FFD2F0A2D0BF4',NULL,'{"id": "https://openalex.org/W1", "doi": "https://doi.org/10.5555/1", "title": "Work 1", "best_oa_location": {"pdf_url": "https://papers.example/1.pdf"}}');
INSERT INTO "results" VALUES(3,X'D8DD58710A1FFE1273D6EF01C0A4A2CD','records',X'9170C3CCAA3BDAB3D97FFD2F0A2D0BF4',NULL,'{"id": "https://openalex.org/W2", "doi": "https://doi.org/10.5555/2", "title": "Work 2", "best_oa_location": {"pdf_url": "https://papers.example/2.pdf"}}');
INSERT INTO "results" VALUES(4,X'308029E9DCDEF1A6A09A45CFD59C17FE','records',X'7FDC2A363046DF83F2BB46DD221289B3',NULL,'{"id": "https://openalex.org/W3", "doi": "https://doi.org/10.5555/3", "title": "Work 3", "best_oa_location": {"pdf_url": "https://papers.example/3.pdf"}}');
INSERT INTO "results" VALUES(5,X'948EC5A3D91A4401D9386E2B87093402','records',X'7FDC2A363046DF83F2BB46DD221289B3',NULL,'{"id": "https://openalex.org/W4", "doi": "https://doi.org/10.5555/4", "title": "Work 4", "best_oa_location": {"pdf_url": "https://papers.example/4.pdf"}}');
INSERT INTO "results" VALUES(6,X'783AD76B0CB4FA15120476945E5D01CD','records',X'7FDC2A363046DF83F2BB46DD221289B3',NULL,'{"id": "https://openalex.org/W5", "doi": "https://doi.org/10.5555/5", "title": "Work 5", "best_oa_location": {"pdf_url": "https://papers.example/5.pdf"}}');
CREATE TABLE robots (
        id INTEGER PRIMARY KEY, origin TEXT NOT NULL, site TEXT NOT NULL, fetched_at DOUBLE PRECISION NOT NULL, status INTEGER,
        problem TEXT, body BLOB NOT NULL, UNIQUE (origin, fetched_at)
    );
INSERT INTO "robots" VALUES(1,'http://127.77.3.1:18077','127.77.3.1',1.79908270201172232633e+09,404,NULL,X'');
CREATE TABLE roots (id INTEGER PRIMARY KEY, site TEXT NOT NULL, folder TEXT NOT NULL, UNIQUE (site, folder));
CREATE TABLE runs (
        id INTEGER PRIMARY KEY, spider TEXT NOT NULL, started DOUBLE PRECISION NOT NULL, alive_until DOUBLE PRECISION NOT NULL,
        ended DOUBLE PRECISION, outcome TEXT, details TEXT NOT NULL, commits BIGINT NOT NULL DEFAULT 0
    );
INSERT INTO "runs" VALUES(1,'api',1.79908270199701046947e+09,1.79908271199701046941e+09,1.79908270204199099541e+09,'finished','{"settings": {"USER_AGENT": "TestBot/1.0 (tests@example.org)", "ROBOTSTXT_OBEY": "True", "DOWNLOAD_DELAY": "0.01", "CONCURRENT_REQUESTS": "100", "CONCURRENT_REQUESTS_PER_DOMAIN": "1", "AUTOTHROTTLE_ENABLED": "True", "AUTOTHROTTLE_TARGET_CONCURRENCY": "0.25", "DOWNLOAD_TIMEOUT": "300", "RETRY_TIMES": "2", "DOWNLOAD_MAXSIZE": "4000000000", "DOWNLOAD_VERIFY_CERTIFICATES": "True", "HTTPCACHE_ENABLED": "False", "POLITE_BACKOFF": "0.02", "POLITE_MAX_PAGE_SIZE": "10000000", "POLITE_MAX_REQUESTS": "3", "POLITE_MAX_WAIT": "300", "POLITE_PACE_BY": "host", "POLITE_ROBOTS_UNREACHABLE": "disallow", "POLITE_TEST_MODE": "False"}, "arguments": {"source": "openalex", "url": "http://127.77.3.1:18077/works"}, "versions": {"politespiders": "0.1.0", "Scrapy": "2.20.0", "Python": "3.11.7"}}',0);
CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO "schema_version" VALUES(1);
CREATE TABLE sites (
        site TEXT PRIMARY KEY, terms_url TEXT, waived INTEGER NOT NULL DEFAULT 0,
        hold TEXT, hold_detail TEXT, hold_until DOUBLE PRECISION
    );
INSERT INTO "sites" VALUES('127.77.3.1',NULL,0,'request_cap','the cap of 3 requests is reached',NULL);
CREATE TABLE urls (
        id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, spider TEXT NOT NULL, url TEXT NOT NULL, site TEXT NOT NULL,
        purpose TEXT NOT NULL, state TEXT NOT NULL, reason TEXT, detail TEXT, parent BLOB,
        depth INTEGER NOT NULL, rank INTEGER NOT NULL DEFAULT 0, inlinks INTEGER NOT NULL DEFAULT 0,
        hops INTEGER NOT NULL DEFAULT 0, growth INTEGER NOT NULL DEFAULT 0, local INTEGER NOT NULL DEFAULT 0,
        target TEXT, status INTEGER, attempts INTEGER NOT NULL DEFAULT 0, version INTEGER NOT NULL DEFAULT 0,
        answered_at DOUBLE PRECISION, memo TEXT
    );
INSERT INTO "urls" VALUES(1,X'9170C3CCAA3BDAB3D97FFD2F0A2D0BF4','api','http://127.77.3.1:18077/works?per_page=100&cursor=*','127.77.3.1','api','fetched',NULL,'',NULL,1,1,0,0,0,1,NULL,200,1,1,1.79908270202654504768e+09,'{"harvest": "d36a6452ae395d6f716798d604449695", "progress": {"page": 0, "held": 3, "total": 10, "familiar": 0, "stale": 0, "empty": 0, "restarts": 0, "gap": false, "ended": ""}, "offered_in": 1}');
INSERT INTO "urls" VALUES(2,X'7FDC2A363046DF83F2BB46DD221289B3','api','http://127.77.3.1:18077/works?per_page=100&cursor=c%2B1%2F%26%2541%3D%3D','127.77.3.1','api','fetched',NULL,'',X'9170C3CCAA3BDAB3D97FFD2F0A2D0BF4',1,1,0,0,0,1,NULL,200,1,1,1.79908270203887748713e+09,'{"harvest": "d36a6452ae395d6f716798d604449695", "progress": {"page": 1, "held": 6, "total": 10, "familiar": 0, "stale": 0, "empty": 0, "restarts": 0, "gap": false, "ended": ""}, "offered_in": 1}');
INSERT INTO "urls" VALUES(3,X'721337C92E5B044624BE588E7C72993E','api','http://127.77.3.1:18077/works?per_page=100&cursor=c%2B2%2F%26%2541%3D%3D','127.77.3.1','api','queued',NULL,NULL,X'7FDC2A363046DF83F2BB46DD221289B3',1,1,0,0,0,1,NULL,NULL,0,0,NULL,'{"harvest": "d36a6452ae395d6f716798d604449695", "progress": {"page": 2, "held": 6, "total": 10, "familiar": 0, "stale": 0, "empty": 0, "restarts": 0, "gap": false, "ended": ""}, "offered_in": 1}');
CREATE INDEX urls_queued ON urls (spider, site, rank, inlinks DESC, id) WHERE state = 'queued';
CREATE INDEX urls_deferred ON urls (spider, site, depth) WHERE state = 'deferred';
CREATE INDEX urls_failed ON urls (spider, reason) WHERE state = 'failed';
CREATE INDEX urls_external ON urls (site) WHERE reason = 'external';
CREATE INDEX results_kind ON results (kind, id);
CREATE INDEX file_rows_key ON file_rows (key);
CREATE INDEX requests_key ON requests (key);
COMMIT;
