-- +goose Up
ALTER TABLE use_counts ADD COLUMN last_used timestamptz NOT NULL DEFAULT now();

-- Nothing says when the stored memories were last served, so each counts as used now, and none is archived by upgrading.
INSERT INTO use_counts (memory_id, times_used) SELECT id, 0 FROM memories ORDER BY id ON CONFLICT DO NOTHING;
