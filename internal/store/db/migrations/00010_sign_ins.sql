-- +goose Up
-- Secrets that stand in for a token in a browser, stored hashed.
CREATE TABLE sign_ins (
    hash       bytea PRIMARY KEY,
    -- "link", which is used once, or "cookie".
    kind       text NOT NULL,
    token_id   text NOT NULL REFERENCES tokens ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sign_ins_by_expiry ON sign_ins (expires_at);
