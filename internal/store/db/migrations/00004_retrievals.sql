-- +goose Up
CREATE TABLE retrievals (
    id         text PRIMARY KEY,
    project    text NOT NULL,
    -- "cues" or "briefing".
    kind       text NOT NULL,
    session_id text NOT NULL,
    user_id    text NOT NULL,
    agent_type text NOT NULL,
    -- The start of what was asked. It is as private as history, and is emptied when history expires.
    query      text NOT NULL,
    memory_ids text[] NOT NULL,
    tokens     integer NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE INDEX retrievals_by_session ON retrievals (project, session_id, created_at);
CREATE INDEX retrievals_by_time ON retrievals (project, created_at);
CREATE INDEX retrievals_with_query ON retrievals (project, created_at) WHERE query <> '';
CREATE INDEX retrievals_by_memory ON retrievals USING gin (memory_ids);

CREATE TABLE use_counts (
    memory_id  text PRIMARY KEY,
    times_used integer NOT NULL
);
