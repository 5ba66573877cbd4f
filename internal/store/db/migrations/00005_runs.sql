-- +goose Up
CREATE TABLE runs (
    key        text PRIMARY KEY,
    project    text NOT NULL,
    source     text NOT NULL,
    event_id   text NOT NULL,
    -- Hashes the workflow, job and branch. Only runs of one lane fix one another.
    lane       text NOT NULL,
    passed     boolean NOT NULL,
    time       timestamptz NOT NULL,
    arrived_at timestamptz NOT NULL,
    -- The event's data without its log.
    report     jsonb NOT NULL,
    -- An S2 stream. It is null once it has expired, and the run's outcome is then final.
    log        bytea,
    -- The likeliest cause first.
    failures   jsonb NOT NULL,
    -- Hashes of the first failure's signature: whole, and without its numbers, which vary in a flaky test.
    signature  text NOT NULL,
    likeness   text NOT NULL,
    -- What a rule made of the first failure, and the key of the memory that the failure belongs to.
    rule       jsonb,
    lesson_key text NOT NULL,
    outcome    text NOT NULL DEFAULT 'open',
    -- The commits that fixed it.
    fix        jsonb NOT NULL DEFAULT '[]',
    -- A run is read once. It is distilled again whenever its outcome changes.
    read       boolean NOT NULL DEFAULT false,
    distilled  boolean NOT NULL DEFAULT false
);
CREATE INDEX runs_undistilled ON runs (project) WHERE NOT distilled;
CREATE INDEX runs_by_lane ON runs (project, lane, time) WHERE log IS NOT NULL;
CREATE INDEX runs_by_lesson ON runs (project, lesson_key) WHERE NOT passed;
CREATE INDEX runs_by_likeness ON runs (project, likeness) WHERE NOT passed;

-- The latest pass that was asked for in each project. The row of project '' is the latest on schedule.
CREATE TABLE distiller_passes (
    project    text PRIMARY KEY,
    started_at timestamptz NOT NULL,
    -- By project. Null until the first scheduled pass.
    reports    jsonb
);

-- Workflow runs that GitHub has announced, until their jobs have been fetched.
CREATE TABLE github_runs (
    key        text PRIMARY KEY,
    project    text NOT NULL,
    run        jsonb NOT NULL,
    failures   integer NOT NULL DEFAULT 0,
    error      text NOT NULL DEFAULT '',
    arrived_at timestamptz NOT NULL,
    due_at     timestamptz NOT NULL
);
