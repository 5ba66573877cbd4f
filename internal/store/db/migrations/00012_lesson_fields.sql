-- +goose Up
ALTER TABLE memories ADD COLUMN applies_when text[] NOT NULL DEFAULT '{}';
ALTER TABLE memories ADD COLUMN always boolean NOT NULL DEFAULT false;
ALTER TABLE memories ADD COLUMN tentative boolean NOT NULL DEFAULT false;
ALTER TABLE memories ADD COLUMN guard boolean NOT NULL DEFAULT false;
