package reflector

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/schema"
)

// Limits on an answer.
const (
	maxProposals    = 60
	maxContentBytes = 2000
	maxQuoteChars   = 600
	maxAppliesWhen  = 5
)

// The confidence that a lesson starts at, unless a person stated it.
const (
	confidenceObserved = 0.65
	confidenceClaimed  = 0.6
)

// Offered is a memory that the request named, as it is now.
type Offered struct {
	Offer
	Memory schema.Memory
}

// Checked is what is left of an answer.
type Checked struct {
	Proposals []lesson.Proposal
	Verdicts  []lesson.Verdict
	// Dropped says why each lesson was left out.
	Dropped []string
}

// Check keeps the lessons that the session bears out, and the verdicts on memories that it was shown.
func Check(answer Answer, digest *Digest, offered []Offered) Checked {
	c := checker{digest, offered}
	checked := Checked{Dropped: []string{}}
	for i, raw := range answer.Lessons {
		if i == maxProposals {
			checked.Dropped = append(checked.Dropped, fmt.Sprintf("lessons %d and later: an answer may hold %d", i+1, maxProposals))
			break
		}
		proposal, err := c.proposal(raw)
		if err != nil {
			checked.Dropped = append(checked.Dropped, digest.options.Redact(fmt.Sprintf("lesson %d: %v", i+1, err)))
			continue
		}
		checked.Proposals = append(checked.Proposals, proposal)
	}
	for _, raw := range answer.Verdicts {
		verdict, ok := c.verdict(raw)
		if ok && !slices.ContainsFunc(checked.Verdicts, func(v lesson.Verdict) bool { return v.MemoryID == verdict.MemoryID }) {
			checked.Verdicts = append(checked.Verdicts, verdict)
		}
	}
	return checked
}

type checker struct {
	digest  *Digest
	offered []Offered
}

func (c checker) find(id string) (Offered, bool) {
	at := slices.IndexFunc(c.offered, func(o Offered) bool { return id == o.ID || id == clip.Start(o.ID, shortID) })
	if at < 0 {
		return Offered{}, false
	}
	return c.offered[at], true
}

func (c checker) verdict(raw json.RawMessage) (lesson.Verdict, bool) {
	var given judged
	err := json.Unmarshal(raw, &given)
	memory, _ := c.find(given.ID)
	known := slices.Contains([]lesson.Judgement{lesson.Helped, lesson.Wrong, lesson.Unused, lesson.Irrelevant}, given.Verdict)
	verdict := lesson.Verdict{MemoryID: memory.ID, SessionID: c.digest.Turns[0].SessionID, Judgement: given.Verdict}
	return verdict, err == nil && known && memory.Shown
}

func (c checker) proposal(raw json.RawMessage) (lesson.Proposal, error) {
	var given proposed
	if err := json.Unmarshal(raw, &given); err != nil {
		return lesson.Proposal{}, fmt.Errorf("it does not follow the schema: %w", err)
	}
	target, err := c.target(given)
	if err != nil {
		return lesson.Proposal{}, err
	}
	quoted, err := locate(slices.Concat(c.digest.passages, c.draftPassages(target)), given.Quote)
	if err != nil {
		return lesson.Proposal{}, err
	}

	p := lesson.Proposal{Action: given.Action, Target: target.ID, Unmerged: given.Unmerged}
	about := target.Memory
	if given.Action == lesson.Add || given.Action == lesson.Revise {
		if p.Memory, err = c.memory(given, quoted); err != nil {
			return lesson.Proposal{}, err
		}
		about = p.Memory
	}
	grounds := c.digest.groundsOf(quoted, about.Title+"\n"+about.Content)
	p.Memory.Basis = grounds.basis
	p.Memory.Confidence = map[schema.Basis]float64{
		schema.BasisStated: schema.ConfidenceStated, schema.BasisObserved: confidenceObserved, schema.BasisClaimed: confidenceClaimed,
	}[grounds.basis]
	p.Outside = grounds.outside
	p.WantsAlways = given.Always && !grounds.outside
	p.Time = quoted.turn.Time
	p.Evidence = quoted.turn.Evidence
	p.Evidence.Quote = c.digest.options.Redact(clip.Chars(strings.TrimSpace(given.Quote), maxQuoteChars))

	if given.Action == lesson.Reinforce && target.Shown && !isIndependent(quoted) {
		return lesson.Proposal{}, errors.New("the agent only repeats a memory that it was shown")
	}
	return p, nil
}

