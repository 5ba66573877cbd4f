package classifier

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// promptPreview is how many bytes of a prompt the activity feed gets.
const promptPreview = 200

func (t *turn) progress() events.Progress {
	return events.Progress{EventGroupID: t.groupID(), UserID: t.UserID, SessionID: t.SessionID}
}

func (s *Service) announceStart(t *turn) {
	progress := t.progress()
	progress.Query = clip.Start(t.Prompt, promptPreview)
	progress.TextLength = utf8.RuneCountInString(t.Text)
	progress.RepoName = cmp.Or(s.env.Settings.For(t.Origin.Project).RepoName, t.Origin.Project)
	s.env.Bus.Progress(t.Origin.Project, events.TypeStorageStarted, progress)
}

// announceOutcome logs what became of a turn. The committer finishes the progress of one that has news for it.
func (s *Service) announceOutcome(t *turn) {
	if t.taughtSomething() {
		s.env.Bus.Metrics.Turns.WithLabelValues("kept").Inc()
		s.env.Logger.Info("turn kept", "event", t.Origin, "candidates", len(t.learnt.Candidates), "retractions", len(t.learnt.Retractions))
		return
	}
	s.env.Bus.Metrics.Turns.WithLabelValues(string(t.skipped)).Inc()
	s.env.Logger.Info("turn skipped", "event", t.Origin, "reason", string(t.skipped))
	if t.hasNews() {
		return
	}
	progress := t.progress()
	progress.Reasoning, progress.Summary = cmp.Or(t.learnt.Reasoning, "Skipped: "+t.skipped.Explain()+"."), "Nothing to remember"
	s.env.Bus.Progress(t.Origin.Project, events.TypeStorageFinished, progress)
}

func (s *Service) announceFailure(message *bus.Message, reason error) {
	t := &turn{}
	t.Origin = message.Origin
	_ = message.Data(&t.ResponsePersisted) // data that cannot be read leaves the event's id as the group
	progress := t.progress()
	progress.Error = reason.Error()
	s.env.Bus.Progress(message.Project, events.TypeStorageFailed, progress)
}

// reasoning says why a turn was kept.
func reasoning(learnt lesson.Classified) string {
	var reasons []string
	for _, candidate := range learnt.Candidates {
		switch memory := candidate.Memory; {
		case memory.Status == schema.StatusWithheld:
			reasons = append(reasons, "Withheld for review: "+memory.StatusReason+".")
		case candidate.OnlyIfItBears:
			reasons = append(reasons, "It objects to something, which may be a stored memory.")
		case candidate.ComparesMeaning && !memory.Tentative:
			reasons = append(reasons, "More than one session has shown it.")
		case memory.Basis == schema.BasisStated:
			reasons = append(reasons, "A person stated or accepted it.")
		case memory.Basis == schema.BasisObserved:
			reasons = append(reasons, "The same command failed in more than one session, and its fix is known.")
		default:
			reasons = append(reasons, "The response explains something that is likely to outlast the task.")
		}
	}
	if len(learnt.Retractions) > 0 {
		reasons = append(reasons, "The agent took back an earlier claim.")
	}
	slices.Sort(reasons)
	return strings.Join(slices.Compact(reasons), " ")
}
