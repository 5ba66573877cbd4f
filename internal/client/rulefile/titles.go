package rulefile

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
)

const (
	// longestTitle leaves room for a qualifier or a topic beside a rule's own words.
	longestTitle = label.TitleLength + 30
	// selfExplaining is the length from which a rule's words need no topic beside them.
	selfExplaining = 55
	// longestQualifier is how much of a heading or lead-in goes before the words that it overturns.
	longestQualifier = 60
)

var (
	itemMark = lazy.Regexp(`^(?:[-*+] |\d+[.)] )?(?:\[ \] )?`)
	// shouted is a word that only raises the voice.
	shouted = lazy.Regexp(`^(?:\[!\w+\]|(?i:critical|important|warning|note|caution|tip):)\s*`)
)

// title says what a rule is, in the rule's own words. A heading comes into it only to keep its meaning or name its subject.
func (at place) title(p passage, qualifiers []string) string {
	topic := ""
	if len(at.topics) > 0 {
		topic = clip.Words(at.topics[len(at.topics)-1], longestQualifier)
	}
	title := subjectOf(p, topic)
	if qualifier := titleQualifier(qualifiers); qualifier != "" && !strings.Contains(title, qualifier) {
		title = joinTitle(qualifier, title)
	}
	var hints []string
	hint := func(words string) {
		if !strings.Contains(strings.ToLower(title+strings.Join(hints, " ")), strings.ToLower(words)) {
			hints = append(hints, words)
		}
	}
	if at.folder != "" {
		hint(path.Base(at.folder))
	}
	switch {
	case len(title) < selfExplaining && !strings.Contains(title, topic):
		hint(topic)
	case p.shape != statement && at.folder == "" && len(at.topics) > 1 && strings.HasPrefix(title, topic):
		hint(clip.Words(at.topics[0], longestQualifier)) // A heading such as "Interfaces" does not say of what.
	}
	if len(hints) > 0 {
		title += " (" + strings.Join(hints, ", ") + ")"
	}
	return cmp.Or(strings.TrimSpace(clip.Words(title, 2*label.TitleLength)), "Notes")
}

// titleQualifier gives the words that a title must open with, lest it say the opposite of its rule: the nearest
// that negate, or else the nearest that date.
func titleQualifier(qualifiers []string) string {
	for _, pattern := range []*lazy.Pattern{negative, dated} {
		for _, text := range slices.Backward(qualifiers) {
			for _, sentence := range slices.Backward(sentences(text)) {
				if !overturnsWhatFollows(sentence, pattern) {
					continue
				}
				sentence = strings.TrimRight(plain(sentence), ".:!")
				if short := clip.Words(sentence, longestQualifier); pattern.Get().MatchString(short) {
					return short
				}
				return clip.Words(sentence, longestTitle)
			}
		}
	}
	return ""
}

// overturnsWhatFollows passes over a long sentence that only describes something, and happens to hold such a word.
func overturnsWhatFollows(sentence string, pattern *lazy.Pattern) bool {
	words := withoutCode(sentence)
	if len(words) > longestQualifier {
		isAboutTheRules := isLeadIn(sentence) || pointsAhead.Get().MatchString(words) || pointsBack.Get().MatchString(words) ||
			aboutTheSection.Get().MatchString(words) || sectionLabel.Get().MatchString(words)
		if !isAboutTheRules {
			return false
		}
		words = passingNegation.Get().ReplaceAllStringFunc(words, func(phrase string) string {
			if strings.Contains(words, phrase+" longer") {
				return phrase
			}
			return ""
		})
	}
	return pattern.Get().MatchString(words)
}

