-- +goose Up
-- Events that a stage has taken from its queue, and that wait behind others of their own project.
CREATE TABLE backlog (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    queue        text NOT NULL,
    project      text NOT NULL,
    bulk         boolean NOT NULL,
    subject      text NOT NULL,
    payload      bytea NOT NULL,
    bytes        integer NOT NULL,
    -- Where and when the queue had stored it.
    sequence     bigint NOT NULL,
    stored_at    timestamptz NOT NULL,
    leased_until timestamptz NOT NULL DEFAULT '-infinity'
);
CREATE INDEX backlog_by_lane ON backlog (queue, project, bulk, id) INCLUDE (bytes);

-- Older keys have no project, and the time of this migration.
ALTER TABLE inbox
    ADD COLUMN project    text NOT NULL DEFAULT '',
    ADD COLUMN handled_at timestamptz NOT NULL DEFAULT now();

CREATE INDEX outbox_by_stream ON outbox (starts_with(subject, 'cairn.work.'), id);
