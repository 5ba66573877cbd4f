package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5"
	"golang.org/x/text/unicode/norm"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/schema"
)

// ChangedSubject carries the id of a token that was revoked or whose subscriptions changed.
// Verifiers forget it, and its connections are closed.
const ChangedSubject = "cairn.control.token"

const maxNameBytes = 200

// Grant is what a token allows.
type Grant struct {
	Name        string       `json:"name"`
	Kind        string       `json:"kind"`
	Role        Role         `json:"role"`
	Projects    []string     `json:"projects"`
	Permissions []Permission `json:"permissions"`
	ExpiresAt   *time.Time   `json:"expires_at,omitempty"`
}

// Token is a stored token, without its secret.
type Token struct {
	ID string `json:"id"`
	Grant
	CreatedAt time.Time `json:"created_at"`
}

// Reaches reports whether the token may act in a project.
func (t Token) Reaches(project string) bool {
	return t.Role == Admin || slices.Contains(t.Projects, AllProjects) || slices.Contains(t.Projects, project)
}

// Caller returns the token's holder, acting for itself in a project.
func (t Token) Caller(project string) Caller {
	return Caller{Project: project, UserID: t.Name, TokenID: t.ID, Name: t.Name, Kind: t.Kind, Role: t.Role, Permissions: t.Permissions}
}

// tidyName gives one spelling to names that look the same, since a person is known by theirs.
func tidyName(name string) string {
	visible := strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r):
			return ' '
		case unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Join_Control, r): // some scripts spell with joiners
			return -1
		}
		return r
	}, name)
	words := strings.FieldsFunc(strings.TrimSpace(visible), func(r rune) bool { return r == ' ' })
	return norm.NFC.String(strings.Join(words, " "))
}

func (g Grant) validate() error {
	problems := []error{suggest.OneOf("kind", g.Kind, Person, Service), suggest.OneOf("role", g.Role, Roles()...)}
	if strings.TrimSpace(g.Name) == "" || len(g.Name) > maxNameBytes || strings.ContainsFunc(g.Name, unicode.IsControl) {
		problems = append(problems, fmt.Errorf("name is required: one line of up to %d bytes", maxNameBytes))
	}
	if g.Role != Admin && len(g.Projects) == 0 {
		problems = append(problems, errors.New(`projects is required: name them, or give "*" for all`))
	}
	if g.Role == Admin && len(g.Projects) > 0 && !slices.Contains(g.Projects, AllProjects) {
		problems = append(problems, errors.New("an admin reaches every project: leave projects out, or choose the reviewer role"))
	}
	if g.ExpiresAt != nil && g.ExpiresAt.Before(time.Now()) {
		problems = append(problems, errors.New("expires_at is in the past"))
	}
	for _, project := range g.Projects {
		if project != AllProjects {
			problems = append(problems, schema.ValidateProject(project))
		}
	}
	for _, permission := range g.Permissions {
		problems = append(problems, suggest.OneOf("permission", permission, ReviewFeedback, WriteGlobal))
	}
	return apierr.FromValidation(errors.Join(problems...))
}

// NewSecret returns a random token.
func NewSecret() string {
	var random [30]byte
	_, _ = rand.Read(random[:]) // never fails
	return "cairn_" + hex.EncodeToString(random[:6]) + "_" + hex.EncodeToString(random[6:])
}

func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Save stores the hash of secret with its grant. A secret that is already stored, or revoked, is left as it is.
func Save(ctx context.Context, q db.Querier, secret string, grant Grant) (id string, err error) {
	grant.Name = tidyName(grant.Name)
	if err := grant.validate(); err != nil {
		return "", err
	}
	if id = cloudevent.TokenID(secret); id == "" || len(secret) < len(NewSecret()) {
		return "", apierr.Invalid("a token has the form cairn_<12 hex digits>_<48 hex digits>")
	}
	const insert = `INSERT INTO tokens (id, hash, name, kind, role, projects, permissions, expires_at)
		VALUES ($1, $2, $3, $4, $5, coalesce($6::text[], '{}'), coalesce($7::text[], '{}'), $8) ON CONFLICT DO NOTHING`
	if _, err := q.Exec(ctx, insert, id, hash(secret), grant.Name, grant.Kind, grant.Role, grant.Projects, grant.Permissions, grant.ExpiresAt); err != nil {
		return "", fmt.Errorf("save token: %w", err)
	}
	return id, nil
}

const selectTokens = `SELECT id, name, kind, role, projects, permissions, expires_at, created_at FROM tokens WHERE revoked_at IS NULL`

// List returns the tokens that have not been revoked, oldest first.
func List(ctx context.Context, q db.Querier) ([]Token, error) {
	rows, _ := q.Query(ctx, selectTokens+` ORDER BY created_at`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Token])
}

// Revoke ends a token. The caller then publishes its id on ChangedSubject.
func Revoke(ctx context.Context, q db.Querier, id string) error {
	revoked, err := q.Exec(ctx, `UPDATE tokens SET revoked_at = now() WHERE id = $1 AND revoked_at IS NULL`, id)
	if err == nil && revoked.RowsAffected() == 0 {
		return apierr.NotFound("no token %.40q", id)
	}
	return err
}
