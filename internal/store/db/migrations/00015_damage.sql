-- +goose Up
-- A large log is stored in parts, so that no process holds it twice.
ALTER TABLE large_logs ADD COLUMN part integer NOT NULL DEFAULT 0, DROP CONSTRAINT large_logs_pkey, ADD PRIMARY KEY (key, part);

-- How far each queue had got when it was last looked at. A queue that is later found shorter has lost events.
CREATE TABLE queue_marks (
    queue         text PRIMARY KEY,
    last_sequence bigint NOT NULL,
    waiting       bigint NOT NULL,
    oldest        timestamptz NOT NULL
);

-- A dead letter with lost > 0 has no payload: it stands for that many events which a damaged queue lost.
ALTER TABLE dead_letters ADD COLUMN lost integer NOT NULL DEFAULT 0;
