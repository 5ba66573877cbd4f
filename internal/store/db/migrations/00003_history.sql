-- +goose Up
CREATE TABLE history (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project      text NOT NULL,
    source       text NOT NULL,
    event_id     text NOT NULL,
    session_id   text NOT NULL,
    user_id      text NOT NULL,
    agent_type   text NOT NULL,
    time         timestamptz NOT NULL,
    arrived_at   timestamptz NOT NULL,
    prompt       text NOT NULL,
    text         text NOT NULL,
    vector       bytea,
    vector_model text NOT NULL,
    change       bigint NOT NULL,
    -- "kept", or the reason why the turn was skipped. It outlives the turn's words.
    outcome      text NOT NULL DEFAULT '',
    -- The lessons that rest on the agent's word alone, which it may yet take back.
    claims       text[] NOT NULL DEFAULT '{}',
    -- The memories that the publisher says the turn was shown.
    served       text[] NOT NULL DEFAULT '{}',
    -- An expired or purged turn stays as a tombstone, without its words, so that retrievers drop it.
    -- A turn of tool steps alone has no words, and begins as one.
    deleted      boolean NOT NULL DEFAULT false
);
CREATE INDEX history_changed ON history (project, change);
CREATE INDEX history_by_session ON history (project, session_id, time);
CREATE INDEX history_by_model ON history (vector_model) WHERE NOT deleted;
CREATE INDEX history_by_arrival ON history (project, arrived_at);

-- One row for each way that a command failed in a session.
CREATE TABLE tool_failures (
    project    text NOT NULL,
    key        text NOT NULL,
    -- The session, else the run, else the event.
    witness    text NOT NULL,
    source     text NOT NULL,
    event_id   text NOT NULL,
    session_id text NOT NULL,
    run_id     text NOT NULL,
    user_id    text NOT NULL,
    time       timestamptz NOT NULL,
    arrived_at timestamptz NOT NULL,
    command    text NOT NULL,
    error      text NOT NULL,
    signatures text[] NOT NULL,
    -- The command that got past the error, if any, and whether it is run first rather than instead.
    fix        text NOT NULL,
    prepares   boolean NOT NULL,
    -- The row has gone to the committer as evidence.
    taught     boolean NOT NULL DEFAULT false,
    -- The fix had been taught before this failure arrived.
    recurred   boolean NOT NULL,
    PRIMARY KEY (project, key, witness)
);
