-- The page store, version 4. Times are seconds since the Unix epoch, and BLOBs are MessagePack.

-- Sites that overlap each keep their own copy of a page; the one written last is searchable.
CREATE TABLE pages (
    id           TEXT NOT NULL,
    site         TEXT NOT NULL,              -- empty for a record
    fingerprint  INTEGER,                    -- changes whenever the indexed page does
    digest       INTEGER NOT NULL DEFAULT 0, -- hash of a crawled page's content, without its URL
    title        TEXT NOT NULL,
    hidden       BLOB NOT NULL,              -- indices of the boilerplate lines
    page         BLOB NOT NULL,              -- the page as extracted, including hidden lines
    navigation   BLOB,                       -- compressed; null if there is none
    derived      BLOB,                       -- metadata derived from the whole site
    duplicate_of TEXT,                       -- id of the original, which is indexed instead
    left_at      REAL,                       -- when it was removed from search
    left_reason  TEXT,
    source       TEXT NOT NULL DEFAULT '',   -- the path of a record's file, if it is known
    record_key   TEXT NOT NULL DEFAULT '',   -- a record's id or URL in that file, if it has one
    UNIQUE (site, id)
);
CREATE INDEX by_fingerprint ON pages (fingerprint);
-- These are covering indexes, so their queries do not read the large rows of the table.
CREATE INDEX searchable ON pages (id, fingerprint, site, duplicate_of, left_at)
    WHERE duplicate_of IS NULL AND left_at IS NULL;
CREATE INDEX summaries ON pages (site, id, digest, title, duplicate_of, left_at);
CREATE INDEX departed ON pages (left_at, site, id, left_reason) WHERE left_at NOT NULL;
CREATE INDEX records_by_source ON pages (source) WHERE site = '';
CREATE INDEX records_by_key ON pages (record_key) WHERE site = '';
CREATE INDEX records_by_title ON pages (title) WHERE site = '';

-- The columns that the user excluded from each file of records.
CREATE TABLE omitted_columns (source TEXT NOT NULL, name TEXT NOT NULL, UNIQUE (source, name));

-- One row, whose id marks this store's documents in a shared OpenSearch index.
CREATE TABLE store (id TEXT NOT NULL);
INSERT INTO store VALUES (lower(hex(randomblob(16))));

CREATE TABLE sites (
    url               TEXT PRIMARY KEY,
    configured        INTEGER NOT NULL,
    started           REAL,
    finished          REAL,
    heartbeat         REAL,                      -- null unless a crawl is running
    visited           INTEGER NOT NULL DEFAULT 0,
    queued            INTEGER NOT NULL DEFAULT 0,
    error             TEXT,
    recrawl_requested INTEGER NOT NULL DEFAULT 0,
    stop_requested    INTEGER NOT NULL DEFAULT 0, -- the time of the request, or 0
    home              TEXT,                       -- the seed's target in the last complete crawl
    changes           INTEGER NOT NULL DEFAULT 0, -- counts the changes to its pages
    derived_changes   INTEGER NOT NULL DEFAULT 0, -- `changes` when its structure was last derived
    completed         INTEGER NOT NULL DEFAULT 0, -- whether the latest crawl was complete
    notes             TEXT,                       -- warnings of the latest crawl, one per line
    failures          INTEGER NOT NULL DEFAULT 0, -- consecutive crawls that needed a retry
    retry_at          REAL,
    left_at           REAL,                       -- when dropped from the config, 0 once cleared
    public            INTEGER,                    -- from the config, or null if unset
    used_credentials  INTEGER NOT NULL DEFAULT 0, -- whether any page was fetched with them
    name              TEXT NOT NULL DEFAULT '',   -- the display name that its owner set
    settings          TEXT NOT NULL DEFAULT '{}', -- JSON, for a site that is not in the config
    removals_accepted INTEGER NOT NULL DEFAULT 0, -- applies to the requested recrawl
    removal_requested INTEGER NOT NULL DEFAULT 0,
    rejected_credentials TEXT                     -- a salted checksum of the credentials
);

-- The outcome of each URL in the last complete crawl, and in the unfinished one after it.
CREATE TABLE visits (
    site    TEXT NOT NULL REFERENCES sites ON DELETE CASCADE,
    pending INTEGER NOT NULL,               -- 1 in the unfinished crawl
    url     TEXT NOT NULL,
    outcome TEXT NOT NULL,
    reason  TEXT NOT NULL,
    state   BLOB NOT NULL,                  -- a FetchState, for the next crawl
    draft   BLOB,                           -- compressed: a changed page, until its crawl ends
    UNIQUE (site, pending, url)
);
CREATE INDEX by_outcome ON visits (site, pending, outcome, url);

-- The response of each URL, so that it can be extracted again without a request.
CREATE TABLE responses (
    site           TEXT NOT NULL REFERENCES sites ON DELETE CASCADE,
    url            TEXT NOT NULL,
    extraction_key INTEGER NOT NULL,        -- hash of the extraction settings
    etag           TEXT NOT NULL,
    last_modified  TEXT NOT NULL,
    signed_in      INTEGER NOT NULL,        -- whether it was fetched with credentials
    response       BLOB NOT NULL,           -- compressed
    UNIQUE (site, url)
);
