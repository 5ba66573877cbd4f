-- +goose Up

-- Lessons that one session has shown, and that wait for a second. They are erased with their session's history.
CREATE TABLE sightings (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project      text NOT NULL,
    session_id   text NOT NULL,
    user_id      text NOT NULL,
    arrived_at   timestamptz NOT NULL,
    -- The rule that found it, and the candidate that it would become.
    rule         text NOT NULL,
    candidate    jsonb NOT NULL,
    vector       bytea,
    vector_model text NOT NULL,
    -- The merge key of the memory that it counts towards, or ''.
    key          text NOT NULL
);
CREATE INDEX sightings_latest ON sightings (project, rule, id);

-- How the fix stands to the command. Older rows have NULL here, and say it in prepares.
ALTER TABLE tool_failures ADD COLUMN remedy text, ALTER COLUMN prepares SET DEFAULT false;
CREATE INDEX tool_failures_unpooled ON tool_failures (project, command) WHERE remedy IS NULL;

ALTER TABLE memories
    -- How much of the end of the content only says where the lesson came up.
    ADD COLUMN context_bytes integer NOT NULL DEFAULT 0,
    -- It was retired because nothing confirmed it, so a second witness brings it back.
    ADD COLUMN lapsed boolean NOT NULL DEFAULT false;
CREATE INDEX memories_tentative ON memories (created_at) WHERE tentative AND status = 'active';

UPDATE memories SET context_bytes = octet_length(substr(content, strpos(content, E'\n\nContext: ')))
WHERE source = 'agent' AND strpos(content, E'\n\nContext: ') > 1;
