package kb

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/lib/clip"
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

// The verbs that other code looks for.
const (
	verbAdd       = "Add"
	verbReinforce = "Reinforce"
)

// note is what a commit did to one memory.
type note struct {
	verb   string
	memory *schema.Memory
	origin origin
}

// origin is whose work a lesson came from, and where their code stood. Any part may be unknown.
type origin struct{ person, branch, commit string }

// originOf gives the first sighting's origin for a new file, and the latest's for a reinforcement.
func originOf(r *memories.Record, verb string) origin {
	var e schema.Evidence
	switch {
	case verb == verbAdd && len(r.Evidence) == 0:
		e.UserID = r.Author
	case verb == verbAdd:
		e = r.Evidence[0]
	case verb == verbReinforce && len(r.Evidence) > 0:
		e = r.Evidence[len(r.Evidence)-1]
	}
	return origin{oneLine(e.UserID), oneLine(e.Branch), oneLine(e.Commit)}
}

// String gives "ana, on fix-retry, at 1a2b3c4d".
func (o origin) String() string {
	var parts []string
	for _, part := range [][2]string{{"", o.person}, {"on ", o.branch}, {"at ", clip.Start(o.commit, 8)}} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, ", ")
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
		return verbAdd
	case slices.Contains(changed, "status"):
		return map[schema.Status]string{
			schema.StatusActive: "Restore", schema.StatusSuperseded: "Supersede",
			schema.StatusStale: "Retire stale", schema.StatusWithheld: "Withhold",
		}[r.Status]
	case r.HumanVerified && slices.Contains(changed, "human_verified") && only("human_verified", "confidence"):
		return "Verify"
	case only("confidence", "basis") && !r.HumanVerified && r.Sightings > 1:
		return verbReinforce
	}
	return "Update"
}

// commitMessage says what was learnt, and names in trailers the people, code and events behind it.
func commitMessage(project string, notes []note, announcements []announcement) string {
	trailers := []string{ownTrailer + project}
	seen := map[string]bool{}
	add := func(key, value string) {
		if trailer := key + ": " + value; value != "" && !seen[trailer] {
			seen[trailer] = true
			trailers = append(trailers, trailer)
		}
	}
	listed := notes[:min(len(notes), maxListed)]
	for _, n := range listed {
		add("Cairn-Memory", n.memory.ID)
	}
	for _, n := range listed {
		add("Cairn-Person", n.origin.person)
		add("Cairn-Branch", n.origin.branch)
		add("Cairn-Code-Commit", n.origin.commit)
	}
	for _, a := range announcements {
		if a.cause.ID != "" {
			add("Cairn-Event", oneLine(a.cause.Source+" "+a.cause.ID))
		} else {
			add("Cairn-Actor", oneLine(a.actor))
		}
	}
	return describe(notes) + "\n\n" + strings.Join(trailers, "\n") + "\n"
}

// proposalMessage is for a commit on the branch of proposals. One with no notes only takes in the main branch.
func proposalMessage(project string, notes []note) string {
	if len(notes) == 0 {
		return "Bring the proposals up to date\n\n" + ownTrailer + project + "\n"
	}
	return commitMessage(project, notes, nil)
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
	first := notes[max(0, slices.IndexFunc(notes, func(n note) bool { return n.verb == verbAdd }))].String()
	var rest string
	if len(notes) > 1 {
		rest = fmt.Sprintf(" (and %d more)", len(notes)-1)
	}
	subject := clip.Words(first, maxSubjectLength-len(rest)) + rest
	if subject == first {
		return subject
	}
	lines := []string{subject, ""}
	for _, n := range notes[:min(len(notes), maxListed)] {
		line := "- " + clip.Words(n.String(), 4*maxSubjectLength)
		if from := n.origin.String(); from != "" && len(notes) > 1 {
			line += " (" + from + ")"
		}
		lines = append(lines, line)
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

// oneLine keeps text from starting a trailer or steering a terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
