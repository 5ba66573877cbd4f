-- +goose Up
ALTER TABLE history
    -- The rest of the turn's event: remarks, steps, files and so on. It is erased with the turn's words.
    ADD COLUMN detail    jsonb,
    -- Whether a model has read the turn. Null for one that was stored before there was reflection.
    ADD COLUMN reflected boolean;
CREATE INDEX history_unreflected ON history (project, session_id, time) WHERE NOT reflected;
CREATE INDEX history_by_event ON history (project, event_id);

-- A row for each session that has turns to reflect on. A user's turns that have no session share one.
CREATE TABLE reflection_queue (
    project       text NOT NULL,
    user_id       text NOT NULL,
    session_id    text NOT NULL,
    -- The time of its latest turn, and when that arrived.
    time          timestamptz NOT NULL,
    arrived_at    timestamptz NOT NULL,
    ended_at      timestamptz,
    -- Keeps the session due from a compaction until it has been reflected on, though it goes on meanwhile.
    compacted     boolean NOT NULL DEFAULT false,
    due_at        timestamptz NOT NULL,
    failures      integer NOT NULL DEFAULT 0,
    -- The reflection that has the session to itself, if any. No other starts before held_until, nor does a retry.
    reflection_id text NOT NULL DEFAULT '',
    held_until    timestamptz NOT NULL DEFAULT '-infinity',
    PRIMARY KEY (project, user_id, session_id)
);
CREATE INDEX reflection_queue_due ON reflection_queue (due_at);

-- A row for each request that was handed to a runner. It holds none of the session's words.
CREATE TABLE reflections (
    id            text PRIMARY KEY,
    project       text NOT NULL,
    user_id       text NOT NULL,
    session_id    text NOT NULL,
    runner        text NOT NULL,
    arrived_at    timestamptz NOT NULL,
    -- What the request held: the rows of history, the memories, and how the digest was made.
    turn_ids      bigint[] NOT NULL,
    offers        jsonb NOT NULL,
    max_tokens    integer NOT NULL,
    with_steps    boolean NOT NULL,
    state         text NOT NULL,
    replies       integer NOT NULL DEFAULT 0,
    error         text NOT NULL DEFAULT '',
    dropped       text[] NOT NULL DEFAULT '{}',
    input_tokens  bigint NOT NULL DEFAULT 0,
    output_tokens bigint NOT NULL DEFAULT 0
);
CREATE INDEX reflections_by_time ON reflections (project, arrived_at);

-- What the committer did for each reflection, with enough to undo it.
CREATE TABLE applied_reflections (
    id         text PRIMARY KEY,
    project    text NOT NULL,
    user_id    text NOT NULL,
    session_id text NOT NULL,
    changes    jsonb NOT NULL,
    undone     boolean NOT NULL DEFAULT false
);
CREATE INDEX applied_reflections_by_session ON applied_reflections (project, session_id);

-- The reflection that wrote the memory, if one did.
ALTER TABLE memories ADD COLUMN reflection_id text NOT NULL DEFAULT '';
