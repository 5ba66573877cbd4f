package extract

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/domain/entity"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

const (
	titleBytes   = 120
	subjectBytes = 160
	exampleBytes = 1200
)

var (
	fileLink   = lazy.Regexp(`\[([^\]]+)\]\((?:/|file:|\.)[^)]*\)`)
	lineNumber = lazy.Regexp(`(\.[a-z]{1,4}):\d+(?:[-–:,]\d+|(?:,| and) :\d+)*|^\**Lines? \d+(?:[-–]\d+)?\**:\** | \((?:at |on )?lines? ~?\d+(?:[-–]\d+)?\)`)
	emphasis   = lazy.Regexp("(`[^`]*`)|\\*\\*")
	chatter    = lazy.Regexp(`(?i)^(?:(?:yes|yeah|yep|yup|no|nope|ok|okay|right|correct|exactly|sure|done|fixed|ah|oh|hmm+|well|also|actually|btw|fyi|` +
		`understood|got it|noted|agreed|found it|(?:good|great) (?:catch|question|point|call)|you(?:'|’| a)re (?:absolutely )?right|` +
		`(?:the )?(?:short )?answer(?: is)?|in short|by the way|in other words|one more thing)\s*(?:[,:!.]|[—–-]+)\s+|please )+`)
	narration  = lazy.Regexp(`^I(?:'ve|’ve| have)? (?:now |also |just )*([a-z]+ed|put|set|made|kept|left|wrote)\b`)
	connective = lazy.Regexp(`(?i)^(?:so|but|and|or|plus|also|however|now|then|instead|meanwhile|note that),? `)
	titleLabel = lazy.Regexp(`(?i)^(?:(?:the )?(?:real |actual |underlying |likely |key |main )?(?:root cause|cause|bug|issue|problem|fix|reason|why|note|` +
		`important|caveat|gotcha|solution|result|before|after)(?: \([^)]*\))?(?::| —| (?:is|was)(?: that|:)| (?:occurred|happened|happens) because) *|(?:(?:this|that|it) (?:happens|happened|is|was|fails|failed) because |it turns out (?:that )?|i learn(?:ed|t) that |(?:lessons? learn(?:ed|t)|lesson|convention|pitfall|mistake|correction|note for [a-z ]+): |remember(?: that|:) |from now on,? |going forward,? ))`)
	unfinished  = lazy.Regexp(`(?i)^(?:when|if|since|because|after|before|once|while|with|without|for|in|on|during) [^,]*$|(?:\b(?:not|only|is|are|was|that|both|like|as|to|with|by|e\.g\.)|,)$`)
	clauseBreak = lazy.Regexp(`[,;:] | [—–-] | \(| (?:because|which|so|but|since|when|and|instead of|rather than) `)
)

// text words the passage to stand alone: one paragraph for each run of sentences, and lists kept as lists.
func (p passage) text() string {
	var out strings.Builder
	for n, i := range p.chosen {
		s := p.turn[i]
		sentence := tidy(s)
		follows := n > 0 && p.chosen[n-1] == i-1
		if !follows {
			sentence = capitalise(connective.Get().ReplaceAllString(sentence, ""))
		}
		if s.Introduces() && (n+1 == len(p.chosen) || p.chosen[n+1] != i+1 && p.turn[p.chosen[n+1]].LeadIn != s.Text) {
			sentence = strings.TrimRight(sentence, ": ") + "."
		}
		switch {
		case n == 0 && s.Kind == prose.Item && len(p.chosen) > 1 && p.turn[p.chosen[1]].Kind == prose.Item && p.turn[p.chosen[1]].Line != s.Line:
			out.WriteString("- ")
		case n == 0:
		case p.turn[p.chosen[n-1]].Line == s.Line:
			out.WriteString(" ")
		case s.Kind == prose.Item || s.Kind == prose.Row:
			out.WriteString("\n- ")
		case p.turn[p.chosen[n-1]].Kind == prose.Item:
			out.WriteString("\n\n")
		default:
			out.WriteString("\n")
		}
		out.WriteString(sentence)
	}
	return out.String()
}

// tidy drops what only served the conversation: emphasis, links into one machine, line numbers, "Good catch" and "I've now".
func tidy(s score.Sentence) string {
	text := strings.Join(strings.Fields(s.Text), " ")
	if s.Kind == prose.Row {
		text = strings.ReplaceAll(strings.Trim(text, "| "), " | ", ": ")
	}
	text = fileLink.Get().ReplaceAllString(text, "$1")
	text = lineNumber.Get().ReplaceAllString(text, "$1")
	text = emphasis.Get().ReplaceAllString(text, "$1")
	plain := narration.Get().ReplaceAllString(chatter.Get().ReplaceAllString(text, ""), "$1")
	if plain != text {
		return capitalise(plain)
	}
	return text
}

