package committer

import (
	"context"
	"fmt"
	"time"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

const (
	// tentativeDays is how long a memory may rest on one session's narration.
	tentativeDays = 30
	lapseInterval = time.Hour
)

// confirm ends a memory's time as tentative, if it is. The cause's detail says what confirmed it.
func confirm(ctx context.Context, change *ledger.Change, r *memories.Record, cause ledger.Cause) error {
	if !r.Tentative {
		return nil
	}
	r.Tentative = false
	cause.Action = memories.Updated
	return change.Save(ctx, r, cause)
}

func (s *Service) lapseJob() loop.Job {
	return loop.Job{Name: "retire tentative memories", Logger: s.env.Logger, Step: loop.Every(lapseInterval, s.lapseUnconfirmed)}
}

// lapseUnconfirmed retires the tentative memories that nothing has confirmed in time.
func (s *Service) lapseUnconfirmed(ctx context.Context) error {
	due, err := memories.TentativeBefore(ctx, s.env.DB, s.env.Now().AddDate(0, 0, -tentativeDays))
	if err != nil {
		return err
	}
	return s.lapse(ctx, due, fmt.Sprintf("nothing confirmed it in %d days", tentativeDays))
}

// lapse retires memories in such a way that a new sighting brings them back.
func (s *Service) lapse(ctx context.Context, due []*memories.Record, reason string) error {
	for _, old := range due {
		err := s.ledger.Update(ctx, old.Project, func(change *ledger.Change) error {
			r, err := change.Get(ctx, old.ID)
			if err != nil || r.Revision != old.Revision { // It has just changed, so the next round decides.
				return err
			}
			r.Lapse(reason)
			return change.SaveSettled(ctx, r, ledger.Cause{Actor: "cairn", Action: memories.Retired, Detail: r.StatusReason})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
