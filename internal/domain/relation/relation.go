// Package relation decides how a new lesson stands to an earlier one: the same, a correction, a disagreement, or
// about something else.
//
// Vectors say only that two texts share a topic; "use X" and "never use X" are nearly the same vector. So the wording
// decides: what each text asserts and rejects, its numbers, the names it gives, and whether it announces a change.
// Wrongly merging or retiring a lesson loses knowledge, while missing either keeps both, so every doubt leans that way.
package relation

import "strings"

// MinCosine is the similarity below which two differently worded lessons are always Unrelated.
const MinCosine = 0.45

const (
	// topicCosine is where lessons are close enough for a difference between them to be a disagreement.
	topicCosine = 0.66
	// choiceCosine is where a changed word alone can be a correction.
	choiceCosine = 0.72
	// sameCosine is the least similarity of paraphrases, and sameScore the least cosine plus half their share of words.
	sameCosine = 0.70
	sameScore  = 1.08
)

// Lesson is the text of a memory or of a candidate for one.
type Lesson struct {
	Title, Content string
	// Corrects says that the speaker was amending something, which the lesson's own words may not show.
	Corrects bool
}

// Verdict is what to do with a newer lesson.
type Verdict int

const (
	// Unrelated lessons are both kept.
	Unrelated Verdict = iota
	// Same means that the newer lesson reinforces the older.
	Same
	// Supersedes means that the newer lesson plainly corrects or replaces the older.
	Supersedes
	// Conflicts means that they seem to disagree: both are kept, and go to review.
	Conflicts
)

func (v Verdict) String() string {
	return [...]string{"unrelated", "same", "supersedes", "conflicts"}[v]
}

// Compare judges newer against older, given the cosine of their vectors. Without vectors, pass 0: only lessons with
// the same words in the same order are then Same.
func Compare(older, newer Lesson, cosine float32) Verdict {
	// The classifier ends some lessons with the trouble that led to them, which every lesson of that conversation shares.
	older.Content, _, _ = strings.Cut(older.Content, "\n\nContext: ")
	newer.Content, _, _ = strings.Cut(newer.Content, "\n\nContext: ")
	olderText, newerText := older.text(), newer.text()
	if plain(olderText) == plain(newerText) {
		return Same
	}
	if cosine < MinCosine {
		return Unrelated
	}
	c := contrast(read(olderText), read(newerText))
	if c.otherSubject && !amends(newer, c, cosine) {
		return Unrelated
	}
	tone := c.newer.tone
	if newer.Corrects {
		tone = amending
	}
	// A correction that leaves out part of the older lesson may be withdrawing just that part.
	withdraws := tone != neutral && c.older.tone == neutral && c.olderShare < 0.75
	if !c.otherSubject && !c.differs() && !withdraws && c.isParaphrase(cosine) {
		return Same
	}
	if c.corrects(tone, cosine) {
		if c.narrower || c.otherSubject || amendsInPart(newerText) || c.older.sentences > 2 && c.olderShare < 0.4 { // some of the older lesson still holds
			return Conflicts
		}
		return Supersedes
	}
	if c.disagrees(tone, cosine) || amends(newer, c, cosine) {
		return Conflicts
	}
	return Unrelated
}

func (c comparison) differs() bool {
	return c.opposed || c.otherQuantity || c.otherChoice || c.mentionsRetired
}

func (c comparison) isParaphrase(cosine float32) bool {
	share := (c.olderShare + c.newerShare) / 2
	return !c.otherDetail && cosine >= sameCosine && cosine+share/2 >= sameScore && c.newerShare >= 0.4
}

// corrects asks for less likeness the more plainly the newer lesson says that it is a correction.
func (c comparison) corrects(tone tone, cosine float32) bool {
	switch {
	case c.shared < 2 || !c.differs():
		return false
	case tone == amending && c.mentionsRetired:
		return max(c.olderShare, c.newerShare) >= 0.3
	case c.retiresOlder:
		return c.olderShare >= 0.5 && c.newerShare >= 0.3 && (tone != neutral || cosine >= topicCosine && c.isParallel())
	case tone == neutral:
		return false
	case c.opposed || c.otherQuantity:
		return c.isParallel() && cosine >= topicCosine || tone == amending && c.opposed && c.olderShare >= 0.6
	}
	// Another word in the same place is often an addition: "requests need X", then "now requests need Y".
	return c.isParallel() && cosine >= choiceCosine
}

func (c comparison) disagrees(tone tone, cosine float32) bool {
	switch {
	case c.shared < 2 && !c.opposed:
		return false
	case c.differs() && c.isParallel() && (cosine >= topicCosine || c.opposed && c.olderShare >= 0.75):
		return true
	}
	return tone == amending && cosine >= topicCosine && max(c.olderShare, c.newerShare) >= 0.4
}

// isParallel reports whether the lessons are so alike that a difference between them is their point. Two long
// accounts of one topic always differ somewhere.
func (c comparison) isParallel() bool {
	const mostOwnTerms = 3
	own := min(len(c.older.stances), len(c.newer.stances)) - c.shared
	return own <= mostOwnTerms && (c.olderShare+c.newerShare)/2 >= 0.5 && (own <= 1 || c.shared < 6 || min(c.olderShare, c.newerShare) >= 0.7)
}

// Distinct reports whether two lessons plainly differ in subject, stance or numbers, so that they must not be merged
// even when a language model says that they are the same.
func Distinct(a, b Lesson) bool {
	c := contrast(read(a.text()), read(b.text()))
	return c.otherSubject || c.opposed || c.otherQuantity
}
