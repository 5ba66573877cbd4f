package ledger

import (
	"maps"
	"slices"

	"github.com/cairn/cairn/internal/store/memories"
)

// redact cleans a memory's text once more before it is stored and its file is named. What came in was redacted, but
// a stage that strips, joins or rewords it can bring a secret together.
func (c *Change) redact(r *memories.Record) {
	redactor := c.ledger.env.Redactors.For(c.Project)
	title, content := r.Title, r.Content
	for _, text := range []*string{&r.Title, &r.Content, &r.CodeExample, &r.StatusReason, &r.StatusQuote} {
		*text = redactor.Text(*text)
	}
	for _, list := range []*[]string{
		&r.AffectedFiles, &r.Tags, &r.AppliesWhen, &r.Triggers.Paths, &r.Triggers.Commands, &r.Triggers.Errors,
	} {
		*list = slices.Clone(*list) // a copy of the record may share it
		for i, item := range *list {
			(*list)[i] = redactor.Text(item)
		}
	}
	r.Facets = maps.Clone(r.Facets)
	for name, value := range r.Facets {
		r.Facets[name] = redactor.Text(value)
	}
	if metadata, _, err := redactor.JSON(r.Metadata); err == nil { // if not, it is absent or about to be refused
		r.Metadata = metadata
	}
	if r.Title != title || r.Content != content {
		r.Vector, r.VectorModel = nil, ""
	}
}
