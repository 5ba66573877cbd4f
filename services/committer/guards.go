package committer

import (
	"slices"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// checkGuard keeps guards in reviewers' hands, after an edit that changed before into r.
// A guard stops other people's commands, so it ends when anyone else changes what it says, stops or reaches.
func checkGuard(caller auth.Caller, before *schema.Memory, r *memories.Record) error {
	if !mayCurate(caller, r) {
		if r.Guard != before.Guard {
			return apierr.Forbidden("making or lifting a guard needs the reviewer role")
		}
		saysTheSame := r.Title == before.Title && r.Content == before.Content && r.CodeExample == before.CodeExample
		stopsTheSame := slices.Equal(r.Triggers.Commands, before.Triggers.Commands)
		reachesTheSame := r.AgentType == before.AgentType && r.Scope == before.Scope
		r.Guard = r.Guard && saysTheSame && stopsTheSame && reachesTheSame
		return nil
	}
	switch {
	case !r.Guard || before.Guard:
		return nil
	case !r.HumanVerified:
		return apierr.Conflict("memory %s must be verified before it can be a guard", r.ID)
	case len(r.Triggers.Commands) == 0:
		return apierr.Invalid("memory %s has no command trigger, so as a guard it would stop nothing", r.ID)
	}
	return nil
}
