package retriever

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/offer"
	"github.com/cairn/cairn/services/retriever/internal/recall"
)

const (
	maxNearMisses = 5
	// maxUnserved is how many of the latest memories that await a reviewer are searched to explain a silence.
	maxUnserved = 200
)

// explain says why a request got no more than it did. decisions are those of an unasked offer.
func (s *Service) explain(ctx context.Context, l *lookup, cues []schema.Cue, decisions []offer.Decision) *schema.Explanation {
	if !l.request.Unasked {
		decisions = l.judgeAsSearch(l.matches())
	}
	decisions = append(decisions, s.keptBack(ctx, l)...)
	// What would have been served says most, so it goes before what is merely near.
	slices.SortStableFunc(decisions, func(a, b offer.Decision) int {
		return cmp.Or(cmp.Compare(tooWeak(a), tooWeak(b)), cmp.Compare(b.Strength(), a.Strength()))
	})

	var nearest []schema.NearMiss
	for _, d := range decisions {
		isListed := slices.ContainsFunc(nearest, func(n schema.NearMiss) bool { return n.MemoryID == d.Memory.ID })
		if isListed || hasCue(cues, d.Memory.ID) || d.Kind == offer.Dispute || len(nearest) == maxNearMisses {
			continue
		}
		silence := cmp.Or(d.Silence, schema.SilenceLimit) // It passed, and there was no room for it.
		nearest = append(nearest, schema.NearMiss{
			MemoryID: d.Memory.ID, Title: d.Memory.Title, Score: recall.Round(d.Strength()), Bar: recall.Round(d.Bar),
			Silence: silence, Detail: describeSilence(silence),
		})
	}
	switch {
	case len(cues) > 0:
		return explainSilence("", nearest)
	case len(nearest) > 0:
		return explainSilence(nearest[0].Silence, nearest)
	case len(l.query.Texts) == 0 && strings.TrimSpace(l.request.Query) != "":
		return explainSilence(schema.SilenceSmallTalk, nil)
	}
	return explainSilence(schema.SilenceNoMatch, nil)
}

func tooWeak(d offer.Decision) int {
	if d.Silence == schema.SilenceBelowBar {
		return 1
	}
	return 0
}

// judgeAsSearch says what a search that someone asked for makes of each match. There, any trigger is enough.
func (l *lookup) judgeAsSearch(matches []offer.Match) []offer.Decision {
	decisions := make([]offer.Decision, len(matches))
	for i, m := range matches {
		d := offer.Decision{Match: m, Bar: m.SearchBar}
		switch {
		case m.Similarity < m.SearchBar:
			d.Silence = schema.SilenceBelowBar
		case l.options.Shown[m.Memory.ID] || len(m.Copies) > 0:
			d.Silence = schema.SilenceRepeated
		}
		decisions[i] = d
	}
	return decisions
}

// keptBack searches again among the memories that are for other requests or await a reviewer, and returns those that fit.
func (s *Service) keptBack(ctx context.Context, l *lookup) (fitting []offer.Decision) {
	options := l.options
	options.Explaining = true
	unserved := s.indexUnserved(ctx, l)
	var matches []offer.Match
	l.fresh.read(func(indexes []*recall.ProjectIndex) {
		matches = recall.Matches(append(indexes, unserved), l.query, options)
	})

	decisions := l.judgeAsSearch(matches)
	if l.request.Unasked {
		decisions = offer.Decide(matches, offer.Session{}, offer.TrackRecords{}, len(matches))
	}
	for _, d := range decisions {
		reason := d.Excluded
		switch d.Memory.Status {
		case schema.StatusWithheld:
			reason = schema.SilenceWithheld
		case schema.StatusStale:
			reason = schema.SilenceStale
		case schema.StatusProposed:
			reason = schema.SilenceProposed
		}
		if reason != "" && d.Silence != schema.SilenceBelowBar {
			d.Silence = reason
			fitting = append(fitting, d)
		}
	}
	return fitting
}

// indexUnserved makes an index, for one request, of the memories that await a reviewer. Without Postgres it is empty.
func (s *Service) indexUnserved(ctx context.Context, l *lookup) *recall.ProjectIndex {
	unserved := &recall.ProjectIndex{}
	if l.fresh.offline {
		return unserved
	}
	records, err := memories.Unserved(ctx, s.env.DB, l.session.Project, l.session.UserID, maxUnserved)
	for _, r := range records {
		if r.VectorModel != s.env.Model.Model() {
			r.Vector = nil
		}
		err = cmp.Or(err, unserved.Put(r))
	}
	if err != nil {
		s.env.Logger.Warn("a silence is explained without the withheld memories", "project", l.session.Project, "error", err)
	}
	return unserved
}

func explainSilence(silence schema.Silence, nearest []schema.NearMiss) *schema.Explanation {
	return &schema.Explanation{Silence: silence, Detail: describeSilence(silence), Nearest: append([]schema.NearMiss{}, nearest...)}
}

func describeSilence(silence schema.Silence) string {
	return map[schema.Silence]string{
		schema.SilenceOff:       "Retrieval is switched off for this project (retrieval_enabled).",
		schema.SilenceSmallTalk: "The prompt is small talk, or holds nothing that a person typed, so it was not searched.",
		schema.SilenceNoMatch:   "No memory has a trigger for this, and there is none to compare it with.",
		schema.SilenceBelowBar:  "The match is below the bar.",
		schema.SilenceAgentType: "The memory is for another agent type.",
		schema.SilenceFiltered:  "The request's type, category or tags leave the memory out.",
		schema.SilenceRuleFile:  "The agent already reads the rule file that the memory came from.",
		schema.SilenceWithheld:  "The memory is withheld until a reviewer decides.",
		schema.SilenceStale:     "The memory is stale: the code that it names is gone.",
		schema.SilenceProposed:  "The memory is proposed, and awaits a reviewer's approval.",
		schema.SilenceTentative: "The memory is tentative, so only its own error calls it up unasked.",
		schema.SilenceRepeated:  "The session has already been told this, or something that says the same.",
		schema.SilenceCommon:    "The trigger fires in most of this person's sessions, so it counts for little.",
		schema.SilenceNoisy:     "Verdicts or votes have found the memory beside the point, which raised its bar.",
		schema.SilenceBudget:    "The session has used its budget for cues.",
		schema.SilenceLimit:     "Better matches filled the limit or max_tokens.",
	}[silence]
}
