// Package rulefile reads what a team and its agents have written down: rule files (AGENTS.md, CLAUDE.md, Cursor rules,
// Copilot instructions), decision records, agents' own notes and plain Markdown. It gives rules that can each be read
// alone, and that mean what they meant in their file.
package rulefile

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/pkg/schema"
)

// MaxSize is the largest file that is read.
const MaxSize = 2 << 20

// bytesPerStrayNUL tells text with a slip in it from compressed data, in which one byte in 256 is NUL.
const bytesPerStrayNUL = 1000

var (
	terminalCodes = lazy.Regexp(`\x1b\[[0-9;]*m|\x00`)
	comment       = lazy.Regexp(`(?ms)^[ \t]*<!--.*?-->`)
)

// Document is a file that has been read.
type Document struct {
	// Name is the file's slash-separated path from the repository's root.
	Name  string
	Rules []Rule

	fields frontMatter
	blocks []block
	// isOneSubject marks a file that is one memory, whatever its words: a decision record, or an agent's note.
	isOneSubject bool
	keys         map[string]bool
	// These are made when FateOf first needs them.
	ruleWords []string
	pieces    []piece
	framing   map[string]bool
}

// Rule is a rule, with what is needed to tell how it stands to other rules.
type Rule struct {
	schema.Rule
	// record is set if the rule is a decision record.
	record *record
	// topics are the headings above it.
	topics []string
	// qualifiers are the headings and sentences that overturn or limit its words.
	qualifiers []string
}

// Split gives the rules that a file holds in force.
func Split(name string, data []byte) ([]schema.Rule, error) {
	d, err := Read(name, data)
	if err != nil {
		return nil, err
	}
	var rules []schema.Rule
	for _, rule := range d.Rules {
		if rule.Retired == "" {
			rules = append(rules, rule.Rule)
		}
	}
	return rules, nil
}

// Read reads the file whose slash-separated path from the repository's root is name.
func Read(name string, data []byte) (*Document, error) {
	d, err := parse(name, data)
	if err != nil {
		return nil, err
	}
	if d.isTypedNote() {
		d.addTypedNote()
	} else {
		d.addSections()
	}
	return d, nil
}

func parse(name string, data []byte) (*Document, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB for a rule file or note", MaxSize>>20)
	}
	text := textfile.Decode(data)
	if strings.Count(text, "\x00") > len(text)/bytesPerStrayNUL+1 {
		return nil, errors.New("it is not text")
	}
	text = typed.WithoutPrivate(norm.NFC.String(terminalCodes.Get().ReplaceAllString(text, "")))
	lines := strings.Split(strings.ReplaceAll(text, "\u00a0", " "), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t\x1a")
	}
	fields, lines := cutFrontMatter(lines)
	lines = strings.Split(comment.Get().ReplaceAllString(strings.Join(lines, "\n"), ""), "\n")
	return &Document{Name: name, fields: fields, blocks: parseBlocks(lines), keys: map[string]bool{}}, nil
}

// add keys a rule by its words, and leaves out one that the file has already stated.
func (d *Document) add(rule Rule) {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(rule.Content), " ")))
	rule.File, rule.Key = d.Name, "rule-"+hex.EncodeToString(sum[:12])
	if !d.keys[rule.Key] {
		d.keys[rule.Key] = true
		d.Rules = append(d.Rules, rule)
	}
}

// addSections walks the file's outline.
func (d *Document) addSections() {
	root := outline(d.blocks)
	if !IsRuleFile(d.Name) {
		if whole := readRecord(root, d.fields, d.Name); whole != nil {
			d.isOneSubject = true
			d.addRecord(whole)
			return
		}
	}
	at := place{folder: Folder(d.Name), caveats: d.fileCaveats()}
	at.paths = triggers(at.folder, d.fields.globs())
	if title := d.titleSection(root); title != nil {
		title.heading = ""
	}
	d.addSection(root, at)
}

// addSection adds the rules of a section and its subsections. It gives any caveat that is meant for the sections after it.
func (d *Document) addSection(s *section, at place) (forSiblings string) {
	topic := topicOf(s.heading)
	if otherHeading.Get().MatchString(topic) {
		return ""
	}
	if r := readLoggedRecord(s); r != nil {
		d.addRecord(r)
		return ""
	}
	at = at.under(topic)
	blocks, at := at.takeCaveats(s)
	parts, introduction := passages(withoutNonRules(blocks, topic))
	for _, p := range parts {
		for _, p.text = range pieces(p.text) {
			if saysSomething(p) && (p.text != introduction || len(s.children) == 0) {
				d.add(at.rule(p))
			}
		}
	}
	if len(s.children) == 0 {
		return introduction
	}
	at = at.qualifiedBy(introduction)
	fromSibling := ""
	for _, child := range s.children {
		if caveat := d.addSection(child, at.qualifiedBy(fromSibling)); announcesSections.Get().MatchString(caveat) {
			fromSibling = caveat
		}
	}
	return ""
}

// announcesSections tells a section's last words that are about the next sections from those about the section itself.
var announcesSections = lazy.Regexp(`(?i)\b(?:the following|below|(?:that|what) follows?)\b`)

// titleSection gives the heading of a file about a whole project or folder, which tells a reader nothing, or nil.
func (d *Document) titleSection(root *section) *section {
	isGeneral := IsRuleFile(d.Name) && !strings.Contains(d.Name, "/rules/") && !strings.Contains(d.Name, "/instructions/")
	if !isGeneral || len(root.children) == 0 || root.children[0].level != 1 {
		return nil
	}
	first := root.children[0]
	hasPeers := slices.ContainsFunc(root.children[1:], func(s *section) bool { return s.level == 1 })
	if topic := topicOf(first.heading); hasPeers || qualifies(topic) || namesCategory(topic) || otherHeading.Get().MatchString(topic) ||
		personaHeading.Get().MatchString(topic) {
		return nil
	}
	return first
}
