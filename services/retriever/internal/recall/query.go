package recall

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	// A query is searched by its parts as well once it is longer than this, or has more lines.
	plainBytes = 600
	plainLines = 3
	// wholeBytes is about what the model reads, and endBytes a long sentence.
	wholeBytes = 1200
	endBytes   = 300
	// Past commandBytes, a command is the text of a file or script.
	commandBytes = 8 << 10
)

// Query is a request for cues, ready to be embedded and then searched.
type Query struct {
	// Texts are searched one by one, and a memory scores by the one it fits best.
	Texts     []SearchText
	situation situation
	// isLong marks a prompt that probably holds something pasted.
	isLong bool
}

// SearchText is one text to search for.
type SearchText struct {
	Text string
	// Vector is Text's, or the zero Vector for a search by keyword alone.
	Vector vectors.Vector
	// Baseline is the cosine that the model gives to unrelated texts.
	Baseline float32
	// Multilingual says that the model understands scripts other than Latin.
	Multilingual bool

	terms []terms.Term
	// incidental marks machine output, which calls up only a strong match.
	incidental bool
}

// NewQuery works out what to search for. Small talk is not searched. A long text, such as a pasted log, is also
// searched by its first and last sentences, and by what went wrong in it.
func NewQuery(request *schema.CueRequest) *Query {
	q := &Query{}
	q.situation.addFiles(request.Files, request.Edited)
	q.situation.commands = parseCommands(clip.Start(request.Command, commandBytes))
	text := strings.TrimSpace(request.Query)
	if request.Unasked {
		text = typed.Prompt(text)
	}
	q.isLong = len(text) > plainBytes || strings.Count(text, "\n") >= plainLines
	if q.isLong {
		q.searchFor(firstSentence(text), false)
		q.searchFor(lastSentence(text), false)
		q.addFailures(failure.InText(text))
	}
	q.searchFor(clip.Start(text, wholeBytes), len(text) > 4*wholeBytes)

	if message := strings.TrimSpace(request.Error); message != "" {
		q.situation.errors.AddLines(message)
		if failures := failure.InText(message); len(failures) > 0 {
			q.addFailures(failures)
		} else {
			q.searchFor(clip.End(message, endBytes), true)
		}
	}
	return q
}

func (q *Query) baseline() float32 {
	if len(q.Texts) == 0 {
		return 0
	}
	return q.Texts[0].Baseline
}

func (q *Query) addFailures(failures []failure.Failure) {
	if len(failures) > 0 {
		q.situation.errors.AddFailures(failures)
		q.searchFor(clip.Start(failures[0].Title, endBytes), true)
	}
}

func (q *Query) searchFor(text string, incidental bool) {
	list := terms.Of(text)
	if !terms.IsSmallTalk(list) && !slices.ContainsFunc(q.Texts, func(a SearchText) bool { return a.Text == text }) {
		q.Texts = append(q.Texts, SearchText{Text: text, terms: list, incidental: incidental})
	}
}

// firstSentence returns the opening line, up to its last question mark if it has one. It passes over a bare greeting.
func firstSentence(text string) string {
	for line := range strings.Lines(clip.Start(text, endBytes)) {
		if end := strings.LastIndexAny(line, "?？"); end > 0 {
			line = line[:end] + "?"
		}
		if !terms.IsSmallTalk(terms.Of(line)) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// lastSentence returns the closing line, or its last sentence if the line is long. It passes over a bare "thanks".
func lastSentence(text string) string {
	ending := clip.End(text, endBytes)
	for i, line := range slices.Backward(strings.Split(ending, "\n")) {
		if start := strings.LastIndex(line, ". "); i == 0 && len(ending) < len(text) && start >= 0 {
			line = line[start+1:]
		}
		if !terms.IsSmallTalk(terms.Of(line)) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}
