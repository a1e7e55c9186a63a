-- Version 3 stores the site settings and requests that are entered in the web UI.
ALTER TABLE sites ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE sites ADD COLUMN settings TEXT NOT NULL DEFAULT '{}';
ALTER TABLE sites ADD COLUMN removals_accepted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sites ADD COLUMN removal_requested INTEGER NOT NULL DEFAULT 0;
