-- +goose Up
-- Each project's open branch of proposals, and its pull request.
CREATE TABLE kb_rounds (
    project      text PRIMARY KEY,
    remote_url   text NOT NULL,
    branch       text NOT NULL,
    -- Empty until a push is known to have arrived.
    first_commit text NOT NULL,
    pull_number  integer NOT NULL,
    pull_url     text NOT NULL,
    -- A digest of the pull request's title and description.
    described    text NOT NULL
);

-- Each version of a file that Cairn has put on that branch. A file that matches none was edited by a person.
CREATE TABLE kb_offers (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project         text NOT NULL REFERENCES kb_rounds ON DELETE CASCADE,
    path            text NOT NULL,
    memory_id       text NOT NULL REFERENCES memories ON DELETE CASCADE,
    -- One of these names the change to an approved memory. With neither, the memory is new.
    successor_id    text NOT NULL,
    proposal_digest text NOT NULL,
    -- Null for a removal.
    text            bytea,
    commit          text NOT NULL,
    pushed          boolean NOT NULL
);
CREATE INDEX kb_offers_by_memory ON kb_offers (project, memory_id);
