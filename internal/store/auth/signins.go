package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/store/db"
)

// SignIn is a kind of secret that stands in for a token in a browser. It ends with its token.
type SignIn struct {
	kind string
	// Lifetime is how long a secret of this kind is good for.
	Lifetime time.Duration
	refusal  string
}

// A Link's secret travels in an address, so it is spent when it is used. A Cookie's stays in one browser.
var (
	Link   = SignIn{"link", 24 * time.Hour, "this link has been used or has expired: `cairn dashboard` prints a new one"}
	Cookie = SignIn{"cookie", 30 * 24 * time.Hour, "you have been signed out: sign in again"}
)

// Issue returns a new secret for a token, and clears away those that have expired.
func (k SignIn) Issue(ctx context.Context, q db.Querier, tokenID string, now time.Time) (string, error) {
	secret := "cairn_" + rand.Text() // the prefix has it redacted like a token
	const insert = `WITH cleared AS (DELETE FROM sign_ins WHERE expires_at <= $5)
		INSERT INTO sign_ins (hash, kind, token_id, expires_at) VALUES ($1, $2, $3, $4)`
	if _, err := q.Exec(ctx, insert, hash(secret), k.kind, tokenID, now.Add(k.Lifetime), now); err != nil {
		return "", fmt.Errorf("save a sign-in: %w", err)
	}
	return secret, nil
}

const (
	liveSignIn = `FROM sign_ins WHERE hash = $1 AND kind = $2 AND expires_at > $3`
	liveToken  = selectTokens + ` AND (expires_at IS NULL OR expires_at > $3) AND id = `
)

// Verify returns the token behind a secret, or a 401.
func (k SignIn) Verify(ctx context.Context, q db.Querier, secret string, now time.Time) (Token, error) {
	return k.token(ctx, q, liveToken+`(SELECT token_id `+liveSignIn+`)`, secret, now)
}

// Spend is Verify for the last time.
func (k SignIn) Spend(ctx context.Context, q db.Querier, secret string, now time.Time) (Token, error) {
	return k.token(ctx, q, `WITH spent AS (DELETE `+liveSignIn+` RETURNING token_id) `+liveToken+`(SELECT token_id FROM spent)`, secret, now)
}

func (k SignIn) token(ctx context.Context, q db.Querier, query, secret string, now time.Time) (Token, error) {
	rows, _ := q.Query(ctx, query, hash(secret), k.kind, now)
	token, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Token])
	if errors.Is(err, pgx.ErrNoRows) {
		return token, apierr.New(http.StatusUnauthorized, "%s", k.refusal)
	}
	if err != nil {
		return token, apierr.Unavailable("the sign-in cannot be checked while Postgres is down")
	}
	return token, nil
}
