-- +goose Up
-- No person entered the memory and no reviewer has approved it, so it has no file.
ALTER TABLE memories ADD COLUMN unapproved boolean NOT NULL DEFAULT false;
CREATE INDEX memories_proposed ON memories (project, position) WHERE status = 'proposed';

-- Automatic changes to approved memories. A rejected one stays, so that it is not proposed again.
CREATE TABLE proposals (
    memory_id  text NOT NULL REFERENCES memories ON DELETE CASCADE,
    -- Equal for equal changes.
    digest     text NOT NULL,
    project    text NOT NULL,
    -- The fields that would change, and a memory that holds their new values.
    fields     text[] NOT NULL,
    memory     json NOT NULL,
    action     text NOT NULL,
    actor      text NOT NULL,
    rejected   boolean NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (memory_id, digest)
);
CREATE UNIQUE INDEX proposals_waiting ON proposals (project, memory_id) WHERE NOT rejected;

-- What approving a proposed memory supersedes. A row counts only while its successor is proposed.
CREATE TABLE proposed_replacements (
    successor_id text NOT NULL REFERENCES memories ON DELETE CASCADE,
    memory_id    text NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (successor_id, memory_id)
);

-- Where the code stood when the lesson was seen.
ALTER TABLE evidence ADD COLUMN branch text NOT NULL DEFAULT '', ADD COLUMN code_commit text NOT NULL DEFAULT '';

-- The path that a memory's file had before a move.
ALTER TABLE audit ADD COLUMN moved_from text NOT NULL DEFAULT '';
UPDATE audit SET moved_from = substr(detail, 6) WHERE action = 'moved' AND starts_with(detail, 'from ');
