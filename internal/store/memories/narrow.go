package memories

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/lib/period"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/pkg/schema"
)

// NarrowSQL is the condition, over the table as m, for the filters that listings and the review queue share:
// unverified, tentative, source and age. It adds its arguments to args.
func NarrowSQL(filter schema.MemoryFilter, now time.Time, args pgx.NamedArgs) (string, error) {
	conditions := []string{"true"}
	if filter.Unverified {
		conditions = append(conditions, `NOT m.human_verified`)
	}
	if filter.Tentative {
		conditions = append(conditions, `m.tentative`)
	}
	if filter.Source != "" {
		conditions = append(conditions, `m.source = @source`)
		args["source"] = filter.Source
	}
	for _, bound := range []struct{ name, age, condition string }{
		{"older_than", filter.OlderThan, `m.created_at <= @older_than`},
		{"newer_than", filter.NewerThan, `m.created_at > @newer_than`},
	} {
		if bound.age == "" {
			continue
		}
		age, err := period.Parse(bound.age)
		if err != nil {
			return "", fmt.Errorf("%s: %w", bound.name, err)
		}
		conditions = append(conditions, bound.condition)
		args[bound.name] = now.Add(-age)
	}
	sources := []schema.Source{schema.SourceAgent, schema.SourceManual, schema.SourceDistiller, schema.SourceImport}
	return strings.Join(conditions, " AND "), suggest.OneOf("source", cmp.Or(filter.Source, schema.SourceAgent), sources...)
}
