-- +goose Up
CREATE TABLE memories (
    id                text PRIMARY KEY,
    -- Orders listings, and breaks ties between lessons with one time.
    position          bigint GENERATED ALWAYS AS IDENTITY,
    project           text NOT NULL,
    path              text NOT NULL,
    revision          integer NOT NULL,
    created_at        timestamptz NOT NULL,
    updated_at        timestamptz NOT NULL,
    type              text NOT NULL,
    category          text NOT NULL,
    title             text NOT NULL,
    content           text NOT NULL,
    code_example      text NOT NULL,
    affected_files    text[] NOT NULL,
    tags              text[] NOT NULL,
    facets            jsonb NOT NULL,
    memory_type       text NOT NULL,
    metadata          json,
    triggers          jsonb NOT NULL,
    -- As of confirmed_at; decay is applied on read.
    confidence        double precision NOT NULL,
    human_verified    boolean NOT NULL,
    source            text NOT NULL,
    basis             text NOT NULL,
    status            text NOT NULL,
    status_reason     text NOT NULL,
    superseded_by     text NOT NULL,
    conflicts_with    text[] NOT NULL,
    agent_type        text NOT NULL,
    scope             text NOT NULL,
    contributed_by    text NOT NULL,
    author            text NOT NULL,
    validation_count  integer NOT NULL,
    validation_mean   double precision NOT NULL,
    last_validated    timestamptz,
    application_count integer NOT NULL,
    success_count     integer NOT NULL,
    use_score         double precision NOT NULL,
    likes             integer NOT NULL,
    dislikes          integer NOT NULL,
    sightings         integer NOT NULL,
    lesson_time       timestamptz NOT NULL,
    confirmed_at      timestamptz NOT NULL,
    corrects          boolean NOT NULL,
    merge_key         text NOT NULL,
    text_hash         text NOT NULL,
    vector            bytea,
    vector_model      text NOT NULL,
    change            bigint NOT NULL,
    global_change     bigint NOT NULL,
    unwritten         boolean NOT NULL
);
CREATE INDEX memories_changed ON memories (project, change);
CREATE INDEX memories_changed_globally ON memories (global_change) WHERE global_change > 0;
CREATE INDEX memories_listed ON memories (project, position);
CREATE INDEX memories_by_prefix ON memories (id text_pattern_ops);
CREATE INDEX memories_by_path ON memories (project, path text_pattern_ops);
CREATE INDEX memories_by_key ON memories (project, merge_key) WHERE merge_key <> '';
CREATE INDEX memories_by_text ON memories (project, text_hash);
CREATE INDEX memories_by_model ON memories (vector_model);
CREATE INDEX memories_unwritten ON memories (project) WHERE unwritten;

CREATE TABLE evidence (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    memory_id  text NOT NULL REFERENCES memories ON DELETE CASCADE,
    project    text NOT NULL,
    -- The independent session or run. Each counts once.
    witness    text NOT NULL,
    event_id   text NOT NULL,
    source     text NOT NULL,
    session_id text NOT NULL,
    run_id     text NOT NULL,
    user_id    text NOT NULL,
    quote      text NOT NULL,
    created_at timestamptz NOT NULL,
    UNIQUE (memory_id, witness)
);
CREATE INDEX evidence_by_session ON evidence (project, session_id);

CREATE TABLE audit (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    memory_id  text NOT NULL REFERENCES memories ON DELETE CASCADE,
    project    text NOT NULL,
    at         timestamptz NOT NULL,
    actor      text NOT NULL,
    action     text NOT NULL,
    detail     text NOT NULL,
    confidence double precision NOT NULL
);
CREATE INDEX audit_by_memory ON audit (memory_id, id);

-- What to announce once a memory's change is in git.
CREATE TABLE announcements (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    memory_id    text NOT NULL REFERENCES memories ON DELETE CASCADE,
    project      text NOT NULL,
    revision     integer NOT NULL,
    action       text NOT NULL,
    reason       text NOT NULL,
    actor        text NOT NULL,
    event_source text NOT NULL,
    event_id     text NOT NULL,
    traceparent  text NOT NULL,
    tracestate   text NOT NULL
);
CREATE INDEX announcements_by_memory ON announcements (memory_id);

CREATE TABLE applications (
    memory_id  text NOT NULL REFERENCES memories ON DELETE CASCADE,
    -- A run uses a memory once, however often it is reported. Other uses have a random key.
    key        text NOT NULL,
    agent_id   text NOT NULL,
    outcome    text NOT NULL,
    score      double precision NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (memory_id, key)
);
