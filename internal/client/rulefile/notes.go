package rulefile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/pkg/schema"
)

var (
	// aboutThePerson is a heading or a file's name under which an agent notes who its user is.
	aboutThePerson = lazy.Regexp(`(?i)(?:^|[^a-z])(?:user(?:['’]?s)?[ _-](?:prefs|preferences?|profile|info|context|background|role|style)|` +
		`personal|about (?:me|the user))(?:[^a-z]|$)|^(?:user|preferences)(?:\.md)?$`)
	// indexEntry is a line that points to another note, and sums it up whether or not that note is personal.
	indexEntry = lazy.Regexp(`\]\([^):]*\.md\)|\[\[|^\W*[\w/-]+\.md\b`)
	wikiLink   = lazy.Regexp(`\[\[([^\]]+)\]\]`)

	taskGroup = lazy.Regexp(`(?i)^task group:\s*`)
	// workingFolder is one of the folders after "applies_to:". A path may hold spaces, so it runs to the next separator.
	workingFolder = lazy.Regexp(`(?i)(?:cwd\s*=\s*|, | and | or )` + "[`\"']?" + `((?:/|~/|[A-Z]:\\)(?:[^;,` + "`\"'" + `]*?))` +
		"[`\"']?" + `(?:$|;| plus | reuse_rule|(,| and | or ))`)
	taskReference = lazy.Regexp(`(?i)\s*\[(?:task \d+|ad-hoc note)\]`)
)

// noteKinds are the types that Claude Code gives its notes, with the type of memory that each is unless its words say otherwise.
func noteKinds() map[string]schema.Type {
	return map[string]schema.Type{
		"user": schema.TypeConvention, "feedback": schema.TypeConvention, "project": schema.TypePattern, "reference": schema.TypeCue,
	}
}

// isTypedNote recognises one of Claude Code's notes by its front matter, wherever it has been copied.
func (d *Document) isTypedNote() bool {
	kind := d.fields.word("type")
	_, known := noteKinds()[kind]
	isDescribed := d.fields.text("name") != "" && d.fields.text("description") != ""
	return kind == "user" || kind == "feedback" || known && isDescribed
}

// addTypedNote adds a note as one memory, in the words that its model chose.
func (d *Document) addTypedNote() {
	d.isOneSubject = true
	description := d.fields.text("description")
	body := wikiLink.Get().ReplaceAllString(render(slices.DeleteFunc(slices.Clone(d.blocks), isTask)), "$1")
	content := clip.Words(cmp.Or(body, description), largestText)
	if content == "" {
		return
	}
	kind := d.fields.word("type")
	rule := schema.Rule{
		Title: label.Title(cmp.Or(description, content)), Content: content, Basis: schema.BasisClaimed,
		Type: label.Type(content, "", cmp.Or(noteKinds()[kind], schema.TypePattern)), Category: label.Category(content, ""),
	}
	if kind == "user" || aboutThePerson.Get().MatchString(path.Base(d.Name)) {
		rule.Scope = schema.ScopePersonal
	}
	d.add(Rule{Rule: rule})
}

// ReadClaudeNote reads a file of Claude Code's auto memory. Older versions wrote topics with no front matter,
// and notes in the index itself.
func ReadClaudeNote(name string, data []byte) (*Document, error) {
	d, err := parse(name, data)
	if err != nil {
		return nil, err
	}
	if d.fields.word("type") != "" {
		d.addTypedNote()
		return d, nil
	}
	blocks := d.blocks
	if strings.EqualFold(path.Base(name), "MEMORY.md") {
		blocks = slices.DeleteFunc(slices.Clone(blocks), func(b block) bool { return b.kind != heading && indexEntry.Get().MatchString(b.text) })
	}
	root := outline(blocks)
	if len(root.children) > 0 && strings.Contains(strings.ToLower(root.children[0].heading), "memory") {
		root.children[0].heading = ""
	}
	d.addSection(root, place{})
	for i, rule := range d.Rules {
		d.Rules[i].Basis = schema.BasisClaimed
		if aboutThePerson.Get().MatchString(path.Base(name)) || slices.ContainsFunc(rule.topics, aboutThePerson.Get().MatchString) {
			d.Rules[i].Scope = schema.ScopePersonal
		}
	}
	return d, nil
}

// ReadCodexNotes reads Codex's MEMORY.md, which holds the notes of all projects. It takes the groups that name
// a folder which is wanted.
func ReadCodexNotes(name string, data []byte, wanted func(dir string) bool) (*Document, error) {
	d, err := parse(name, data)
	if err != nil {
		return nil, err
	}
	for _, group := range outline(d.blocks).all() {
		if !taskGroup.Get().MatchString(group.heading) || !slices.ContainsFunc(workingFolders(group), wanted) {
			continue
		}
		for _, part := range group.children {
			d.addCodexPart(taskGroup.Get().ReplaceAllString(group.heading, ""), part)
		}
	}
	return d, nil
}

// IsCodexNotes recognises Codex's MEMORY.md by its first group.
func IsCodexNotes(data []byte) bool {
	text := strings.ToLower(textfile.Decode(data))
	return strings.Contains(text, "# task group:") && strings.Contains(text, "applies_to:")
}

func workingFolders(group *section) []string {
	_, rest, _ := strings.Cut(render(group.blocks), "applies_to:")
	rest, _, _ = strings.Cut(rest, "\n")
	rest, _, _ = strings.Cut(rest, "reuse_rule")
	rest = strings.TrimSpace(rest)
	var folders []string
	for {
		at := workingFolder.Get().FindStringSubmatchIndex(rest)
		if at == nil {
			return folders
		}
		folders = append(folders, strings.TrimSpace(rest[at[2]:at[3]]))
		rest = rest[at[3]:]
	}
}

// addCodexPart adds each item under one of the three headings that hold lessons. The others list Codex's own files.
func (d *Document) addCodexPart(group string, part *section) {
	rule := schema.Rule{Basis: schema.BasisClaimed}
	switch heading := strings.ToLower(topicOf(part.heading)); {
	case strings.HasPrefix(heading, "user preferences"):
		rule.Type, rule.Scope = schema.TypeConvention, schema.ScopePersonal
	case strings.HasPrefix(heading, "reusable knowledge"):
		rule.Type = schema.TypePattern
	case strings.HasPrefix(heading, "failures"):
		rule.Type = schema.TypeGotcha
	default:
		return
	}
	for _, b := range part.blocks {
		text := clip.Words(taskReference.Get().ReplaceAllString(b.text, ""), largestText)
		if b.kind == code || strings.HasPrefix(strings.ToLower(text), "related skill") || !saysSomething(passage{text: text}) {
			continue
		}
		item := rule
		item.Title, item.Category = label.Capitalise(label.Title(text)), label.Category(text, "")
		item.Content = label.Capitalise(text) + "\n\nNoted while working on: " + clip.Words(group, longestCaveat)
		d.add(Rule{Rule: item})
	}
}