// subjectOf names what a passage says, without regard to what qualifies it.
func subjectOf(p passage, topic string) string {
	const ownSentence = 6 // words
	items := topItems(p.text)
	leadIn := opening(p.leadIn, label.TitleLength)
	switch {
	case p.shape == statement && leadIn != "" && isLeadIn(p.leadIn) && (len(p.text) < selfExplaining || limited.Get().MatchString(leadIn)):
		return joinTitle(leadIn, opening(p.text, label.TitleLength))
	case p.shape == statement:
		return statementTitle(p.text)
	case len(items) == 0: // commands in a fence
		return joinTitle(topic, labels(commandLabels(p.text)))
	case len(strings.Fields(leadIn)) >= ownSentence && !isLeadIn(p.leadIn) && !overturns(p.leadIn):
		return leadIn
	case p.shape == procedure:
		return joinTitle(cmp.Or(leadIn, topic), opening(items[0], label.TitleLength)+more(len(items)-1, "step"))
	case share(items, isDirective) >= 0.5 && leadIn == "":
		return opening(items[0], label.TitleLength) + more(len(items)-1, "rule")
	}
	return joinTitle(cmp.Or(leadIn, topic), labels(items))
}

// statementTitle is a statement's first sentence, with the start of what that announces if it announces something.
func statementTitle(text string) string {
	title := opening(text, label.TitleLength)
	first, rest, _ := strings.Cut(text, "\n")
	if !isLeadIn(first) || len(sentences(first)) > 1 || len(title) >= selfExplaining {
		return title
	}
	items := topItems(strings.Join(dedent(strings.Split(rest, "\n"), indentOf(rest)), "\n"))
	if len(items) == 0 && shell.Get().MatchString(strings.TrimSpace(rest)) {
		items = commandLabels(strings.TrimSpace(rest))
	}
	return joinTitle(title, labels(items))
}

func opening(text string, limit int) string {
	text = itemMark.Get().ReplaceAllString(strings.TrimSpace(text), "")
	if text == "" {
		return ""
	}
	title := label.Title(text)
	if bare := shouted.Get().ReplaceAllString(title, ""); bare != "" {
		title = bare
	}
	return shorten(title, limit, plain(text))
}

// goesOn is the start of a clause that changes what stands before it.
var goesOn = lazy.Regexp(`^,? (?:when|unless|except|but|and|if|only)\b`)

// shorten cuts a title at a clause, and shows the cut if the sentence that it is from goes on to limit it.
func shorten(title string, limit int, sentence string) string {
	short := label.Shorten(title, limit)
	if _, rest, found := strings.Cut(strings.ReplaceAll(sentence, "`", ""), strings.ReplaceAll(short, "`", "")); found && goesOn.Get().MatchString(rest) {
		return short + "…"
	}
	return short
}

func joinTitle(start, end string) string {
	const leastRoom = 20
	room := longestTitle - utf8.RuneCountInString(start) - len(": ")
	if start == "" || end == "" || room < leastRoom {
		return cmp.Or(start, end)
	}
	return start + ": " + shorten(end, room, end)
}

func more(count int, noun string) string {
	switch count {
	case 0:
		return ""
	case 1:
		return ", and one more " + noun
	}
	return fmt.Sprintf(", and %d more %ss", count, noun)
}

// topItems gives the first line of each unindented item.
func topItems(list string) []string {
	var items []string
	for line := range strings.SplitSeq(list, "\n") {
		if match := itemLine.Get().FindStringSubmatch(line); match != nil && indentOf(line) == 0 {
			items = append(items, match[2])
		}
	}
	return items
}

// commandLabels gives a fence's comments, or failing those its commands.
func commandLabels(fenced string) []string {
	var comments, commands []string
	for line := range strings.SplitSeq(unfenced(fenced), "\n") {
		if strings.HasPrefix(line, "```") {
			break
		}
		if text, isComment := strings.CutPrefix(line, "# "); isComment {
			comments = append(comments, text)
		} else if command, _, _ := strings.Cut(line, " #"); !isBlank(command) {
			commands = append(commands, "`"+strings.TrimSpace(command)+"`")
		}
	}
	if len(comments) > 0 {
		return comments
	}
	return commands
}

// labels names a list by the opening words of its items.
func labels(items []string) string {
	const enough, longest = 45, 70
	var names []string
	for _, item := range items {
		if joined := strings.Join(names, ", "); len(joined) > enough {
			return strings.TrimSuffix(joined, "…") + "…"
		}
		name := opening(item, longest)
		for _, separator := range []string{cellSeparator, " - ", ": ", " ("} {
			// An item that says "never" after its name is not to be listed by its name alone.
			if start, rest, _ := strings.Cut(name, separator); label.Complete(start) && !negative.Get().MatchString(rest) {
				name = start
			}
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}
