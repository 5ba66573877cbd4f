-- +goose Up
CREATE TABLE counters (
    name  text PRIMARY KEY,
    value bigint NOT NULL
) WITH (fillfactor = 50);

CREATE TABLE project_aliases (
    alias   text PRIMARY KEY,
    project text NOT NULL
);

-- Kept for ever. The key hashes the event's project, source and id.
CREATE TABLE inbox (
    consumer text NOT NULL,
    key      text NOT NULL,
    PRIMARY KEY (consumer, key)
);

CREATE TABLE outbox (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    subject    text NOT NULL,
    message_id text NOT NULL,
    payload    bytea NOT NULL
);

CREATE TABLE dead_letters (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- Names the stream message, so that a redelivery makes no second row.
    origin     text NOT NULL UNIQUE,
    consumer   text NOT NULL,
    project    text NOT NULL,
    subject    text NOT NULL,
    event_id   text NOT NULL,
    headers    jsonb NOT NULL,
    payload    bytea NOT NULL,
    reason     text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE tokens (
    id          text PRIMARY KEY,
    hash        bytea NOT NULL,
    name        text NOT NULL,
    kind        text NOT NULL,
    role        text NOT NULL,
    projects    text[] NOT NULL,
    permissions text[] NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    expires_at  timestamptz,
    revoked_at  timestamptz
);

CREATE TABLE subscriptions (
    project  text NOT NULL,
    name     text NOT NULL,
    token_id text NOT NULL REFERENCES tokens,
    PRIMARY KEY (project, name)
);

-- Logs too large for the bus wait here, under their event's key, until the distiller has saved the run.
CREATE TABLE large_logs (
    key        text PRIMARY KEY,
    log        bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
