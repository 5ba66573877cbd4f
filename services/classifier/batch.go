package classifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/services/classifier/internal/echo"
	"github.com/cairn/cairn/services/classifier/internal/extract"
	"github.com/cairn/cairn/services/classifier/internal/sighting"
	"github.com/cairn/cairn/services/classifier/internal/toolsteps"
	"github.com/cairn/cairn/services/classifier/internal/turnlog"
)

// turn is one response on its way through the classifier.
type turn struct {
	turnlog.Turn
	past  turnlog.Past
	shown echo.Shown

	attempts  []toolsteps.Attempt
	sightings []sighting.Sighting
	learnt    lesson.Classified
	skipped   extract.Reason
}

// groupID ties a turn's progress events together.
func (t *turn) groupID() string { return cmp.Or(t.RunID, t.Origin.ID) }

// hasNews reports whether the turn has anything for the committer.
func (t *turn) hasNews() bool { return len(t.learnt.Candidates) > 0 || len(t.learnt.Retractions) > 0 }

// taughtSomething leaves out a lone objection, which mostly comes to nothing.
func (t *turn) taughtSomething() bool {
	return len(t.learnt.Retractions) > 0 || slices.ContainsFunc(t.learnt.Candidates, func(c lesson.Candidate) bool { return !c.OnlyIfItBears })
}

func (t *turn) lacksVector() bool { return t.Vector == nil && t.HasWords() }

func (s *Service) handle(ctx context.Context, batch []*bus.Message) (bus.Save, error) {
	var turns, disabled []*turn
	for _, message := range batch {
		var data events.ResponsePersisted
		if err := message.Data(&data); err != nil {
			return nil, err
		}
		t := &turn{Turn: turnlog.Turn{Origin: message.Origin, ResponsePersisted: data}}
		s.announceStart(t)
		if s.env.Settings.For(message.Project).Enabled {
			turns = append(turns, t)
		} else {
			t.skipped = extract.Disabled
			disabled = append(disabled, t)
		}
	}
	slices.SortStableFunc(turns, func(a, b *turn) int { return a.Origin.Time.Compare(b.Origin.Time) })

	if err := s.loadContext(ctx, turns); err != nil {
		return nil, err
	}
	if err := s.classifyAll(ctx, turns); err != nil {
		return nil, err
	}
	retract(turns)

	return func(ctx context.Context, tx *bus.Tx) error {
		saved, err := s.save(ctx, tx, turns)
		tx.AfterCommit(func() {
			for _, t := range slices.Concat(saved, disabled) {
				s.announceOutcome(t)
			}
			if slices.ContainsFunc(saved, (*turn).lacksVector) {
				loop.Signal(s.unembedded)
			}
		})
		return err
	}, nil
}

// loadContext gives each turn what came before it in its session, and the memories that the session was shown.
func (s *Service) loadContext(ctx context.Context, turns []*turn) error {
	pasts, err := turnlog.Pasts(ctx, s.env.DB, rows(turns))
	if err != nil {
		return err
	}
	viewers := make([]echo.Viewer, len(turns))
	for i, t := range turns {
		t.past = pasts[i]
		viewers[i] = echo.NewViewer(t.Origin, t.ResponsePersisted, t.past.Served)
	}
	shown, err := echo.Load(ctx, s.env.DB, viewers)
	for i := range shown {
		turns[i].shown = shown[i]
	}
	return err
}

func (s *Service) classifyAll(ctx context.Context, turns []*turn) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, t := range turns {
		group.Go(func() (err error) {
			// A turn that trips a bug must become a dead letter, or it would stop the server again at each start.
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("classify event %s: panic: %v", t.Origin.ID, cause)
				}
			}()
			if err := s.classify(ctx, t); err != nil {
				return err
			}
			// When nothing else waits, a lesson goes ahead of its turn's vector, which only history search needs.
			if len(turns) == 1 && (t.hasNews() || len(t.sightings) > 0) {
				return nil
			}
			return s.embedTurn(ctx, &t.Turn)
		})
	}
	return group.Wait()
}

// embedTurn leaves the turn without a vector while the model is away. embedStale makes it later.
func (s *Service) embedTurn(ctx context.Context, t *turnlog.Turn) error {
	if !t.HasWords() || !s.env.Model.Ready() {
		return nil
	}
	vector, err := vectors.ForTurn(ctx, s.env.Model, t.Prompt, t.Text)
	if errors.Is(err, embed.ErrUnavailable) {
		return nil
	}
	t.Vector, t.VectorModel = vector, s.env.Model.Model()
	return err
}

// save writes the turns and queues what they taught. It works on copies, because a transaction may be tried again.
func (s *Service) save(ctx context.Context, tx *bus.Tx, classified []*turn) ([]*turn, error) {
	stamps, err := turnlog.Stamp(ctx, tx, rows(classified)) // This also locks the turns' projects.
	if err != nil {
		return nil, err
	}
	turns := make([]*turn, len(classified))
	for i, original := range classified {
		t := new(*original)
		turns[i] = t
		if err := s.learnFromRecurrence(ctx, tx, t); err != nil {
			return nil, err
		}
		t.Outcome = string(t.skipped)
		if t.taughtSomething() {
			t.Outcome = turnlog.Kept
		}
		if !t.hasNews() {
			continue
		}
		t.learnt.Served, t.learnt.UserID, t.learnt.GroupID = t.shown.IDs(), t.UserID, t.groupID()
		t.learnt.Branch, t.learnt.Commit = t.Branch, t.Commit
		t.learnt.Reasoning = cmp.Or(t.learnt.Reasoning, reasoning(t.learnt))
		if err := tx.Emit(bus.Candidates, t.Origin, t.learnt); err != nil {
			return nil, err
		}
	}
	return turns, s.keep(ctx, tx, rows(turns), stamps)
}

func rows(turns []*turn) []*turnlog.Turn {
	all := make([]*turnlog.Turn, len(turns))
	for i, t := range turns {
		all[i] = &t.Turn
	}
	return all
}
