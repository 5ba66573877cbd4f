-- +goose Up
-- The memories that a retired one disagreed with. Serving it again reopens those conflicts.
ALTER TABLE memories ADD COLUMN former_conflicts text[];
