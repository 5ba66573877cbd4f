package relation

import (
	"slices"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// This file finds the disagreements that two wordings can have without being alike: a clause that denies another, and a
// correction that rejects the very thing that a rule prescribes.

const (
	// MinCorrectionCosine is the similarity below which not even a correction bears on a lesson. "X is gone" shares
	// little with "Always use X for Y" but the name.
	MinCorrectionCosine = 0.2
	// A denial must repeat this many of a clause's terms.
	deniedTerms = 3
)

// onlyAsks is one question, which doubts a rule at most.
var onlyAsks = lazy.Regexp(`(?i)^(?:why|how|what|when|should|shall|do|does|is|are|can|could)\b[^.!?\n]*\?\s*$`)

// Overturns judges newer only by whether it plainly goes against older. It never finds them the same, and unlike Compare
// it does not take a speaker's tone for a disagreement: most corrections repeat a rule.
func Overturns(older, newer Lesson, cosine float32) Verdict {
	if cosine < MinCorrectionCosine || onlyAsks.Get().MatchString(newer.Content) {
		return Unrelated
	}
	c := contrast(read(older.text()), read(newer.text()))
	if verdict := c.rejectsChoice(); verdict != Unrelated {
		return verdict
	}
	differsInLikeWords := !c.otherSubject && c.disagrees(neutral, cosine)
	if c.prescribesOther() || cosine >= MinCosine && (c.deniesClause() || differsInLikeWords) {
		return Conflicts
	}
	return Unrelated
}

// Denies reports whether either text has a clause that the other denies.
func Denies(a, b string) bool {
	return contrast(read(withoutQuestions(a)), read(withoutQuestions(b))).deniesClause()
}

var purposeOfChoice = lazy.Regexp(`(?i)\buse \S+(?: \S+)? (?:for |to |(when |in ))([^,;:\n]+?)(?:[,;:\n]|\.(?:\s|$)|$)`)

// MissingPurpose returns what an older lesson says to use something for, unless the newer says all of that too.
func MissingPurpose(older, newer Lesson) string {
	found := purposeOfChoice.Get().FindStringSubmatch(older.Content)
	if found == nil || len(read(found[2]).without(read(newer.text()))) == 0 {
		return ""
	}
	return found[1] + found[2]
}

func (c comparison) deniesClause() bool {
	return !c.otherSetting && (deniesClauseOf(c.older, c.newer) || deniesClauseOf(c.newer, c.older))
}

// deniesClauseOf reports whether a says "S does not P" where b says "S does P".
func deniesClauseOf(a, b reading) bool {
	for _, denial := range a.clauses() {
		// "It ran without the flag" tells of a case, and does not deny that it needs the flag.
		if slices.ContainsFunc(denial, func(t term) bool { return t.link == "without" }) {
			continue
		}
		subject := keysOf(denial, func(t term) bool { return t.stance == mentioned })
		predicate := keysOf(denial, func(t term) bool { return t.stance == denied })
		// A text that takes both sides, as in "it does not retry, unless asked, and then it retries", denies nothing.
		if len(predicate) == 0 || b.stances[predicate[0]]&denied != 0 || a.stances[predicate[0]]&asserted != 0 {
			continue
		}
		for _, claim := range b.clauses() {
			asserts := keysOf(claim, func(t term) bool { return t.stance == asserted })
			sameSubject := len(subject) == 0 || slices.Contains(asserts, subject[len(subject)-1])
			repeated := countIn(predicate, asserts)
			repeatsMost := slices.Contains(asserts, predicate[0]) && 4*repeated >= 3*len(predicate)
			if sameSubject && repeatsMost && repeated+countIn(subject, asserts) >= deniedTerms {
				return true
			}
		}
	}
	return false
}

// rejectsChoice judges a newer lesson that drops or forbids a thing, against an older one that names it with approval.
func (c comparison) rejectsChoice() Verdict {
	if c.otherSetting || c.otherPurpose() {
		return Unrelated
	}
	for i, t := range c.newer.terms {
		// In "don't use X for logs" and in "Y, not X", only X is rejected.
		isObject := !isVerb(t.key) && (i == 0 || c.newer.terms[i-1].stance != t.stance || isVerb(c.newer.terms[i-1].key))
		isForbidden, isDropped := isObject && t.stance == denied, isObject && t.stance == retired
		if !isForbidden && !isDropped || c.newer.stances[t.key]&asserted != 0 || c.older.stances[t.key] != asserted {
			continue
		}
		at := slices.IndexFunc(c.older.terms, func(own term) bool { return own.key == t.key })
		chosen := c.older.isChosen(at)
		saysMore := c.older.sentences > 1 || slices.ContainsFunc(c.older.terms, func(own term) bool { return own.kind == name && own.key != t.key })
		switch {
		case chosen && isDropped && !saysMore && c.newer.tone != neutral && !c.narrower:
			return Supersedes
		case chosen, isDropped && c.newer.tone != neutral && c.older.terms[at].kind == name && !c.older.terms[at].scope:
			return Conflicts
		}
	}
	return Unrelated
}

// prescribesOther reports whether each lesson says to use another thing for the same purpose.
func (c comparison) prescribesOther() bool {
	olderChoice, newerChoice := c.older.choices(), c.newer.choices()
	purposes := c.newer.purposes()
	samePurpose := len(purposes) > 0 && 2*countIn(purposes, c.older.purposes()) > len(purposes)
	if len(olderChoice) == 0 || len(newerChoice) == 0 || c.otherSetting || !samePurpose {
		return false
	}
	inOlder := func(key string) bool { return c.older.stances[key]&asserted != 0 }
	inNewer := func(key string) bool { return c.newer.stances[key]&asserted != 0 }
	return !slices.ContainsFunc(olderChoice, inNewer) && slices.ContainsFunc(c.newer.without(c.older), func(t term) bool {
		return t.stance == asserted && !t.scope && !inOlder(t.key) && !isVerb(t.key)
	})
}

// otherPurpose reports whether each lesson says what it is for, and the newer's purpose is nowhere in the older.
func (c comparison) otherPurpose() bool {
	purposes := c.newer.purposes()
	known := slices.ContainsFunc(purposes, func(key string) bool { return c.older.stances[key] != 0 })
	return len(purposes) > 0 && len(c.older.purposes()) > 0 && !known
}

// isChosen reports whether the term at i is what a lesson says to use, or not to.
func (r reading) isChosen(i int) bool {
	return i > 0 && r.terms[i-1].key == "use" && r.terms[i-1].clause == r.terms[i].clause && !r.terms[i].scope
}

func (r reading) choices() (keys []string) {
	for i, t := range r.terms {
		if t.stance == asserted && r.isChosen(i) {
			keys = append(keys, t.key)
		}
	}
	return keys
}

// purposes returns the terms of each phrase that opens with "for".
func (r reading) purposes() (keys []string) {
	inPurpose := false
	for _, t := range r.terms {
		inPurpose = t.scope && (t.link == "for" || inPurpose)
		if inPurpose {
			keys = append(keys, t.key)
		}
	}
	return keys
}

func (r reading) clauses() (clauses [][]term) {
	for start, end := 0, 0; start < len(r.terms); start = end {
		for end < len(r.terms) && r.terms[end].clause == r.terms[start].clause {
			end++
		}
		clauses = append(clauses, r.terms[start:end])
	}
	return clauses
}

func keysOf(terms []term, wanted func(term) bool) (keys []string) {
	for _, t := range terms {
		if wanted(t) {
			keys = append(keys, t.key)
		}
	}
	return keys
}

func countIn(keys, others []string) (count int) {
	for _, key := range keys {
		if slices.Contains(others, key) {
			count++
		}
	}
	return count
}
