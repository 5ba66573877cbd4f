// Package agenttype knows the types of agent: those built in, and a team's own.
package agenttype

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	maxDescriptionBytes = 1000
	maxOwnTypes         = 1000
	lookupTimeout       = time.Second
)

func builtIn() []schema.AgentType {
	types := []schema.AgentType{
		{Name: "architect", Description: "Plans a system's structure and weighs designs"},
		{Name: "builder", Description: "Writes features"},
		{Name: "reviewer", Description: "Reads changes for faults and for the team's conventions"},
		{Name: "tester", Description: "Writes and runs tests"},
		{Name: "optimizer", Description: "Makes code faster or leaner"},
		{Name: "security", Description: "Looks for vulnerabilities and closes them"},
		{Name: "database", Description: "Works on schemas, migrations and queries"},
		{Name: "api-designer", Description: "Shapes interfaces and their contracts"},
		{Name: "integration", Description: "Connects outside services"},
		{Name: "analyzer", Description: "Explores code and explains it"},
		{Name: "cleanup", Description: "Removes dead code and tidies the rest"},
		{Name: "pre-commit-diagnostic", Description: "Finds why a pre-commit check fails"},
		{Name: "ci-diagnostic", Description: "Finds why a CI run fails"},
		{Name: "fix-agent", Description: "Repairs faults that have been diagnosed"},
	}
	for i := range types {
		types[i].BuiltIn = true
	}
	return types
}

func isBuiltIn(name string) bool {
	return slices.ContainsFunc(builtIn(), func(t schema.AgentType) bool { return t.Name == name })
}

// List returns the built-in types, and then the team's own by name.
func List(ctx context.Context, q db.Querier) ([]schema.AgentType, error) {
	rows, _ := q.Query(ctx, `SELECT name, description, false FROM agent_types ORDER BY name`)
	own, err := pgx.CollectRows(rows, pgx.RowToStructByPos[schema.AgentType])
	if err != nil {
		return nil, fmt.Errorf("list agent types: %w", err)
	}
	return append(builtIn(), own...), nil
}

// Check refuses a name that is no type, and suggests the nearest. The empty name means no type.
// While Postgres is down every name passes, so that a team's own agents are still answered.
func Check(ctx context.Context, q db.Querier, name string) error {
	if name == "" || isBuiltIn(name) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	known, err := List(ctx, q)
	if err != nil {
		return nil
	}
	names := make([]string, len(known))
	for i, t := range known {
		names[i] = t.Name
	}
	if err := suggest.OneOf("agent_type", name, names...); err != nil {
		return apierr.Invalid("%v. An administrator adds one with `cairn agent-type add`", err)
	}
	return nil
}

// Put adds one of the team's own types, or changes its description.
func Put(ctx context.Context, q db.Querier, name, description string) (schema.AgentType, error) {
	added := schema.AgentType{Name: name, Description: strings.Join(strings.Fields(description), " ")}
	switch {
	case schema.ValidateProject(name) != nil:
		return added, apierr.Invalid("agent type %.80q is not a slug: use up to 64 lower-case letters, digits, - and _", name)
	case isBuiltIn(name):
		return added, apierr.Conflict("agent type %s is built in", name)
	case len(description) > maxDescriptionBytes:
		return added, apierr.TooLarge("description is %d bytes, and the limit is %d", len(description), maxDescriptionBytes)
	}
	saved, err := q.Exec(ctx, `INSERT INTO agent_types (name, description) SELECT $1::text, $2
		WHERE (SELECT count(*) FROM agent_types WHERE name <> $1) < $3
		ON CONFLICT (name) DO UPDATE SET description = excluded.description`, name, added.Description, maxOwnTypes)
	if err == nil && saved.RowsAffected() == 0 {
		err = apierr.Conflict("there are already %d agent types, which is the limit", maxOwnTypes)
	}
	return added, err
}

// Remove deletes one of the team's own types, unless that would leave memories that nobody can ask for.
func Remove(ctx context.Context, q db.Querier, name string) error {
	if isBuiltIn(name) {
		return apierr.Conflict("agent type %s is built in", name)
	}
	var inUse bool
	if err := q.QueryRow(ctx, `SELECT EXISTS (SELECT FROM memories WHERE agent_type = $1 AND status = 'active')`, name).Scan(&inUse); err != nil {
		return fmt.Errorf("look for memories of agent type %s: %w", name, err)
	}
	if inUse {
		return apierr.Conflict("agent type %s still has active memories: delete them, or give them another type", name)
	}
	removed, err := q.Exec(ctx, `DELETE FROM agent_types WHERE name = $1`, name)
	if err == nil && removed.RowsAffected() == 0 {
		return apierr.NotFound("no agent type %.80q", name)
	}
	return err
}
