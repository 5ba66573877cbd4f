-- +goose Up
CREATE INDEX evidence_in_order ON evidence (memory_id, id);

DROP INDEX history_by_session;
CREATE INDEX history_by_session ON history (project, session_id, time, id);

-- A word search matches any part of a word, so its index is of every three bytes in a row. pg_trgm would do this, but an
-- outside server need not have extensions. Only ASCII letters are folded, as they are in every locale.
CREATE FUNCTION trigrams(words text) RETURNS integer[] LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT ARRAY(SELECT DISTINCT (get_byte(bytes, i) << 16) | (get_byte(bytes, i + 1) << 8) | get_byte(bytes, i + 2)
        FROM convert_to(lower(words COLLATE "C"), 'UTF8') bytes, generate_series(0, length(bytes) - 3) i
        WHERE least(get_byte(bytes, i), get_byte(bytes, i + 1), get_byte(bytes, i + 2)) > ascii(' '))
$$;

-- Stands among a memory's trigrams for its project, or for '' if it is global, so that a search reads no other project's.
CREATE FUNCTION project_mark(project text) RETURNS integer LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT ('x' || left(encode(sha256(convert_to(project, 'UTF8')), 'hex'), 8))::bit(32)::integer | (1 << 31)
$$;

-- Apart from the memories, whose rows change far more often than their words.
CREATE TABLE memory_trigrams (
    memory_id text PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    trigrams  integer[] NOT NULL
);

-- +goose StatementBegin
CREATE FUNCTION trigrams_of(m memories) RETURNS integer[] LANGUAGE sql STABLE AS $$
    SELECT trigrams(concat_ws(' ', m.id, m.title, m.content, m.code_example, array_to_string(m.tags, ' '), m.path, array_to_string(m.affected_files, ' ')))
        || project_mark(m.project) || project_mark(CASE WHEN m.scope = 'global' THEN '' ELSE m.project END)
$$;

-- A trigger, so that a restore, a purge and an older committer during an upgrade all keep the index.
CREATE FUNCTION index_memory() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO memory_trigrams VALUES (NEW.id, trigrams_of(NEW)) ON CONFLICT (memory_id) DO UPDATE SET trigrams = excluded.trigrams;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER index_new AFTER INSERT ON memories FOR EACH ROW EXECUTE FUNCTION index_memory();
CREATE TRIGGER index_changed AFTER UPDATE ON memories FOR EACH ROW
    WHEN ((OLD.title, OLD.content, OLD.code_example, OLD.tags, OLD.path, OLD.affected_files, OLD.scope)
        IS DISTINCT FROM (NEW.title, NEW.content, NEW.code_example, NEW.tags, NEW.path, NEW.affected_files, NEW.scope))
    EXECUTE FUNCTION index_memory();

INSERT INTO memory_trigrams SELECT id, trigrams_of(m) FROM memories m;
CREATE INDEX memory_trigrams_search ON memory_trigrams USING gin (trigrams) WITH (gin_pending_list_limit = 512);

-- The memories of a project, and the global ones, that have every trigram of some words. Postgres takes comparing two
-- arrays for as cheap as comparing two numbers, so it would often choose to scan.
CREATE FUNCTION memories_with_trigrams(project text, words text, most integer) RETURNS text[] LANGUAGE sql STABLE SET enable_seqscan = off AS $$
    SELECT ARRAY(SELECT memory_id FROM memory_trigrams
        WHERE trigrams @> (trigrams(words) || project_mark(project)) OR trigrams @> (trigrams(words) || project_mark('')) LIMIT most)
$$;
