package kb

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	maxSubjectLength = 72
	// maxListed bounds the memories that a commit's body names.
	maxListed = 50
	// ownTrailer marks the commits whose changes are Cairn's and no person's.
	ownTrailer = "Cairn-Project: "
)

// note is what a commit did to one memory.
type note struct {
	verb   string
	memory *schema.Memory
}

func (n note) String() string {
	return fmt.Sprintf("%s %s: %s", n.verb, n.memory.Type, oneLine(n.memory.Title))
}

func verbFor(r *memories.Record, existed bool, changed []string) string {
	only := func(fields ...string) bool {
		return !slices.ContainsFunc(changed, func(field string) bool { return !slices.Contains(fields, field) })
	}
	switch {
	case r.Status == schema.StatusDeleted:
		return "Delete"
	case r.Unapproved:
		return "Withdraw"
	case !existed:
		return "Add"
	case slices.Contains(changed, "status"):
		return map[schema.Status]string{
			schema.StatusActive: "Restore", schema.StatusSuperseded: "Supersede", schema.StatusStale: "Retire stale", schema.StatusWithheld: "Withhold",
		}[r.Status]
	case r.HumanVerified && slices.Contains(changed, "human_verified") && only("human_verified", "confidence"):
		return "Verify"
	case only("confidence", "basis") && !r.HumanVerified && r.Sightings > 1:
		return "Reinforce"
	}
	return "Update"
}

// commitMessage says what was learnt, and names the events behind it in trailers.
func commitMessage(project string, notes []note, announcements []announcement) string {
	trailers := []string{ownTrailer + project}
	for _, n := range notes[:min(len(notes), maxListed)] {
		trailers = append(trailers, "Cairn-Memory: "+n.memory.ID)
	}
	seen := map[string]bool{}
	for _, a := range announcements {
		trailer := "Cairn-Event: " + oneLine(a.cause.Source+" "+a.cause.ID)
		if a.cause.ID == "" {
			trailer = "Cairn-Actor: " + oneLine(a.actor)
		}
		if !seen[trailer] && (a.cause.ID != "" || a.actor != "") {
			trailers, seen[trailer] = append(trailers, trailer), true
		}
	}
	return describe(notes) + "\n\n" + strings.Join(trailers, "\n") + "\n"
}

// handEditMessage is for changes that a person saved in the work tree. It lacks ownTrailer, because they are theirs.
func handEditMessage(notes []note) string {
	return describe(notes) + "\n\nChanged by hand in the work tree, and committed by Cairn.\n"
}

// describe leads with a new lesson if there is one, and lists the changes unless the subject has said it all.
func describe(notes []note) string {
	if len(notes) == 0 {
		return "Record the knowledge folder's files"
	}
	first := notes[max(0, slices.IndexFunc(notes, func(n note) bool { return n.verb == "Add" }))].String()
	var rest string
	if len(notes) > 1 {
		rest = fmt.Sprintf(" (and %d more)", len(notes)-1)
	}
	subject := shorten(first, maxSubjectLength-len(rest)) + rest
	if subject == first {
		return subject
	}
	lines := []string{subject, ""}
	for _, n := range notes[:min(len(notes), maxListed)] {
		lines = append(lines, "- "+shorten(n.String(), 4*maxSubjectLength))
	}
	if len(notes) > maxListed {
		lines = append(lines, fmt.Sprintf("- and %d more", len(notes)-maxListed))
	}
	return strings.Join(lines, "\n")
}

// isOwnCommit looks only at the last paragraph, where trailers are.
func isOwnCommit(message string) bool {
	message = strings.TrimSpace(message)
	start := strings.LastIndex(message, "\n\n")
	return start >= 0 && strings.Contains(message[start:], "\n"+ownTrailer)
}

func shorten(text string, length int) string {
	runes := []rune(text)
	if len(runes) <= length {
		return text
	}
	cut := string(runes[:length])
	if end := strings.LastIndexByte(cut, ' '); end > len(cut)/2 {
		return strings.TrimRight(cut[:end], " ,;:") + "…"
	}
	return string(runes[:length-1]) + "…"
}

// oneLine keeps text from starting a trailer or steering a terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