// isIndependent is true of what would have happened whether or not the agent had been told a memory.
func isIndependent(quoted passage) bool {
	return quoted.speaker == person || quoted.speaker == failed || quoted.speaker == output
}

func (c checker) target(given proposed) (Offered, error) {
	switch given.Action {
	case lesson.Add:
		return Offered{}, nil
	case lesson.Reinforce, lesson.Revise, lesson.Retire:
	default:
		return Offered{}, fmt.Errorf("its action %.40q is not add, reinforce, revise or retire", given.Action)
	}
	target, found := c.find(given.ID)
	if !found {
		return target, fmt.Errorf("its id %.40q was not in the request", given.ID)
	}
	if target.TitleOnly && given.Action != lesson.Reinforce {
		return target, fmt.Errorf("the request held only the title of %s", given.ID)
	}
	return target, nil
}

// draftPassages lets the model quote a draft, whose words the digest may have cut from a long turn.
func (c checker) draftPassages(target Offered) []passage {
	if !target.Draft || len(target.Memory.Evidence) == 0 {
		return nil
	}
	for _, turn := range c.digest.Turns {
		if turn.Evidence.EventID != target.Memory.Evidence[0].EventID {
			continue
		}
		who := agent
		if target.Memory.Basis == schema.BasisStated {
			who = person
		}
		return []passage{{who, target.Memory.Title, turn}, {who, target.Memory.Content, turn}}
	}
	return nil
}

func (c checker) memory(given proposed, quoted passage) (schema.Memory, error) {
	triggers, err := narrowTriggers(given.Triggers)
	if err != nil {
		return schema.Memory{}, err
	}
	m := schema.Memory{
		Type: given.Type, Category: given.Category, Title: given.Title, Content: given.Content, Triggers: triggers,
		AppliesWhen: given.AppliesWhen[:min(len(given.AppliesWhen), maxAppliesWhen)],
		Source:      schema.SourceAgent, ContributedBy: quoted.turn.AgentID, Facets: maps.Clone(quoted.turn.Facets),
	}
	m.Normalize()
	if m.Content == "" || len(m.Content) > maxContentBytes {
		return m, fmt.Errorf("its content is %d bytes, and must be from 1 to %d", len(m.Content), maxContentBytes)
	}
	for _, text := range []*string{&m.Title, &m.Content} {
		*text = c.digest.options.Redact(*text)
	}
	for _, list := range [][]string{m.AppliesWhen, m.Triggers.Paths, m.Triggers.Commands, m.Triggers.Errors} {
		for i, text := range list {
			list[i] = c.digest.options.Redact(clip.Line(text, maxTriggerBytes))
		}
	}

	// A good lesson is not lost for a label that Cairn can work out itself.
	m.Title = cmp.Or(label.Shorten(m.Title, titleChars), label.Title(m.Content))
	if !slices.Contains(schema.Types(), m.Type) {
		m.Type = label.Type(m.Content, "", schema.TypePattern)
	}
	if given.Category == "" || m.Validate() != nil {
		m.Category = label.Category(m.Content, "")
	}
	if given.Scope == schema.ScopePersonal || quoted.speaker == person && typed.Personal(given.Quote) {
		m.Scope = schema.ScopePersonal
		if quoted.turn.UserID == "" {
			return m, errors.New("it is personal, and the session has no user")
		}
	}
	return m, m.Validate()
}
