package memories

import (
	"context"
	"strconv"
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
		"quality": s.MinQuality, "validations": s.MinValidations, "self": s.PeersOf, "related": s.Related, "limit": s.Limit, "tags": s.Tags,
	}
	conditions := []string{
		VisibleSQL, `m.status = 'active'`, `m.agent_type IN ('', @agent_type)`, `@category IN ('', m.category)`,
		`m.validation_count >= @validations::bigint`, QualitySQL + ` >= @quality::float8 - 1e-9`,
	}
	if len(s.Tags) > 0 {
		conditions = append(conditions, `array(SELECT lower(unnest(m.tags))) @> array(SELECT lower(unnest(@tags::text[])))`)
	}
	if s.WithoutGlobal {
		conditions = append(conditions, `m.scope <> 'global'`)
	}
	if s.PeersOf != "" {
		conditions = append(conditions, `m.contributed_by <> @self AND (m.agent_type = @agent_type OR starts_with(m.contributed_by, @agent_type || '_'))`)
	}
	if words := strings.Fields(s.Words); len(words) > 0 {
		var holds []string
		for i, word := range words[:min(len(words), maxQueryWords)] {
			name := "word" + strconv.Itoa(i)
			holds, args[name] = append(holds, `concat_ws(' ', m.title, m.content, array_to_string(m.tags, ' ')) ~ @`+name), anyCase(word)
		}
		conditions = append(conditions, `(m.id = ANY(@related) OR `+strings.Join(holds, " AND ")+`)`)
	}
	const order = ` ORDER BY ` + QualitySQL + ` + 0.15 * (m.likes - m.dislikes) / (2 + abs(m.likes - m.dislikes)) DESC, m.position DESC`
	// The inner query chooses, so that evidence is gathered only for the few rows that are returned.
	chosen := `m.id IN (SELECT m.id FROM memories m WHERE ` + strings.Join(conditions, " AND ") + order + ` LIMIT @limit)`
	return Select(ctx, q, chosen+order, pgx.QueryExecModeDescribeExec, args)
}
