package kb

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/protocol/github"
	"github.com/cairn/cairn/pkg/schema"
)

const howToAnswer = `Cairn proposes these changes to what your coding agents are told. None is in force until you merge.

- **Merge** to approve. **Edit** a file first to correct it; Cairn leaves your commits alone.
- **Remove** a new file, or undo the change to an existing one, to reject it. **Close** to reject them all.
- What you reject is not proposed again. To retract a merge, **revert** it.
`

// describePull gives each lesson and why it is proposed. It is built from the lessons and from facts about their
// evidence, and never from a quote: whoever can read the repository may not be allowed to read the session.
func describePull(project string, offered []proposal, notOffered int) (title, body string) {
	title = fmt.Sprintf("Review %s to what agents know of %s", plural.Count(len(offered), "change"), project)
	if len(offered) == 1 {
		title = clip.Words(offered[0].note().String(), maxSubjectLength)
	}
	var footer string
	if notOffered > 0 {
		footer = fmt.Sprintf("\n%d more will follow in the next pull request.\n", notOffered)
	}
	// Long lessons are cut until all fit. Their files hold the rest.
	for lessonChars := 1000; ; lessonChars /= 2 {
		body = howToAnswer
		for _, p := range offered {
			body += p.describe(lessonChars)
		}
		if body += footer; utf8.RuneCountInString(body) <= github.MaxBodyChars || lessonChars < 60 {
			return title, clip.Chars(body, github.MaxBodyChars)
		}
	}
}

// note says what approval would do, in the words of a commit.
func (p proposal) note() note {
	switch {
	case p.isNew():
		return note{verb: verbAdd, memory: &p.record.Memory, origin: originOf(p.record, verbAdd)}
	case p.successor != nil:
		return note{verb: "Supersede", memory: &p.record.Memory}
	case p.change.Retires():
		return note{verb: "Retire", memory: &p.record.Memory}
	}
	return note{verb: "Update", memory: &p.change.View(p.record.Memory).Memory}
}

func (p proposal) describe(lessonChars int) string {
	n := p.note()
	heading := fmt.Sprintf("%s %s: %s", n.verb, n.memory.Type, asText(n.memory.Title, 120))
	return fmt.Sprintf("\n### %s\n\n> %s\n\n**Why:** %s\n", heading, asText(n.memory.Content, lessonChars), p.why())
}

func (p proposal) why() string {
	switch {
	case p.successor != nil:
		return fmt.Sprintf("“%s” corrects it.", asText(p.successor.Title, 120))
	case p.change != nil && p.change.Retires():
		return asText(p.change.Values.StatusReason, 200) + "."
	case p.change != nil:
		return "Later evidence changes its " + strings.ReplaceAll(strings.Join(p.change.Fields, ", "), "_", " ") + "."
	}
	r := p.record
	why := "An agent concluded it"
	switch {
	case r.Source == schema.SourceImport && len(r.RuleFiles) > 0:
		why = "It was imported from " + asText(r.RuleFiles[0], 100)
	case r.Source == schema.SourceImport:
		why = "It was imported"
	case r.Source == schema.SourceDistiller:
		why = "A CI run showed it"
	case r.Source == schema.SourceManual:
		why = "A service entered it"
	case r.Basis == schema.BasisStated:
		why = "A person stated it"
	case r.Basis == schema.BasisObserved:
		why = "A command's result showed it"
	}
	if from := originOf(r, verbAdd).String(); from != "" {
		why += " (" + asText(from, 120) + ")"
	}
	why += "."
	if r.Sightings > 1 {
		why += fmt.Sprintf(" It has come up %d times, independently.", r.Sightings)
	} else if r.Tentative {
		why += " Nothing has confirmed it yet."
	}
	if len(r.ConflictsWith) > 0 {
		why += fmt.Sprintf(" **It disagrees with another lesson**: see `cairn show %.8s`.", r.ConflictsWith[0])
	}
	return why
}

// asText puts a lesson's words on one line on which GitHub finds no HTML, link, mention or issue to close.
// Code spans stay as they are, since nothing in them has an effect.
func asText(text string, limit int) string {
	const invisible = "\u200b"
	disarm := strings.NewReplacer("<", "&lt;", "&", "&amp;", "`", "\\`", `\`, `\\`, "[", `\[`,
		"@", "@"+invisible, "#", "#"+invisible, "://", ":"+invisible+"//", "GH-", "GH"+invisible+"-")
	text = clip.Words(oneLine(text), limit)
	parts := strings.Split(text, "`")
	if simpleSpans := len(parts)%2 == 1 && !strings.Contains(text, "``"); !simpleSpans {
		return disarm.Replace(text)
	}
	for i := 0; i < len(parts); i += 2 {
		parts[i] = disarm.Replace(parts[i])
	}
	return strings.Join(parts, "`")
}
