package relation

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/entity"
)

// comparison is how two readings agree and differ.
type comparison struct {
	older, newer reading
	// shared counts common terms; each share is that count over a lesson's own.
	shared                 int
	olderShare, newerShare float32

	otherSubject    bool // they speak of different things or places
	otherSetting    bool // one is about production and the other staging, say
	opposed         bool // one denies or reverses what the other asserts
	otherQuantity   bool // each has a number that the other lacks
	otherChoice     bool // they put different words or names in the same place
	otherDetail     bool // merging them would lose a name, flag or number
	retiresOlder    bool // the newer names, as replaced, something that the older asserts
	mentionsRetired bool // or names it loosely
	narrower        bool // the newer applies only somewhere that the older does not mention
}

func contrast(older, newer reading) comparison {
	c := comparison{older: older, newer: newer}
	for key := range older.stances {
		if newer.stances[key] != 0 {
			c.shared++
		}
	}
	c.olderShare = float32(c.shared) / float32(max(1, len(older.stances)))
	c.newerShare = float32(c.shared) / float32(max(1, len(newer.stances)))

	onlyOlder, onlyNewer := older.without(newer), newer.without(older)
	eachHas := func(test func(term) bool) bool {
		return slices.ContainsFunc(onlyOlder, test) && slices.ContainsFunc(onlyNewer, test)
	}
	eitherHas := func(test func(term) bool) bool {
		return slices.ContainsFunc(onlyOlder, test) || slices.ContainsFunc(onlyNewer, test)
	}
	c.mentionsRetired, c.retiresOlder = retires(newer, older)
	c.opposed = denies(older, newer) || denies(newer, older) || reverses(older, newer) || splitsGroup(vocabulary().opposites, onlyOlder, onlyNewer)
	c.otherQuantity = eachHas(func(t term) bool { return t.kind == quantity })
	c.otherChoice = eachHas(func(t term) bool { return t.kind == name })
	c.otherSubject = eachHas(func(t term) bool { return t.kind == name && t.subject })
	for _, swap := range swaps(older, newer) {
		if swap[0].subject && swap[1].subject || swap[0].subject && c.opposed || swap[1].subject && c.opposed {
			c.otherSubject = true
		}
		c.otherChoice = true
	}
	c.otherSetting = splitsGroup(vocabulary().settings, onlyOlder, onlyNewer)
	c.otherSubject = c.otherSubject && !c.mentionsRetired || c.otherSetting
	c.otherDetail = older.cutShort || newer.cutShort || older.isDenial() != newer.isDenial() ||
		eitherHas(func(t term) bool { return strings.HasPrefix(t.key, "-") }) ||
		slices.ContainsFunc(onlyNewer, func(t term) bool { return t.kind != word && t.stance == asserted })
	c.narrower = slices.ContainsFunc(onlyNewer, func(t term) bool {
		return t.scope && newer.bearsOnReplacement(t) && (t.kind == name || inGroup(vocabulary().settings, t.key))
	})
	return c
}

// without returns the terms of r that other lacks, leaving out what r says was replaced.
func (r reading) without(other reading) []term {
	return slices.DeleteFunc(slices.Clone(r.terms), func(t term) bool { return t.stance == retired || other.has(t) })
}

func (r reading) has(t term) bool {
	return r.stances[t.key] != 0 || t.kind == name && slices.ContainsFunc(r.terms, func(own term) bool { return entity.Same(own.key, t.key) })
}

// bearsOnReplacement reports whether t stands beside the clause that names what is replaced, if there is one.
func (r reading) bearsOnReplacement(t term) bool {
	at := slices.IndexFunc(r.terms, func(other term) bool { return other.stance == retired })
	return at < 0 || t.clause <= r.terms[at].clause+1
}

// isDenial reports whether a lesson only says what is not so.
func (r reading) isDenial() bool {
	return !slices.ContainsFunc(r.terms, func(t term) bool { return t.stance == asserted })
}

// denies reports whether a only denies a term that b only asserts.
func denies(a, b reading) bool {
	for key, stance := range a.stances {
		if stance&(denied|retired) == 0 || stance&asserted != 0 || b.stances[key] != asserted {
			continue
		}
		// In "use X, never Y for jobs" the word "jobs" is not what is denied.
		if slices.ContainsFunc(a.terms, func(t term) bool { return t.key == key && !t.scope && !deniesSomethingElse(a, b, t) }) {
			return true
		}
	}
	return false
}

// deniesSomethingElse reports whether the denial that covers t in a is of a thing that b does not assert, while a also
// asserts something: "use pnpm; never run npm" does not deny "run pnpm".
func deniesSomethingElse(a, b reading, t term) bool {
	return !a.isDenial() && t.kind == word && isVerb(t.key) && slices.ContainsFunc(a.terms, func(other term) bool {
		return other.clause == t.clause && other.stance == t.stance && b.stances[other.key]&asserted == 0
	})
}

// retires reports whether older asserts some, and whether it asserts all, of what newer says was replaced.
func retires(newer, older reading) (some, all bool) {
	var named, held int
	for _, t := range newer.terms {
		if t.stance != retired || isVerb(t.key) {
			continue
		}
		if older.stances[t.key]&(denied|retired) != 0 && older.stances[t.key]&asserted == 0 {
			return false, false // they agree that it is gone
		}
		named++
		if older.stances[t.key]&asserted != 0 {
			held++
			some = some || newer.stances[t.key]&asserted == 0
		} else if t.kind != word {
			return false, false
		}
	}
	return some && 2*held >= named, some && held == named
}

func inGroup(groups [][]string, key string) bool {
	return slices.ContainsFunc(groups, func(group []string) bool { return slices.Contains(group, key) })
}

// splitsGroup reports whether a and b take the same stance on different words of one group.
func splitsGroup(groups [][]string, a, b []term) bool {
	for _, group := range groups {
		for _, x := range a {
			if slices.Contains(group, x.key) && slices.ContainsFunc(b, func(y term) bool {
				return slices.Contains(group, y.key) && (x.stance == denied) == (y.stance == denied)
			}) {
				return true
			}
		}
	}
	return false
}
