package extract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

const (
	// passageBytes keeps a lesson to a few sentences. One sentence may be longer.
	passageBytes = 600
	// A sentence joins a passage if it is at least this likely, as a share of the passage's best sentence.
	joinShare = 0.12
	// Each sentence of distance from the best one discounts another by this factor, which keeps a passage on one subject.
	distanceDiscount = 0.95
	// A guess or a suggestion is worth this much of a plain statement.
	guessDiscount = 0.5
	// A second passage needs a sentence this likely, as a share of the turn's best.
	secondShare = 0.35
	// fewestWords is the shortest sentence that can carry a lesson.
	fewestWords = 6
	// fewestTerms is the least that a supporting sentence must add.
	fewestTerms = 3
	// linkingTerms is how many terms tie a sentence from elsewhere in the text to a passage.
	linkingTerms = 2
)

// passage is the sentences of one speaker that make a lesson.
type passage struct {
	turn   score.Turn
	chosen []int // in order
	core   int   // the sentence that the others support
	// likelihood holds the rating of each sentence of the turn. A passage that a rule found has none.
	likelihood []float64
}

// bestPassages returns up to two passages with no sentence in common, the likelier first.
func bestPassages(turn score.Turn, likelihood []float64) []passage {
	var free []int
	for i, s := range turn {
		if usable(s) {
			free = append(free, i)
		}
	}
	slices.SortStableFunc(free, func(a, b int) int { return cmp.Compare(likelihood[b], likelihood[a]) })

	var passages []passage
	for len(passages) < 2 {
		at := slices.IndexFunc(free, func(i int) bool { return len(turn[i].Words) >= fewestWords && passage{turn: turn}.finished(i) })
		if at < 0 || len(passages) > 0 && likelihood[free[at]] < secondShare*likelihood[passages[0].core] {
			break
		}
		found := grow(turn, free[at], free, likelihood)
		passages = append(passages, found)
		free = slices.DeleteFunc(free, func(i int) bool { return slices.Contains(found.chosen, i) })
	}
	return passages
}

// grow builds a passage around its core from the likeliest of the free sentences.
func grow(turn score.Turn, core int, free []int, likelihood []float64) passage {
	worth := func(i int) float64 {
		value := likelihood[i]
		if turn[i].Signals.Has("hedge", "proposal") {
			value *= guessDiscount
		}
		for range max(i-core, core-i) {
			value *= distanceDiscount
		}
		return value
	}
	others := slices.Clone(free)
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(worth(b), worth(a)) })

	p := around(turn, core)
	p.likelihood = likelihood
	for _, i := range others {
		if worth(i) < joinShare*likelihood[core] {
			break
		}
		if !p.fits(i) {
			continue
		}
		if turn[i].FromPerson == turn[core].FromPerson && p.finished(i) && p.belongs(i) {
			p.include(p.withSupport(i)...)
		}
	}
	return p
}

// belongs reports whether the sentence at i is on the passage's subject, by its place or its terms, and adds to it.
func (p passage) belongs(i int) bool {
	fresh := prose.Terms(p.turn[i].Text)
	all, beside := len(fresh), false
	for _, held := range p.chosen {
		beside = beside || p.turn[held].Line == p.turn[i].Line || held == i-1 || held == i+1
		for term := range prose.Terms(p.turn[held].Text) {
			delete(fresh, term)
		}
	}
	return len(fresh) >= fewestTerms && (beside || all-len(fresh) >= linkingTerms)
}

// finished is false for a sentence such as "The steps are:" that says nothing without what it cannot bring along.
func (p passage) finished(i int) bool {
	s := p.turn[i]
	return !s.Introduces() || slices.Contains(p.withSupport(i), i+1) || len(s.Words) > fewestWords && !unfinished.Get().MatchString(strings.TrimRight(s.Text, "*: "))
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
	needed := []int{i}
	if before, ok := p.antecedent(i); ok {
		needed = append(needed, before)
	}
	if s := p.turn[i]; s.Kind == prose.Item && s.LeadIn != "" {
		lead := slices.IndexFunc(p.turn[:i], func(other score.Sentence) bool { return other.Text == s.LeadIn })
		if lead >= 0 && usable(p.turn[lead]) && p.turn[lead].FromPerson == s.FromPerson {
			needed = append(needed, lead)
		}
	}
	if p.turn[i].Introduces() {
		for next := i + 1; next <= i+3; next++ {
			if item, ok := p.turn.Neighbour(i, next); !ok || item.Kind != prose.Item || !usable(item) {
				break
			}
			needed = append(needed, next)
		}
	}
	return needed
}

// antecedent finds the sentence that a dependent one leans on, looking past a code block.
func (p passage) antecedent(i int) (int, bool) {
	if !dependent(p.turn[i]) {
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

func dependent(s score.Sentence) bool {
	found := phrasesIn(s)
	return found.Has("dependent") && !found.Has("anchored")
}

// usable reports whether a sentence may stand in a lesson. Questions, offers, pleasantries and progress may not.
func usable(s score.Sentence) bool {
	if s.Kind == prose.Heading || len(s.Words) < 3 || s.Asks() || strings.HasPrefix(s.Text, `"`) && strings.Contains(s.Text, `": `) {
		return false
	}
	if s.Signals.Has("cause", "diagnosis", "inability") {
		return true
	}
	if s.Signals.Has("offer") || phrasesIn(s).Has("aside") {
		return false
	}
	brief := len(s.Words) <= 12
	return !brief || !s.Signals.Has("status") && !phrasesIn(s).Has("filler")
}

// has reports whether any chosen sentence shows one of the fitted model's signals.
func (p passage) has(signals ...string) bool {
	return slices.ContainsFunc(p.chosen, func(i int) bool { return p.turn[i].Signals.Has(signals...) })
}

// phrases returns the classes of phrase in the chosen sentences.
func (p passage) phrases() prose.Classes {
	var found prose.Classes
	for _, i := range p.chosen {
		found = append(found, phrasesIn(p.turn[i])...)
	}
	return found
}
