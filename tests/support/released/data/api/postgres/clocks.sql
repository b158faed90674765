CREATE SCHEMA polite_clocks;
CREATE TABLE polite_clocks.clocks (
    site text NOT NULL,
    owner text,
    heir text,
    heir_since double precision,
    last_end double precision DEFAULT 0 NOT NULL,
    paused_until double precision DEFAULT 0 NOT NULL,
    pause_rule text DEFAULT ''::text NOT NULL,
    delay double precision DEFAULT 0 NOT NULL,
    delay_origin text DEFAULT ''::text NOT NULL,
    delay_until double precision DEFAULT 0 NOT NULL
);
CREATE TABLE polite_clocks.owners (
    id text NOT NULL,
    alive_until double precision NOT NULL,
    missed_at double precision
);
CREATE TABLE polite_clocks.schema_version (
    version integer NOT NULL
);
INSERT INTO polite_clocks.clocks VALUES ('127.77.3.1', NULL, NULL, NULL, 1799082702.900077, 1799082702.900077, 'rate_limit', 0, '', 1799082702.900077);
INSERT INTO polite_clocks.schema_version VALUES (1);
ALTER TABLE ONLY polite_clocks.clocks
    ADD CONSTRAINT clocks_pkey PRIMARY KEY (site);
ALTER TABLE ONLY polite_clocks.owners
    ADD CONSTRAINT owners_pkey PRIMARY KEY (id);
CREATE INDEX clocks_owner ON polite_clocks.clocks USING btree (owner);
CREATE INDEX clocks_wanted ON polite_clocks.clocks USING btree (owner) WHERE (heir IS NOT NULL);
