package failure

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// textEnd is how much of each end of an error's text is searched for a trigger.
const textEnd = 4 << 10

// Likeness says how well a memory's error trigger fits what has just gone wrong. A greater one fits better.
type Likeness uint8

// The likenesses. Only Same allows anyone to say that a failure has been seen before.
const (
	// Different means that the trigger is not there.
	Different Likeness = iota
	// Alike means that the trigger is there, but would be for many other failures too: see Failure.Identifies.
	Alike
	// Same means that the trigger is there, and tells this failure from others.
	Same
)

// Trigger is an error trigger in the form that is compared: a signature, or a part of one that a person typed.
type Trigger struct {
	text      string
	vagueness vagueness
}

// NewTrigger prepares one of a memory's error triggers.
func NewTrigger(text string) Trigger {
	text = Normalize(text)
	return Trigger{text: strings.ToLower(text), vagueness: vaguenessOfText(text)}
}

// Identifies reports whether the trigger, by its words alone, tells one failure from others.
func (t Trigger) Identifies() bool { return t.vagueness == specific }

// Seen is what has just gone wrong. Its zero value is empty, and ready to use.
type Seen struct {
	failures []Failure // with their names and signatures in lower case
	lines    string    // in lower case, one signature a line
}

// AddFailures adds failures that were found in a log.
func (s *Seen) AddFailures(failures []Failure) {
	for _, f := range failures {
		s.lines += strings.ToLower(strings.Join(f.Signatures()[1:], "\n")) + "\n"
		s.failures = append(s.failures, Failure{
			Signature: strings.ToLower(f.Signature), Test: strings.ToLower(Normalize(f.Test)), vagueness: f.vagueness,
			Broader: strings.Split(strings.ToLower(strings.Join(f.Broader, "\n")), "\n"),
		})
	}
}

// AddLines adds the lines of an error's text, or a list of signatures. Of a long text it reads 4 KiB at each end.
func (s *Seen) AddLines(text string) {
	if len(text) > 2*textEnd {
		text = text[:textEnd] + "\n" + text[len(text)-textEnd:]
	}
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteString(Normalize(line) + "\n")
	}
	s.lines += strings.ToLower(lines.String())
}

// IsEmpty reports whether nothing has been added.
func (s *Seen) IsEmpty() bool { return s.lines == "" }

// Match is the one rule for "the same failure". The trigger must stand, as whole words, in a signature or a line,
// and must identify something.
func (s *Seen) Match(t Trigger) Likeness {
	if t.text == "" {
		return Different
	}
	found, broader := indexWhole(s.lines, t.text) >= 0, false
	for _, f := range s.failures {
		// A comparison with no test's name is the same only if the log still names none, and the values agree too.
		sameValues := f.vagueness == bareComparison && strings.ContainsAny(t.text, "0123456789")
		if t.text == f.Signature && (f.Identifies() || sameValues) {
			return Same
		}
		broader = broader || slices.Contains(f.Broader, t.text)
		at := indexWhole(f.Signature, t.text)
		ofAnotherTest := at > 0 && at < len(f.Test) && at+len(t.text) > len(f.Test) && f.Signature[at-1] == ' '
		found = found || at >= 0 && !ofAnotherTest
	}
	switch {
	case broader, found && !t.Identifies():
		return Alike
	case found:
		return Same
	}
	return Different
}

// MatchAny gives the best likeness among a memory's error triggers.
func (s *Seen) MatchAny(triggers []string) Likeness {
	best := Different
	for _, text := range triggers {
		best = max(best, s.Match(NewTrigger(text)))
	}
	return best
}

// indexWhole gives where part first stands in text without beginning or ending inside a word, or -1.
func indexWhole(text, part string) int {
	for from := 0; ; from++ {
		at := strings.Index(text[from:], part)
		if at < 0 {
			return -1
		}
		from += at
		if !joins(text[:from], part) && !joins(part, text[from+len(part):]) {
			return from
		}
	}
}

// joins reports whether a word runs on from before into after. Scripts that are written without spaces never do.
func joins(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	inWord := func(r rune) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_') }
	return inWord(last) && inWord(first)
}
