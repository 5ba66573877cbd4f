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
    -- An expired or purged turn stays as a tombstone, without its words, so that retrievers drop it.
    deleted      boolean NOT NULL DEFAULT false
);
CREATE INDEX history_changed ON history (project, change);
CREATE INDEX history_by_session ON history (project, session_id, time);
CREATE INDEX history_by_model ON history (vector_model) WHERE NOT deleted;
