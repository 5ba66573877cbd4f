package memories

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
)

// Selection chooses among the active memories that an agent of a type, working for a user, may be served.
type Selection struct {
	Project, UserID, AgentType string

	Category string
	// Tags must all be present, in any case.
	Tags           []string
	MinQuality     float64
	MinValidations int
	WithoutGlobal  bool
	// PeersOf, when set, keeps to what the other instances of AgentType contributed.
	PeersOf string
	// Words, when set, keeps the memories that hold every one of them, and those in Related.
	Words   string
	Related []string

	Limit int
	Now   time.Time
}

// Best returns the selected memories, highest quality first. Votes settle near-ties.
func Best(ctx context.Context, q db.Querier, s Selection) ([]*Record, error) {
	args := pgx.NamedArgs{
		"project": s.Project, "user": s.UserID, "agent_type": s.AgentType, "category": strings.ToLower(s.Category), "now": s.Now,
		"quality": s.MinQuality, "validations": s.MinValidations, "self": s.PeersOf, "related": s.Related, "limit": s.Limit,
	}
	conditions := []string{
		VisibleSQL, `m.status = 'active'`, `m.agent_type IN ('', @agent_type)`, `@category IN ('', m.category)`,
		`m.validation_count >= @validations::bigint`, qualitySQL() + ` >= @quality::float8 - 1e-9`,
	}
	if len(s.Tags) > 0 {
		conditions = append(conditions, tagsSQL(s.Tags, args))
	}
	if s.WithoutGlobal {
		conditions = append(conditions, `m.scope <> 'global'`)
	}
	if s.PeersOf != "" {
		conditions = append(conditions, `m.contributed_by <> @self AND (m.agent_type = @agent_type OR starts_with(m.contributed_by, @agent_type || '_'))`)
	}
	if strings.TrimSpace(s.Words) != "" {
		hasWords, err := wordsSQL(ctx, q, s.Project, s.Words, args)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, `(m.id = ANY(@related) OR `+hasWords+`)`)
	}
	order := ` ORDER BY ` + qualitySQL() + ` + 0.15 * (m.likes - m.dislikes) / (2 + abs(m.likes - m.dislikes)) DESC, m.position DESC`
	// The inner query chooses, so that evidence is gathered only for the few rows that are returned.
	chosen := `m.id IN (SELECT m.id FROM memories m WHERE ` + strings.Join(conditions, " AND ") + order + ` LIMIT @limit)`
	return Select(ctx, q, chosen+order, pgx.QueryExecModeDescribeExec, args)
}
