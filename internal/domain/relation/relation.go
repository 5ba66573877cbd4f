// Package relation decides how a new lesson stands to an earlier one: the same, a correction, a disagreement, or
// about something else.
//
// Vectors say only that two texts share a topic; "use X" and "never use X" are nearly the same vector. So the wording
// decides: what each text asserts and rejects, its numbers, the names it gives, and whether it announces a change.
// Wrongly merging or retiring a lesson loses knowledge, while missing either keeps both, so every doubt leans that way.
package relation

import "github.com/cairn/cairn/internal/lib/lazy"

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
	// amendedCosine is where a lesson that calls itself an amendment is taken to be about an older one.
	amendedCosine = 0.5
)

// These are shares of a lesson's terms that the other lesson has too.
const (
	littleOfIt = 0.3
	someOfIt   = 0.4
	halfOfIt   = 0.5
	muchOfIt   = 0.6
	mostOfIt   = 0.75
)

// partStands is an amendment saying that some of the old rule still holds.
var partStands = lazy.Regexp(`(?i)\b(?:stays?|remains?|unchanged|still)\b`)

// Lesson is the text of a memory or of a candidate for one, without any context that follows it.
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
	olderText, newerText := older.text(), newer.text()
	if plain(olderText) == plain(newerText) {
		return Same
	}
	if cosine < MinCorrectionCosine || cosine < MinCosine && !newer.Corrects {
		return Unrelated
	}
	c := contrast(read(olderText), read(newerText))
	verdict := Unrelated
	if cosine >= MinCosine {
		verdict = c.byLikeness(newer, cosine)
	}
	if verdict == Unrelated && newer.Corrects {
		verdict = c.rejectsChoice()
	}
	if verdict == Unrelated && cosine >= MinCosine && c.deniesClause() {
		verdict = Conflicts
	}
	return verdict
}

// byLikeness judges two lessons as wholes: by how much they share, and by what differs in the rest.
func (c comparison) byLikeness(newer Lesson, cosine float32) Verdict {
	// An amendment describes the new rule in new words, so the wording often shows no contrast.
	callsItselfAmendment := newer.Corrects && c.newer.tone == amending && cosine >= amendedCosine && c.shared >= 1
	if c.otherSubject && !callsItselfAmendment {
		return Unrelated
	}
	tone := c.newer.tone
	if newer.Corrects {
		tone = amending
	}
	// A correction that leaves out part of the older lesson may be withdrawing just that part.
	withdraws := tone != neutral && c.older.tone == neutral && c.olderShare < mostOfIt
	if !c.otherSubject && !c.differs() && !withdraws && c.isParaphrase(cosine) {
		return Same
	}
	if c.corrects(tone, cosine) {
		keepsPart := callsItselfAmendment && partStands.Get().MatchString(newer.Content)
		olderSaysMore := c.older.sentences > 2 && c.olderShare < someOfIt
		if c.narrower || c.otherSubject || keepsPart || olderSaysMore {
			return Conflicts
		}
		return Supersedes
	}
	if c.disagrees(tone, cosine) || callsItselfAmendment {
		return Conflicts
	}
	return Unrelated
}

func (c comparison) differs() bool {
	return c.opposed || c.otherQuantity || c.otherChoice || c.mentionsRetired
}

func (c comparison) isParaphrase(cosine float32) bool {
	share := (c.olderShare + c.newerShare) / 2
	return !c.otherDetail && cosine >= sameCosine && cosine+share/2 >= sameScore && c.newerShare >= someOfIt
}

// corrects asks for less likeness the more plainly the newer lesson says that it is a correction.
func (c comparison) corrects(tone tone, cosine float32) bool {
	switch {
	case c.shared < 2 || !c.differs():
		return false
	case tone == amending && c.mentionsRetired:
		return max(c.olderShare, c.newerShare) >= littleOfIt
	case c.retiresOlder:
		return c.olderShare >= halfOfIt && c.newerShare >= littleOfIt && (tone != neutral || cosine >= topicCosine && c.isParallel())
	case tone == neutral:
		return false
	case c.opposed || c.otherQuantity:
		return c.isParallel() && cosine >= topicCosine || tone == amending && c.opposed && c.olderShare >= muchOfIt
	}
	// Another word in the same place is often an addition: "requests need X", then "now requests need Y".
	return c.isParallel() && cosine >= choiceCosine
}

func (c comparison) disagrees(tone tone, cosine float32) bool {
	switch {
	case c.shared < 2 && !c.opposed:
		return false
	case c.differs() && c.isParallel() && (cosine >= topicCosine || c.opposed && c.olderShare >= mostOfIt):
		return true
	}
	return tone == amending && cosine >= topicCosine && max(c.olderShare, c.newerShare) >= someOfIt
}

// isParallel reports whether the lessons are so alike that a difference between them is their point. Two long
// accounts of one topic always differ somewhere.
func (c comparison) isParallel() bool {
	const mostOwnTerms, longLesson, nearlyAll = 3, 6, 0.7
	own := min(len(c.older.stances), len(c.newer.stances)) - c.shared
	alike := own <= mostOwnTerms && (c.olderShare+c.newerShare)/2 >= halfOfIt
	// The more that two lessons say, the more of it must be shared.
	tightEnough := own <= 1 || c.shared < longLesson || min(c.olderShare, c.newerShare) >= nearlyAll
	return alike && tightEnough
}

// Distinct reports whether two lessons plainly differ in subject, stance or numbers, so that they must not be merged
// even when a language model says that they are the same.
func Distinct(a, b Lesson) bool {
	c := contrast(read(a.text()), read(b.text()))
	return c.otherSubject || c.opposed || c.otherQuantity
}
