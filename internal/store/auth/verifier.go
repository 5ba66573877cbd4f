package auth

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/store/db"
)

const (
	// recheckAfter bounds how long a process that missed a revocation's broadcast goes on accepting the token.
	recheckAfter  = 2 * time.Second
	lookupTimeout = 2 * time.Second
	// recheckTimeout is well under recheckAfter, or a hung database would hold up every request of a lone client.
	recheckTimeout = 200 * time.Millisecond
)

var errRefused = apierr.New(http.StatusUnauthorized, "the token is missing, wrong, expired or revoked")

// Verifier checks tokens. Those it has verified stay good while Postgres is down.
type Verifier struct {
	db db.Querier

	mu       sync.Mutex
	verified map[string]verified
	// consumers holds each token's subscriptions as last read.
	consumers map[string][]string
}

type verified struct {
	token   Token
	hash    []byte
	checked time.Time
}

// NewVerifier returns a Verifier over the tokens table.
func NewVerifier(q db.Querier) *Verifier {
	return &Verifier{db: q, verified: map[string]verified{}, consumers: map[string][]string{}}
}

// Verify returns the token behind a secret, or a 401 that does not say what was wrong with it.
func (v *Verifier) Verify(ctx context.Context, secret string) (Token, error) {
	id, digest := cloudevent.TokenID(secret), hash(secret)
	if id == "" {
		return Token{}, errRefused
	}
	v.mu.Lock()
	known, cached := v.verified[id]
	cached = cached && subtle.ConstantTimeCompare(known.hash, digest) == 1
	stale := !cached || time.Since(known.checked) > recheckAfter
	if cached && stale {
		// Other requests carry on with the cached token, so a hung database delays only this one.
		v.verified[id] = verified{known.token, known.hash, time.Now()}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, recheckTimeout)
		defer cancel()
	}
	v.mu.Unlock()

	if stale {
		token, err := v.lookUp(ctx, id, digest)
		switch {
		case err == nil:
			known = verified{token, digest, time.Now()}
			v.mu.Lock()
			v.verified[id] = known
			v.mu.Unlock()
		case errors.Is(err, pgx.ErrNoRows):
			if cached {
				v.Forget(id)
			}
			return Token{}, errRefused
		case !cached:
			return Token{}, apierr.Unavailable("the token cannot be checked while Postgres is down")
		}
	}
	if expiry := known.token.ExpiresAt; expiry != nil && !expiry.After(time.Now()) {
		return Token{}, errRefused
	}
	return known.token, nil
}

func (v *Verifier) lookUp(ctx context.Context, id string, digest []byte) (Token, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	rows, _ := v.db.Query(ctx, selectTokens+` AND id = $1 AND hash = $2`, id, digest)
	return pgx.CollectOneRow(rows, pgx.RowToStructByPos[Token])
}

// Forget makes the next use of a token go to the database.
func (v *Verifier) Forget(id string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.verified, id)
}
