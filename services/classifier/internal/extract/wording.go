package extract

import (
	"math"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/entity"
	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

const (
	// Sentences in a conversation run longer than those that people write down.
	titleLength  = label.TitleLength + 20
	subjectBytes = 160
	exampleBytes = 1200
)

var (
	fileLink   = lazy.Regexp(`\[([^\]]+)\]\((?:/|file:|\.)[^)]*\)`)
	lineNumber = lazy.Regexp(`(\.[a-z]{1,4}):\d+(?:[-–:,]\d+|(?:,| and) :\d+)*|^\**Lines? \d+(?:[-–]\d+)?\**:\** | \((?:at |on )?lines? ~?\d+(?:[-–]\d+)?\)`)
	emphasis   = lazy.Regexp("(`[^`]*`)|\\*\\*")
	chatter    = lazy.Regexp(`(?i)^(?:(?:yes|yeah|yep|yup|no|nope|ok|okay|right|correct|exactly|sure|done|fixed|ah|oh|hmm+|well|also|actually|btw|fyi|` +
		`understood|got it|noted|agreed|found it|(?:good|great) (?:catch|question|point|call)|you(?:'|’| a)re (?:absolutely )?right|` +
		`(?:the )?(?:short )?answer(?: is)?|in short|by the way|in other words|one more thing|summary|interesting|wait)\s*(?:[,:!.]|[—–-]+)\s+|please )+`)
	// signpost opens a sentence to guide the reader through a long answer: "Why this matters:", "The short answer is:".
	signpost   = lazy.Regexp(`(?i)^(?:why|what|how|summary|conclusion|the (?:short|long|good|bad) (?:answer|news))\b[a-z\d'’ ]{0,25}: `)
	narration  = lazy.Regexp(`^I(?:'ve|’ve| have)? (?:now |also |just )*([a-z]+ed|put|set|made|kept|left|wrote)\b`)
	connective = lazy.Regexp(`(?i)^(?:so|but|and|or|plus|also|however|now|then|instead|meanwhile|note that),? `)
)

// text words the passage to stand alone: one paragraph for each run of sentences, and lists kept as lists.
func (p passage) text() string {
	var out strings.Builder
	for n, i := range p.chosen {
		s := p.turn[i]
		sentence := tidy(s)
		follows := n > 0 && p.chosen[n-1] == i-1
		if !follows {
			sentence = label.Capitalise(connective.Get().ReplaceAllString(sentence, ""))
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
	plain := chatter.Get().ReplaceAllString(signpost.Get().ReplaceAllString(text, ""), "")
	plain = narration.Get().ReplaceAllString(plain, "$1")
	if plain != text {
		return label.Capitalise(plain)
	}
	return text
}

// title is the chosen sentence that best stands for the passage: a likely one that names its subject and needs no cutting.
func (p passage) title() string {
	best, most := "", 0.0
	for _, i := range p.chosen {
		s := p.turn[i]
		candidate := title(tidy(s))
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
			{phrasesOf(candidate).Has(dependent), 0.1},
			{s.Introduces() || s.Asks() || len(prose.Terms(candidate)) < fewestTerms, 0.25},
			{s.Signals.Has(score.Self | score.Reader | score.Hedge | score.Edit), 0.6},
			{strings.HasSuffix(candidate, "…"), 0.6},
			{len(entity.Extract(candidate)) == 0, 0.7},
			{i > p.chosen[0] && !s.Signals.Has(score.Diagnosis), 0.6}, // A later sentence leans on the first.
		} {
			if flaw.present {
				merit *= flaw.factor
			}
		}
		if merit > most {
			best, most = candidate, merit
		}
	}
	return best
}

// title makes a title of a sentence from the middle of a conversation.
func title(sentence string) string {
	return label.TitleWithin(label.Capitalise(connective.Get().ReplaceAllString(sentence, "")), titleLength)
}

// subject returns what a passage is about, if its first sentence leans on something that it does not hold.
func (r *reading) subject(p passage) string {
	first := p.turn[p.chosen[0]]
	if first.FromPerson || !isDependent(first) || connective.Get().MatchString(first.Text) {
		return ""
	}
	return topic(r.Prompt, subjectBytes)
}

// topic returns the opening sentences of a person's own words, or "" if they name nothing or are nobody else's business.
func topic(prompt string, limit int) string {
	var told []string
	size := 0
	for _, s := range score.Read(typed.OwnWords(prompt), "") {
		if s.Kind == prose.Code || len(prose.Terms(s.Text)) < fewestTerms || s.Asks() && size > 0 || typed.Personal(s.Text) {
			continue
		}
		size += len(s.Text)
		if size > limit && len(told) > 0 {
			break
		}
		told = append(told, tidy(s))
	}
	return label.Shorten(strings.Join(told, " "), limit)
}

// example returns the code block that a chosen sentence leads into or comments on.
func (p passage) example() string {
	for _, i := range slices.Concat([]int{p.core}, p.chosen) {
		beside := i + 1
		if !p.turn[i].Introduces() && isDependent(p.turn[i]) {
			beside = i - 1
		}
		if block, ok := p.turn.Neighbour(i, beside); ok && block.Kind == prose.Code && len(block.Text) <= exampleBytes {
			_, code, _ := strings.Cut(block.Text, "\n")
			return strings.TrimRight(code, "`~ \r\n")
		}
	}
	return ""
}
