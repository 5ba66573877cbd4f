package offer

import (
	"slices"

	"github.com/cairn/cairn/pkg/schema"
)

// The strength that a memory with no track record needs, by who vouches for it.
const (
	usualBar    = 0.58
	statedBar   = 0.50
	verifiedBar = 0.42
)

const (
	// A likeness is seldom on point if another memory's is better, or if it is to a long prompt or a program's output.
	runnerUpPenalty   = 0.3
	longPromptPenalty = 0.17
	outputPenalty     = 0.12
	// commonPenalty is for a trigger that fires in most sessions, and so says little about this one.
	commonPenalty = 0.35
	// doubtful is the confidence below which it no longer counts that a person stated the lesson.
	doubtful = 0.5
)

// SessionTokens is how much a session is told in cues between two briefings. The cue that passes it is the last.
const SessionTokens = 550

// Session is what a session has been told.
type Session struct {
	// Briefed holds the ids in its latest briefing, and Cued those of its cues since then.
	Briefed, Cued map[string]bool
	// Guarded holds the ids of the guards that have stopped one of its commands, ever.
	Guarded map[string]bool
	// Spent is the tokens of its unasked cues since its latest briefing.
	Spent int
}

// Decision says whether a match is offered.
type Decision struct {
	Match
	Bar float32
	// Silence is why it is not offered, or is empty.
	Silence schema.Silence
}

// Decide judges matches, which are in order of strength, and offers up to limit of them. It gives a decision for each.
func Decide(matches []Match, session Session, records TrackRecords, limit int) []Decision {
	decisions := make([]Decision, len(matches))
	offered := map[string]bool{}
	for i, m := range matches {
		d := judge(m, session, records)
		isOffered := func(id string) bool { return offered[id] }
		switch {
		case d.Silence != "":
		case m.Kind == Dispute && !offered[m.Opposes]:
			d.Silence = schema.SilenceBelowBar
		case offered[m.Memory.ID] || slices.ContainsFunc(m.Copies, isOffered):
			d.Silence = schema.SilenceRepeated
		case len(offered) >= limit:
			d.Silence = schema.SilenceLimit
		default:
			offered[m.Memory.ID] = true
		}
		decisions[i] = d
	}
	return decisions
}

// judge decides on a match by itself.
func judge(m Match, session Session, records TrackRecords) Decision {
	plainBar := barFor(&m)
	d := Decision{Match: m, Bar: plainBar + records.shift(m.Memory.ID, m.Cause)}
	isCommon := records.isCommon(m.Memory.ID, m.Cause)
	if isCommon {
		d.Bar += commonPenalty
	}
	isCued := func(id string) bool { return session.Cued[id] }
	isFailure := m.Kind == Error && !m.Loose
	switch strength := m.Strength(); {
	case m.Kind != Dispute && strength < min(plainBar, d.Bar):
		d.Silence = schema.SilenceBelowBar
	case m.Excluded != "":
		d.Silence = m.Excluded
	case m.Memory.Tentative && !isFailure:
		d.Silence = schema.SilenceTentative
	case isCued(m.Memory.ID) || slices.ContainsFunc(m.Copies, isCued):
		d.Silence = schema.SilenceRepeated
	case session.Briefed[m.Memory.ID] && !bearsRepeating(&m):
		d.Silence = schema.SilenceRepeated
	case m.Kind == Dispute:
	case strength < d.Bar && isCommon:
		d.Silence = schema.SilenceCommon
	case strength < d.Bar:
		d.Silence = schema.SilenceNoisy
	case session.Spent >= SessionTokens && !isFailure:
		d.Silence = schema.SilenceBudget
	}
	return d
}

// barFor returns the strength that a match needs before its track record is counted.
func barFor(m *Match) float32 {
	bar := float32(usualBar)
	switch {
	case m.Memory.HumanVerified:
		bar = verifiedBar
	case m.Memory.Basis == schema.BasisStated && m.Memory.Confidence >= doubtful:
		bar = statedBar
	}
	if m.Kind == Output {
		bar += outputPenalty
	}
	if m.Kind == Prompt && m.Loose && !isPersonsOwn(m) {
		bar += longPromptPenalty
	}
	if m.RunnerUp && !isPersonsOwn(m) {
		bar += runnerUpPenalty
	}
	return max(bar, m.SearchBar)
}

// isPersonsOwn is true of a lesson that a person chose to give Cairn, one at a time. A rule file gives hundreds,
// and reflection draws dozens from what people say in passing.
func isPersonsOwn(m *Match) bool {
	return m.Memory.HumanVerified || m.Memory.Basis == schema.BasisStated && m.Memory.Source != schema.SourceImport && !m.Reflected
}

// bearsRepeating reports whether a match is worth a cue although its lesson was in the briefing, which may be long ago.
func bearsRepeating(m *Match) bool {
	return m.Kind == Error || m.Kind == Command || m.Kind == Edit || m.Kind == Dispute || isPersonsOwn(m)
}

// Guards returns the matches that stop a command which is about to run. Nothing but a reviewer's word counts here.
func Guards(matches []Match, session Session) (guards []Match) {
	for _, m := range matches {
		if m.CommandRuns && m.Memory.Guard && m.Memory.HumanVerified && !session.Guarded[m.Memory.ID] {
			guards = append(guards, m)
		}
	}
	return guards
}
