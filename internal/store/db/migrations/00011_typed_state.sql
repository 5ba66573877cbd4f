-- +goose Up
-- Each of these columns is filled from the message whose wording used to hold it.
ALTER TABLE memories
    -- The rule files that state the memory. An agent that reads one of them is not served it.
    ADD COLUMN rule_files   text[] NOT NULL DEFAULT '{}',
    -- A session's own words within status_reason, which a purge of the session removes.
    ADD COLUMN status_quote text NOT NULL DEFAULT '',
    -- What a check found gone, when a reviewer then kept the memory all the same.
    ADD COLUMN kept_despite text NOT NULL DEFAULT '';

-- The detail holds a session's own words.
ALTER TABLE audit ADD COLUMN quotes_session boolean NOT NULL DEFAULT false;

UPDATE memories SET rule_files = string_to_array(facets ->> 'rule_file', ', ') WHERE facets ->> 'rule_file' <> '';

UPDATE memories SET status_quote = substring(status_reason FROM 'retracted later in its session: (.*)$')
WHERE status_reason LIKE '%retracted later in its session: %';

UPDATE audit SET quotes_session = true WHERE action IN ('retracted', 'doubted') OR detail LIKE '%retracted later in its session%';

UPDATE memories m SET kept_despite = regexp_replace(marked.detail, '; by a check of commit \S*$', '')
FROM (SELECT DISTINCT ON (memory_id) memory_id, id, detail FROM audit WHERE action = 'marked stale' ORDER BY memory_id, id DESC) marked
WHERE marked.memory_id = m.id AND 'verified' = (
    SELECT action FROM audit WHERE memory_id = m.id AND id > marked.id AND action IN ('verified', 'restored') ORDER BY id LIMIT 1);
