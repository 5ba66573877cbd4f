package memories

import (
	"reflect"
	"slices"
)

// TakeBack reverses a change that turned before into after. Columns that the change left alone keep their present values,
// and so do those that only move forward, or that mirror other rows.
func (r *Record) TakeBack(before, after *Record) {
	kept := []string{
		"revision", "updated_at", "path", "change", "global_change", "unwritten", "likes", "dislikes", "conflicts_with", "former_conflicts",
	}
	was, became := before.columns(), after.columns()
	for i, c := range r.columns() {
		if !slices.Contains(kept, c.name) && !reflect.DeepEqual(was[i].field, became[i].field) {
			reflect.ValueOf(c.field).Elem().Set(reflect.ValueOf(was[i].field).Elem())
		}
	}
	// A vector that was made after the change is of the text that is now going.
	if before.Title != after.Title || before.Content != after.Content {
		r.Vector, r.VectorModel = before.Vector, before.VectorModel
	}
}
