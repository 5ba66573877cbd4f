// Package suggest turns a misspelt name into an error that offers the nearest right one.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const longestCompared = 100

// Nearest returns the choice closest to name, and the number of edits between them.
func Nearest[S ~string](name S, choices []S) (nearest S, edits int) {
	typed := strings.ToLower(string(name[:min(len(name), longestCompared)]))
	edits = -1
	for _, choice := range choices {
		if d := levenshtein.ComputeDistance(typed, strings.ToLower(string(choice))); edits < 0 || d < edits {
			nearest, edits = choice, d
		}
	}
	return nearest, edits
}

// OneOf returns nil if value is among choices, and otherwise an error that names the field, the nearest choice and the rest.
func OneOf[S ~string](field string, value S, choices ...S) error {
	if slices.Contains(choices, value) {
		return nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	all := strings.Join(names, ", ")
	if value == "" {
		return fmt.Errorf("%s is required: one of %s", field, all)
	}
	if nearest, edits := Nearest(value, choices); edits >= 0 && edits <= max(len(nearest), len(value))/2 {
		return fmt.Errorf("unknown %s %.80q: did you mean %q? The choices are %s", field, value, nearest, all)
	}
	return fmt.Errorf("unknown %s %.80q: the choices are %s", field, value, all)
}
