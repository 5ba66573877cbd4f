-- +goose Up
-- Only what a hook offered unasked counts against a session's budget.
ALTER TABLE retrievals ADD COLUMN unasked boolean NOT NULL DEFAULT false;
CREATE INDEX retrievals_briefings ON retrievals (project, user_id, created_at) WHERE kind = 'briefing';

-- Each cause that called a memory up in a session, whether or not the memory was then offered.
CREATE TABLE matches (
    project    text NOT NULL,
    user_id    text NOT NULL,
    session_id text NOT NULL,
    memory_id  text NOT NULL,
    -- A kind of package offer, and the memory's own trigger. Neither holds any of the session's words.
    kind       text NOT NULL,
    trigger    text NOT NULL,
    offered    boolean NOT NULL,
    -- The session met this error although it had been warned of it.
    unheeded   boolean NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE UNIQUE INDEX matches_once ON matches (project, user_id, session_id, memory_id, kind, md5(trigger));
CREATE INDEX matches_unheeded ON matches (memory_id) WHERE unheeded;
CREATE INDEX matches_by_time ON matches (project, created_at);

-- The latest verdict on each memory that a session was shown.
CREATE TABLE verdicts (
    memory_id  text NOT NULL REFERENCES memories ON DELETE CASCADE,
    -- The session's project, which for a global memory may not be the memory's.
    project    text NOT NULL,
    user_id    text NOT NULL,
    session_id text NOT NULL,
    judgement  text NOT NULL,
    -- How the memory came before the session, as in matches. Both are empty when that is not known.
    kind       text NOT NULL,
    trigger    text NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (memory_id, project, user_id, session_id)
);
CREATE INDEX verdicts_by_time ON verdicts (project, created_at);
