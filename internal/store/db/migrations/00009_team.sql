-- +goose Up
-- A team's own types. The built-in ones are not stored.
CREATE TABLE agent_types (
    name        text PRIMARY KEY,
    description text NOT NULL
);

-- Each instance's latest verdict on a memory.
CREATE TABLE validations (
    memory_id  text NOT NULL REFERENCES memories ON DELETE CASCADE,
    agent_id   text NOT NULL,
    -- The project that the instance worked in, which for a global memory may not be the memory's.
    project    text NOT NULL,
    score      double precision NOT NULL,
    outcome    text NOT NULL,
    notes      text NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (memory_id, agent_id)
);

-- Each person's latest vote on a memory. Its query stays with the retrieval, and so expires and is purged with it.
CREATE TABLE votes (
    id                text PRIMARY KEY,
    position          bigint GENERATED ALWAYS AS IDENTITY,
    memory_id         text NOT NULL REFERENCES memories ON DELETE CASCADE,
    -- The voter's project, which for a global memory may not be the memory's.
    project           text NOT NULL,
    user_id           text NOT NULL,
    user_display_name text NOT NULL,
    retrieval_id      text NOT NULL,
    -- Empty if the retrieval was someone else's.
    conversation_id   text NOT NULL,
    vote_type         text NOT NULL,
    reason            text NOT NULL,
    is_generally_bad  boolean NOT NULL,
    request_review    boolean NOT NULL,
    ignored           boolean NOT NULL,
    created_at        timestamptz NOT NULL,
    UNIQUE (memory_id, project, user_id)
);
CREATE INDEX votes_reported ON votes (project, position) WHERE (is_generally_bad OR request_review) AND NOT ignored;

CREATE INDEX memories_to_review ON memories (project) WHERE status IN ('withheld', 'stale') OR conflicts_with <> '{}';
CREATE INDEX memories_by_successor ON memories (superseded_by) WHERE superseded_by <> '';
CREATE INDEX audit_doubts ON audit (project) WHERE action = 'doubted';
