package extract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

const (
	// passageBytes keeps a lesson to a few sentences. One sentence may be longer.
	passageBytes = 600
	// A neighbouring sentence joins a passage if it is at least this likely, as a share of the passage's best sentence.
	joinShare = 0.02
	// A passage needs a sentence this likely, as a share of the turn's best.
	coreShare = 0.35
	// fewestWords is the shortest sentence that can carry a lesson.
	fewestWords = 6
	// fewestTerms is the least that says something.
	fewestTerms = 3
)

// passage is a run of one speaker's sentences that make a lesson.
type passage struct {
	turn   score.Turn
	chosen []int // in order
	core   int   // the sentence that the others support
	// likelihood holds the rating of each sentence of the turn. A passage that a rule found has none.
	likelihood []float64
}

// bestPassages returns up to two passages of allowed sentences, with none in common, the likelier first.
func bestPassages(turn score.Turn, likelihood []float64, allowed func(i int) bool) []passage {
	var order []int
	for i, s := range turn {
		if usable(s) && len(s.Words) >= fewestWords {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(likelihood[b], likelihood[a]) })

	var passages []passage
	free := func(i int) bool {
		return allowed(i) && !slices.ContainsFunc(passages, func(p passage) bool { return slices.Contains(p.chosen, i) })
	}
	for _, core := range order {
		if len(passages) == 2 || likelihood[core] < coreShare*likelihood[order[0]] {
			break
		}
		p := around(turn, core)
		p.likelihood = likelihood
		if p.finished(core) && !slices.ContainsFunc(p.chosen, func(i int) bool { return !free(i) }) {
			p.grow(free)
			passages = append(passages, p)
		}
	}
	return passages
}

// grow takes in the likely sentences on either side. It skips none, because sentences from here and there do not read as one.
func (p *passage) grow(free func(i int) bool) {
	for {
		next, most := -1, joinShare*p.likelihood[p.core]
		for _, i := range []int{p.chosen[0] - 1, p.chosen[len(p.chosen)-1] + 1} {
			if p.mayTake(i, free) && p.likelihood[i] >= most {
				next, most = i, p.likelihood[i]
			}
		}
		if next < 0 {
			return
		}
		p.include(p.withSupport(next)...)
	}
}

func (p passage) mayTake(i int, free func(i int) bool) bool {
	s, sameSpeaker := p.turn.Neighbour(p.core, i)
	leadsAway := s.Line != p.turn[p.core].Line && phrasesIn(s).Has(supposed)
	if !sameSpeaker || leadsAway || s.Signals.Has(score.Hedge|score.Proposal) || !p.finished(i) {
		return false
	}
	needed := p.withSupport(i)
	dangles := i < p.core && isDependent(p.turn[slices.Min(needed)])
	repeats := prose.Overlap(s.Text, p.turn[p.core].Text) == 1
	return !dangles && !repeats && p.fits(needed...) && !slices.ContainsFunc(needed, func(n int) bool { return !free(n) })
}

// finished is false for a sentence such as "The steps are:" that says nothing without what it cannot bring along.
func (p passage) finished(i int) bool {
	s := p.turn[i]
	if !s.Introduces() || slices.Contains(p.withSupport(i), i+1) {
		return true
	}
	return len(s.Words) > fewestWords && label.Complete(strings.TrimRight(s.Text, "*: "))
}

// around returns the least that lets the sentence at core be understood.
func around(turn score.Turn, core int) passage {
	p := passage{turn: turn, chosen: []int{core}, core: core}
	for _, i := range p.withSupport(core) {
		p.include(i)
	}
	return p
}

// include adds the sentences if they all fit, and reports whether they did.
func (p *passage) include(indexes ...int) bool {
	if !p.fits(indexes...) {
		return false
	}
	p.chosen = p.with(indexes)
	return true
}

func (p passage) fits(indexes ...int) bool {
	size := 0
	for _, i := range p.with(indexes) {
		size += len(p.turn[i].Text) - 2*strings.Count(p.turn[i].Text, "**") + 1
	}
	return size <= passageBytes
}

func (p passage) with(indexes []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.chosen, indexes))))
}

// withSupport returns i with what it cannot be read without: the sentence that its "This" points at, the line that
// leads into its list, and the first items of the list that it leads into.
func (p passage) withSupport(i int) []int {
	const listedItems = 3
	needed := []int{i}
	if before, ok := p.antecedent(i); ok {
		needed = append(needed, before)
	}
	if s := p.turn[i]; s.Kind == prose.Item && s.LeadIn != "" {
		lead := slices.IndexFunc(p.turn[:i], func(other score.Sentence) bool { return other.Text == s.LeadIn })
		if lead >= 0 && usable(p.turn[lead]) && !emptyLeadIn(p.turn[lead]) && p.turn[lead].FromPerson == s.FromPerson {
			needed = append(needed, lead)
		}
	}
	for next := i + 1; p.turn[i].Introduces() && next <= i+listedItems; next++ {
		if item, ok := p.turn.Neighbour(i, next); !ok || item.Kind != prose.Item || !usable(item) {
			break
		}
		needed = append(needed, next)
	}
	return needed
}

// antecedent finds the sentence that a dependent one leans on, looking past a code block.
func (p passage) antecedent(i int) (int, bool) {
	if !isDependent(p.turn[i]) {
		return 0, false
	}
	for before := i - 1; before >= i-2; before-- {
		s, ok := p.turn.Neighbour(i, before)
		if !ok || s.Kind != prose.Code {
			return before, ok && usable(s) && (!s.Introduces() || len(s.Words) > fewestWords)
		}
	}
	return 0, false
}

func (p passage) sentences() []score.Sentence {
	sentences := make([]score.Sentence, len(p.chosen))
	for n, i := range p.chosen {
		sentences[n] = p.turn[i]
	}
	return sentences
}

// phrases returns the classes of phrase in the chosen sentences.
func (p passage) phrases() (found class) {
	for _, s := range p.sentences() {
		found |= phrasesIn(s)
	}
	return found
}
