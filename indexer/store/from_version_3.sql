-- Version 4 stores which file each record came from, and gives the store an id.
ALTER TABLE pages ADD COLUMN source TEXT NOT NULL DEFAULT '';
ALTER TABLE pages ADD COLUMN record_key TEXT NOT NULL DEFAULT '';
UPDATE pages SET record_key = id WHERE site = '';
CREATE INDEX records_by_source ON pages (source) WHERE site = '';
CREATE INDEX records_by_key ON pages (record_key) WHERE site = '';
CREATE INDEX records_by_title ON pages (title) WHERE site = '';

ALTER TABLE sites ADD COLUMN rejected_credentials TEXT;

CREATE TABLE omitted_columns (source TEXT NOT NULL, name TEXT NOT NULL, UNIQUE (source, name));

CREATE TABLE store (id TEXT NOT NULL);
INSERT INTO store VALUES (lower(hex(randomblob(16))));
