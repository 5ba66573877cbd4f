-- +goose Up
-- Where each project's files were last written or read.
CREATE TABLE kb_folders (
    project  text PRIMARY KEY,
    -- Tells a replaced clone from the one that the files were written to. Empty while commits are off.
    clone_id text NOT NULL,
    branch   text NOT NULL,
    head     text NOT NULL
);

-- A file that matches neither its digest nor an intended one was changed by a person.
CREATE TABLE kb_files (
    project   text NOT NULL,
    path      text NOT NULL,
    memory_id text NOT NULL REFERENCES memories ON DELETE CASCADE,
    -- Empty while there is no file.
    digest    text NOT NULL,
    -- The digests of writes that were begun but are not known to be committed.
    intended  text[] NOT NULL,
    -- The last text, kept after a removal: what a person's change is compared with.
    text      bytea NOT NULL,
    -- A hash of the size, time and inode at which the file had this digest, or 0.
    stamp     bigint NOT NULL,
    by_hand   boolean NOT NULL,
    -- The file holds a secret, which text and the memory do not.
    redacted  boolean NOT NULL,
    PRIMARY KEY (project, path)
);
CREATE INDEX kb_files_by_memory ON kb_files (memory_id);
