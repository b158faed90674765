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
INSERT INTO polite_clocks.clocks VALUES ('127.77.4.1', NULL, NULL, NULL, 1799082705.1285443, 1799082705.1400151, 'autothrottle', 3600, 'http://127.77.4.1:18077', 1799169105.1294832);
INSERT INTO polite_clocks.clocks VALUES ('127.77.4.2', NULL, NULL, NULL, 1799082705.1453798, 1799086305.1453798, 'retry_after', 0, '', 1799082705.1453798);
INSERT INTO polite_clocks.clocks VALUES ('127.77.4.3', NULL, NULL, NULL, 1799082705.146276, 1799082705.1566017, 'autothrottle', 0, '', 1799082705.146276);
INSERT INTO polite_clocks.schema_version VALUES (1);
ALTER TABLE ONLY polite_clocks.clocks
    ADD CONSTRAINT clocks_pkey PRIMARY KEY (site);
ALTER TABLE ONLY polite_clocks.owners
    ADD CONSTRAINT owners_pkey PRIMARY KEY (id);
CREATE INDEX clocks_owner ON polite_clocks.clocks USING btree (owner);
CREATE INDEX clocks_wanted ON polite_clocks.clocks USING btree (owner) WHERE (heir IS NOT NULL);
