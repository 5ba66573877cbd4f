-- +goose Up
ALTER TABLE memories ADD COLUMN applies_when text[] NOT NULL DEFAULT '{}';
