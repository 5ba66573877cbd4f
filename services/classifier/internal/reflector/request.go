package reflector

import (
	"cmp"
	_ "embed" // for the instructions
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/schema"
)

//go:embed instructions.txt
var instructions string

const (
	// shortID is how much of an id the request shows, as the command line does.
	shortID      = 8
	contentChars = 500
	titleChars   = 120
)

// Known is a stored memory that a request may name.
type Known struct {
	schema.Memory
	// Shown says that the session's agent was told it.
	Shown bool
	// Draft says that the built-in classifier took it from this session.
	Draft bool
	// Nearness to the session decides which of the others the request holds.
	Nearness float64
}

// Offer is how a request showed a memory. It bounds what the answer may do with it.
type Offer struct {
	ID    string `json:"id"`
	Shown bool   `json:"shown,omitempty"`
	Draft bool   `json:"draft,omitempty"`
	// TitleOnly memories can only be reinforced: the model has not read enough of them to replace or retire them.
	TitleOnly bool `json:"title_only,omitempty"`
}

// Request is the text for the model, and the memories that it names.
type Request struct {
	Text   string
	Offers []Offer
}

// NewRequest adds the instructions and as many of the known memories as fit: the drafts, those that were shown, and then
// the nearest.
func NewRequest(digest *Digest, known []Known) Request {
	opening := strings.Replace(instructions, "{{language}}", digest.options.Language, 1)
	closing := "</memories>\n\n<session>\n" + digest.text + "</session>\n\nNow give the JSON object.\n"
	room := min(digest.options.MaxTokens-injected.Tokens(opening+closing)-10, digest.options.MaxTokens/4)
	// The last third of the room is for titles, which are enough to recognise a lesson that comes up again.
	titlesRoom := room / 3

	var request Request
	var listed strings.Builder
	for _, memory := range MostNeeded(known) {
		titleOnly := room <= titlesRoom && !memory.Draft
		entry := digest.options.Redact(writeMemory(memory, titleOnly))
		room -= injected.Tokens(entry)
		if room < 0 {
			break
		}
		listed.WriteString(entry)
		request.Offers = append(request.Offers, Offer{ID: memory.ID, Shown: memory.Shown, Draft: memory.Draft, TitleOnly: titleOnly})
	}
	request.Text = opening + "\n<memories>\n" + listed.String() + closing
	return request
}

// EstimateTokens is about what the request for a digest will hold, with the room for memories half used.
func EstimateTokens(digest *Digest) int {
	return injected.Tokens(instructions) + injected.Tokens(digest.text) + digest.options.MaxTokens/8
}

// MostNeeded puts memories in the order in which a request takes them.
func MostNeeded(known []Known) []Known {
	return slices.SortedStableFunc(slices.Values(known), moreNeeded)
}

func moreNeeded(a, b Known) int {
	rank := func(k Known) int {
		switch {
		case k.Draft:
			return 0
		case k.Shown:
			return 1
		}
		return 2
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Nearness, a.Nearness), cmp.Compare(a.ID, b.ID))
}

func writeMemory(memory Known, titleOnly bool) string {
	marks := ""
	for _, mark := range []struct {
		name string
		set  bool
	}{
		{"draft", memory.Draft}, {"shown", memory.Shown}, {"always", memory.Always}, {"verified", memory.HumanVerified},
		{"stated", memory.Basis == schema.BasisStated}, {"rule_file", memory.Source == schema.SourceImport},
		{"personal", memory.Scope == schema.ScopePersonal},
	} {
		if mark.set {
			marks += " " + mark.name
		}
	}
	text := clip.Line(memory.Title, titleChars)
	if !titleOnly {
		text += "\n" + clip.Line(memory.Content, contentChars) + writeTriggers(memory.Triggers)
	}
	return fmt.Sprintf("<memory id=%q%s>%s</memory>\n", clip.Start(memory.ID, shortID), marks, defuse(text))
}

// writeTriggers shows them so that a revision can keep those that still hold.
func writeTriggers(triggers schema.Triggers) string {
	all := slices.Concat(triggers.Paths, triggers.Commands, triggers.Errors)
	if len(all) == 0 {
		return ""
	}
	return "\nTriggers: " + clip.Line(strings.Join(all, " ; "), titleChars*2)
}