// capitalise leaves a first word alone if it may be a name in code.
func capitalise(text string) string {
	word, _, _ := strings.Cut(text, " ")
	first, size := utf8.DecodeRuneInString(word)
	if size == 0 || strings.ContainsFunc(strings.TrimRight(word, ",:"), func(r rune) bool { return !unicode.IsLower(r) && r != '\'' }) {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// title is the chosen sentence that best stands for the passage: a likely one that names its subject and needs no cutting.
func (p passage) title() string {
	best, most := "", 0.0
	for _, i := range p.chosen {
		s, title := p.turn[i], Title(tidy(p.turn[i]))
		merit := 0.3
		if p.likelihood != nil {
			merit = math.Sqrt(p.likelihood[i] / p.likelihood[p.core])
		} else if i == p.core {
			merit = 1
		}
		for _, flaw := range []struct {
			present bool
			factor  float64
		}{
			{phrases().Find(prose.Words(title)).Has("dependent"), 0.2},
			{s.Introduces() || s.Kind == prose.Row || len(prose.Terms(title)) < fewestTerms, 0.3},
			{s.Signals.Has("self", "reader", "hedge", "edit"), 0.6},
			{strings.HasSuffix(title, "…"), 0.6},
			{len(entity.Extract(title)) == 0, 0.7},
		} {
			if flaw.present {
				merit *= flaw.factor
			}
		}
		if merit > most {
			best, most = title, merit
		}
	}
	return best
}

// Title shortens a sentence to a title.
func Title(sentence string) string {
	title := connective.Get().ReplaceAllString(sentence, "")
	if bare := titleLabel.Get().ReplaceAllString(title, ""); strings.Count(bare, " ") >= 2 {
		title = bare
	}
	return strings.TrimRight(shorten(capitalise(title), titleBytes), " .,:;!")
}

// shorten cuts text at the last clause that fits, or failing that at a word, and never leaves a code span open.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	kept := clip.Start(text, limit)
	for _, at := range slices.Backward(clauseBreak.Get().FindAllStringIndex(kept, -1)) {
		if clause := kept[:at[0]]; len(clause) >= limit/3 && complete(clause) {
			return clause
		}
	}
	if space := strings.LastIndexByte(kept, ' '); space > limit/2 {
		kept = kept[:space]
	}
	if strings.Count(kept, "`")%2 == 1 {
		kept += "`"
	}
	return kept + "…"
}

// complete reports whether a cut clause closes its code spans and brackets, and gets past any opening condition.
func complete(clause string) bool {
	return strings.Count(clause, "`")%2 == 0 && strings.Count(clause, "(") == strings.Count(clause, ")") && !unfinished.Get().MatchString(clause)
}

// subject returns what the passage is about, if its first sentence leans on something that it does not hold:
// the heading above it, or else what the person asked.
func (p passage) subject(turn Turn) string {
	first := p.turn[p.chosen[0]]
	if !dependent(first) || connective.Get().MatchString(first.Text) {
		return ""
	}
	if words := prose.Words(first.Heading); len(words) >= 3 && words[0] != prose.NumberWord && !phrases().Find(words).Has("filler") {
		return shorten(first.Heading, subjectBytes)
	}
	if first.FromPerson {
		return relatedTopic(turn.Opening, p.text(), subjectBytes)
	}
	// A lesson that names its own files or symbols can be found without the question.
	if len(entity.Extract(p.text())) > 0 {
		return ""
	}
	return topic(turn.Prompt, subjectBytes)
}

// relatedTopic is topic, unless the conversation has drifted so far that text shares no word with it.
func relatedTopic(prompt, text string, limit int) string {
	if opening := topic(prompt, limit); prose.Overlap(opening, text) > 0 {
		return opening
	}
	return ""
}

// topic returns the opening sentences of a prompt, or "" if they name nothing.
func topic(prompt string, limit int) string {
	var told []string
	size := 0
	for _, s := range score.Read(prompt, "") {
		if s.Kind == prose.Code || len(prose.Terms(s.Text)) < 3 || s.Asks() && size > 0 {
			continue
		}
		if size += len(s.Text); size > limit && len(told) > 0 {
			break
		}
		told = append(told, tidy(s))
	}
	return shorten(strings.Join(told, " "), limit)
}

// example returns the code block that a chosen sentence leads into or comments on.
func (p passage) example() string {
	for _, i := range slices.Concat([]int{p.core}, p.chosen) {
		beside := i + 1
		if !p.turn[i].Introduces() && dependent(p.turn[i]) {
			beside = i - 1
		}
		if block, ok := p.turn.Neighbour(i, beside); ok && block.Kind == prose.Code && len(block.Text) <= exampleBytes {
			_, code, _ := strings.Cut(block.Text, "\n")
			return strings.TrimRight(code, "`~ \r\n")
		}
	}
	return ""
}
