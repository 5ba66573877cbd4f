package committer

import (
	"slices"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/glob"
)

// checkNewGlobs refuses a path trigger that is too costly to match. One that is stored already may stay, so that its
// memory can still be edited: retrieval ignores it.
func checkNewGlobs(paths, stored []string) error {
	for _, pattern := range paths {
		if err := glob.Check(pattern); err != nil && !slices.Contains(stored, pattern) {
			return apierr.Invalid("triggers.paths: %v", err)
		}
	}
	return nil
}
