package retriever

import (
	"context"
	"slices"

	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/offer"
	"github.com/cairn/cairn/services/retriever/internal/recall"
	"github.com/cairn/cairn/services/retriever/internal/render"
	"github.com/cairn/cairn/services/retriever/internal/served"
)

// offerUnasked fills r with the guards that stop a command or, failing that, the cues that are worth offering.
// It records them, and returns the decision on every match.
func (s *Service) offerUnasked(ctx context.Context, l *lookup, r *retrieval) []offer.Decision {
	matches := l.matches()
	if len(matches) == 0 {
		return nil
	}
	if s.guard(ctx, l, r, matches) {
		return nil
	}
	var ids []string
	for i := range matches {
		if id := matches[i].Memory.ID; !l.fresh.told.Cued[id] {
			ids = append(ids, id)
		}
	}
	decisions := offer.Decide(matches, l.fresh.told.Session, s.trackRecords(ctx, l.fresh, l.session, ids), l.options.Limit)
	var chosen []schema.Cue
	for _, d := range decisions {
		if d.Silence == "" {
			chosen = append(chosen, l.cueFor(d))
		}
	}
	r.cues, r.text = render.Cues(chosen, s.env.Settings.For(l.session.Project).RetrievalCueCharLimit, l.request.MaxTokens)
	s.recordCues(ctx, l, r)
	s.recordMatches(ctx, l, decisions, r.cues)
	return decisions
}

// guard reports whether a guard stops the command. One that cannot be recorded does not, or it could stop it for ever.
func (s *Service) guard(ctx context.Context, l *lookup, r *retrieval, matches []offer.Match) bool {
	if !l.request.BeforeCommand || l.session.ID == "" {
		return false
	}
	var guards []schema.Cue
	var decisions []offer.Decision
	for _, m := range offer.Guards(matches, l.fresh.told.Session) {
		decisions = append(decisions, offer.Decision{Match: m})
		guards = append(guards, l.cueFor(offer.Decision{Match: m}))
	}
	refusal := *r
	refusal.Kind = served.Guard
	refusal.cues, refusal.text = render.Guards(guards, s.env.Settings.For(l.session.Project).RetrievalCueCharLimit, l.request.MaxTokens)
	if !s.recordCues(ctx, l, &refusal) {
		return false
	}
	*r = refusal
	s.recordMatches(ctx, l, decisions, r.cues)
	return true
}

func (l *lookup) cueFor(d offer.Decision) schema.Cue {
	cue := schema.Cue{Memory: d.Memory, Score: recall.Round(d.Strength())}
	if l.request.Explain {
		cue.Explain = map[string]float64{string(d.Kind): cue.Score}
	}
	return cue
}

// trackRecords returns how some memories have fared. Without Postgres it knows nothing, and they are judged as new.
func (s *Service) trackRecords(ctx context.Context, fresh *view, session served.Session, ids []string) offer.TrackRecords {
	if fresh.offline || len(ids) == 0 {
		return offer.TrackRecords{}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	records, err := served.ReadTrackRecords(ctx, s.env.DB, session, ids, s.env.Now())
	if err != nil {
		s.env.Logger.Warn("memories are offered without their track records", "project", session.Project, "error", err)
	}
	return records
}

// recordMatches notes what was offered, for verdicts to be traced to, and each trigger that meant it, to tell the common ones.
func (s *Service) recordMatches(ctx context.Context, l *lookup, decisions []offer.Decision, told []schema.Cue) {
	var matches []served.Match
	for _, d := range decisions {
		id := d.Memory.ID
		offered := d.Silence == "" && hasCue(told, id)
		counts := d.Trigger != "" && !d.Loose && d.Silence != schema.SilenceBelowBar
		if !offered && !counts {
			continue
		}
		briefed, cued := l.fresh.told.Briefed[id], l.fresh.told.Cued[id]
		matches = append(matches, served.Match{
			MemoryID: id, Cause: d.Cause, Offered: offered, Known: briefed || cued, InTime: briefed || cued && !d.CommandRuns,
		})
	}
	if len(matches) == 0 || l.session.ID == "" || l.fresh.offline {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := served.RecordMatches(ctx, s.env.DB, l.session, matches, s.env.Now()); err != nil {
		s.env.Logger.Warn("a match was not recorded", "project", l.session.Project, "error", err)
	}
}

func hasCue(cues []schema.Cue, id string) bool {
	return slices.ContainsFunc(cues, func(cue schema.Cue) bool { return cue.ID == id })
}
