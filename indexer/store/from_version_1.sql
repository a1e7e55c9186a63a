-- Migrates a page store from version 1 to 2. Its pages are unchanged until their next crawl.

ALTER TABLE pages ADD COLUMN navigation BLOB;
ALTER TABLE pages ADD COLUMN derived BLOB;
ALTER TABLE pages ADD COLUMN duplicate_of TEXT;
ALTER TABLE pages ADD COLUMN left_at REAL;
ALTER TABLE pages ADD COLUMN left_reason TEXT;
-- Version 1 marked a duplicate with a null fingerprint, and did not store its original.
UPDATE pages SET duplicate_of = '', fingerprint = random() WHERE fingerprint IS NULL;
DROP INDEX searchable;
CREATE INDEX searchable ON pages (id, fingerprint, site, duplicate_of, left_at)
    WHERE duplicate_of IS NULL AND left_at IS NULL;
CREATE INDEX summaries ON pages (site, id, digest, title, duplicate_of, left_at);
CREATE INDEX departed ON pages (left_at, site, id, left_reason) WHERE left_at NOT NULL;

ALTER TABLE sites DROP COLUMN boilerplate;
ALTER TABLE sites ADD COLUMN home TEXT;
ALTER TABLE sites ADD COLUMN changes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sites ADD COLUMN derived_changes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sites ADD COLUMN completed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sites ADD COLUMN notes TEXT;
ALTER TABLE sites ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sites ADD COLUMN retry_at REAL;
ALTER TABLE sites ADD COLUMN left_at REAL;
ALTER TABLE sites ADD COLUMN public INTEGER;
ALTER TABLE sites ADD COLUMN used_credentials INTEGER NOT NULL DEFAULT 0;
UPDATE sites SET completed = finished NOT NULL AND error IS NULL;
UPDATE sites SET retry_at = finished WHERE error NOT LIKE '%stopped on request.';

ALTER TABLE visits RENAME COLUMN memo TO state;
-- An unfinished crawl cannot be resumed, because it stored no responses. Its log is kept.
UPDATE visits SET draft = NULL WHERE draft NOT NULL;

CREATE TABLE responses (
    site           TEXT NOT NULL REFERENCES sites ON DELETE CASCADE,
    url            TEXT NOT NULL,
    extraction_key INTEGER NOT NULL,
    etag           TEXT NOT NULL,
    last_modified  TEXT NOT NULL,
    signed_in      INTEGER NOT NULL,
    response       BLOB NOT NULL,
    UNIQUE (site, url)
);
