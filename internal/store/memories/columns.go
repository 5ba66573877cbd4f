package memories

import (
	"strings"
	"sync"
)

// column pairs a column of the table with the field that holds it.
type column struct {
	name  string
	field any
}

// columns is the one list of what the committer writes. The id comes first.
func (r *Record) columns() []column {
	return []column{
		{"id", &r.ID},
		{"project", &r.Project},
		{"path", &r.Path},
		{"revision", &r.Revision},
		{"created_at", &r.CreatedAt},
		{"updated_at", &r.UpdatedAt},
		{"type", &r.Type},
		{"category", &r.Category},
		{"title", &r.Title},
		{"content", &r.Content},
		{"code_example", &r.CodeExample},
		{"affected_files", &r.AffectedFiles},
		{"tags", &r.Tags},
		{"facets", &r.Facets},
		{"memory_type", &r.MemoryType},
		{"metadata", (*[]byte)(&r.Metadata)},
		{"triggers", &r.Triggers},
		{"confidence", &r.Confidence},
		{"human_verified", &r.HumanVerified},
		{"source", &r.Source},
		{"basis", &r.Basis},
		{"status", &r.Status},
		{"status_reason", &r.StatusReason},
		{"superseded_by", &r.SupersededBy},
		{"conflicts_with", &r.ConflictsWith},
		{"former_conflicts", &r.FormerConflicts},
		{"agent_type", &r.AgentType},
		{"scope", &r.Scope},
		{"contributed_by", &r.ContributedBy},
		{"author", &r.Author},
		{"validation_count", &r.ValidationCount},
		{"validation_mean", &r.ValidationMean},
		{"last_validated", &r.LastValidated},
		{"application_count", &r.ApplicationCount},
		{"success_count", &r.SuccessCount},
		{"use_score", &r.UseScore},
		{"likes", &r.Likes},
		{"dislikes", &r.Dislikes},
		{"sightings", &r.Sightings},
		{"lesson_time", &r.LessonTime},
		{"confirmed_at", &r.ConfirmedAt},
		{"corrects", &r.Corrects},
		{"merge_key", &r.MergeKey},
		{"text_hash", &r.TextHash},
		{"vector", &r.Vector},
		{"vector_model", &r.VectorModel},
		{"change", &r.Change},
		{"global_change", &r.GlobalChange},
		{"unwritten", &r.Unwritten},
		{"applies_when", &r.AppliesWhen},
		{"always", &r.Always},
		{"tentative", &r.Tentative},
		{"guard", &r.Guard},
		{"reflection_id", &r.ReflectionID},
		{"rule_files", &r.RuleFiles},
		{"status_quote", &r.StatusQuote},
		{"kept_despite", &r.KeptDespite},
		{"context_bytes", &r.ContextBytes},
		{"lapsed", &r.Lapsed},
		{"unapproved", &r.Unapproved},
	}
}

// Columns names the columns for a statement, in the order of Record.Fields.
func Columns() string { return columnNames() }

var columnNames = sync.OnceValue(func() string {
	var names []string
	for _, c := range new(Record).columns() {
		names = append(names, c.name)
	}
	return strings.Join(names, ", ")
})

// Fields points at r's fields in the order of Columns.
func (r *Record) Fields() []any {
	columns := r.columns()
	fields := make([]any, len(columns))
	for i, c := range columns {
		fields[i] = c.field
	}
	return fields
}
