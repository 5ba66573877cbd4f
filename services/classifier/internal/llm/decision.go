package llm

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	maxLessons     = 3
	shortestQuote  = 12 // characters; a shorter one could be found in any turn
	longestText    = 2000
	longestTitle   = 200
	statedStart    = 0.7
	extractedStart = 0.6
)

// Decision is the model's checked answer. One with no lessons is a skip.
type Decision struct {
	Reasoning string
	Lessons   []Lesson
}

// Lesson is a proposal that rests on the turn's own words.
type Lesson struct {
	// Memory has a type, title, content, basis and confidence, and may have a code example.
	Memory schema.Memory
	// Quote is a span of the turn, as the turn has it.
	Quote string
	// Reinforces and Supersedes name a memory that the model found. At most one is set.
	Reinforces, Supersedes string
}

type proposal struct {
	Action, Title, Content, Quote string
	Type                          schema.Type
	MemoryID                      string `json:"memory_id"`
	CodeExample                   string `json:"code_example"`
}

func (d *deliberation) decide(call toolCall) (*Decision, error) {
	var arguments struct {
		Reasoning string
		Lessons   []proposal
	}
	if err := json.Unmarshal([]byte(call.arguments), &arguments); err != nil {
		return nil, fmt.Errorf("the arguments of %s do not fit its schema: %w", call.name, err)
	}
	decision := &Decision{Reasoning: clip.Middle(d.redact(arguments.Reasoning), longestText)}
	switch count := len(arguments.Lessons); {
	case decision.Reasoning == "":
		return nil, errors.New("reasoning is required")
	case call.name == skipTool && count > 0:
		return nil, fmt.Errorf("%s takes no lessons", skipTool)
	case call.name == recordTool && (count == 0 || count > maxLessons):
		return nil, fmt.Errorf("%s takes 1 to %d lessons", recordTool, maxLessons)
	}
	for i, proposed := range arguments.Lessons {
		lesson, err := d.check(proposed)
		if err != nil {
			return nil, fmt.Errorf("lesson %d: %w", i+1, err)
		}
		decision.Lessons = append(decision.Lessons, lesson)
	}
	return decision, nil
}

func (d *deliberation) check(p proposal) (Lesson, error) {
	lesson := Lesson{Memory: schema.Memory{Type: p.Type, Title: d.redact(p.Title), Content: d.redact(p.Content)}}
	memory := &lesson.Memory
	memory.Normalize()
	if err := errors.Join(memory.Validate(), suggest.OneOf("action", p.Action, "add", "reinforce", "supersede")); err != nil {
		return Lesson{}, err
	}
	if len(memory.Title) > longestTitle || max(len(memory.Content), len(p.Quote), len(p.CodeExample)) > longestText {
		return Lesson{}, fmt.Errorf("a title may have %d bytes, and other fields %d", longestTitle, longestText)
	}
	if utf8.RuneCountInString(strings.TrimSpace(p.Quote)) < shortestQuote {
		return Lesson{}, fmt.Errorf("quote needs at least %d characters", shortestQuote)
	}
	if lesson.Quote = locate(p.Quote, d.turn.Prompt); lesson.Quote != "" {
		memory.Basis, memory.Confidence = schema.BasisStated, statedStart
	} else if lesson.Quote = locate(p.Quote, d.turn.Response); lesson.Quote != "" {
		memory.Basis, memory.Confidence = schema.BasisClaimed, extractedStart
	} else {
		return Lesson{}, errors.New("quote is not a passage of the prompt or the response")
	}
	memory.CodeExample = locate(p.CodeExample, d.turn.Response+"\n"+d.turn.Prompt) // invented code is dropped

	switch {
	case p.Action == "add":
	case !d.seen[p.MemoryID]:
		return Lesson{}, fmt.Errorf("memory_id %.40q is not one that %s gave", p.MemoryID, searchTool)
	case p.Action == "reinforce":
		lesson.Reinforces = p.MemoryID
	default:
		lesson.Supersedes = p.MemoryID
	}
	return lesson, nil
}

func (d *deliberation) redact(text string) string {
	return strings.TrimSpace(d.env.Redactors.For(d.turn.Project).Text(text))
}

// locate returns the span of text that quote copies, or "". Models tidy what they copy, so spacing, emphasis and the
// style of quotation marks may differ.
func locate(quote, text string) string {
	if quote = strings.TrimSpace(quote); strings.Contains(text, quote) {
		return quote
	}
	wanted, _ := simplify(quote)
	simple, offsets := simplify(text)
	at := strings.Index(simple, wanted)
	if at < 0 || len(wanted) < shortestQuote/2 {
		return ""
	}
	return text[offsets[at] : offsets[at+len(wanted)-1]+1]
}

// simplify drops what locate ignores, and gives the offset in text of each byte that it keeps.
func simplify(text string) (simple string, offsets []int) {
	var kept []byte
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		for end := i + size; i < end; i++ {
			if !unicode.IsSpace(r) && !strings.ContainsRune("*`'\"‘’“”", r) {
				kept, offsets = append(kept, text[i]), append(offsets, i)
			}
		}
	}
	return string(kept), offsets
}
