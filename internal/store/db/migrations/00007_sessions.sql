-- +goose Up

-- Working memory. The state is one JSON document, read and written whole under the row's lock.
CREATE TABLE sessions (
    project    text NOT NULL,
    user_id    text NOT NULL,
    session_id text NOT NULL,
    state      jsonb NOT NULL,
    updated_at timestamptz NOT NULL,
    PRIMARY KEY (project, user_id, session_id)
);
CREATE INDEX sessions_latest ON sessions (project, user_id, updated_at DESC);

-- The open views of the tiered store. The last four text columns are owners, as pkg/tiers names them.
CREATE TABLE tier_stores (
    id        text PRIMARY KEY,
    project   text NOT NULL,
    user_id   text NOT NULL,
    namespace text NOT NULL,
    metadata  text NOT NULL,
    working   text NOT NULL,
    episodic  text NOT NULL,
    semantic  text NOT NULL,
    snapshots text NOT NULL,
    used_at   timestamptz NOT NULL
);

-- Key and content are JSON kept as bytes: jsonb would reorder members, respell numbers and refuse \u0000.
CREATE TABLE tier_entries (
    owner      text COLLATE "C" NOT NULL,
    id         text COLLATE "C" NOT NULL,
    store_id   text REFERENCES tier_stores ON DELETE CASCADE, -- only on the working tier
    author     text NOT NULL,                                 -- the episodic owner of the last writer
    tier       text NOT NULL,
    key        bytea NOT NULL,
    content    bytea NOT NULL,
    text       text NOT NULL,
    vector     bytea,
    tags       text[] NOT NULL,
    source     text NOT NULL,
    score      double precision NOT NULL,
    ttl        bigint NOT NULL,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    expires_at timestamptz,
    PRIMARY KEY (owner, id)
);
CREATE INDEX tier_entries_store ON tier_entries (store_id) WHERE store_id IS NOT NULL;
CREATE INDEX tier_entries_expiry ON tier_entries (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE tier_snapshots (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner    text NOT NULL,
    name     text NOT NULL,
    saved_at timestamptz NOT NULL,
    UNIQUE (owner, name)
);

CREATE TABLE tier_snapshot_entries (
    snapshot_id bigint NOT NULL REFERENCES tier_snapshots ON DELETE CASCADE,
    id          text NOT NULL,
    tier        text NOT NULL,
    key         bytea NOT NULL,
    content     bytea NOT NULL,
    text        text NOT NULL,
    vector      bytea,
    tags        text[] NOT NULL,
    source      text NOT NULL,
    score       double precision NOT NULL,
    ttl         bigint NOT NULL,
    created_at  timestamptz NOT NULL,
    updated_at  timestamptz NOT NULL,
    expires_at  timestamptz,
    PRIMARY KEY (snapshot_id, tier, id)
);
CREATE INDEX tier_snapshot_entries_expiry ON tier_snapshot_entries (expires_at) WHERE expires_at IS NOT NULL;
