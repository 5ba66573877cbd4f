// Package rulefile splits agents' rule files (AGENTS.md, CLAUDE.md, Cursor rules, Copilot instructions) and plain
// Markdown notes into rules that can each be read alone.
package rulefile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/pkg/schema"
)

// MaxSize is the largest file that Split reads.
const MaxSize = 2 << 20

const (
	titleLength = 100
	// bytesPerStrayNUL tells text with a slip in it from compressed data, in which one byte in 256 is NUL.
	bytesPerStrayNUL = 1000
)

var terminalCodes = lazy.Regexp(`\x1b\[[0-9;]*m|\x00`)

// Split reads the file whose slash-separated path from the repository's root is name.
func Split(name string, data []byte) ([]schema.Rule, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB for a rule file or note", MaxSize>>20)
	}
	text := textfile.Decode(data)
	if strings.Count(text, "\x00") > len(text)/bytesPerStrayNUL+1 {
		return nil, errors.New("it is not text")
	}
	text = norm.NFC.String(terminalCodes.Get().ReplaceAllString(text, ""))
	lines := strings.Split(strings.ReplaceAll(text, "\u00a0", " "), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t\x1a")
	}
	globs, lines := cutFrontMatter(lines)
	lines = strings.Split(comment.Get().ReplaceAllString(strings.Join(lines, "\n"), ""), "\n")

	at := place{folder: Folder(name)}
	at.paths = triggers(at.folder, globs)
	at.general = IsRuleFile(name) && !strings.Contains(name, "/rules/") && !strings.Contains(name, "/instructions/")
	var rules []schema.Rule
	seen := map[string]bool{}
	for blocks := parseBlocks(lines); len(blocks) > 0; {
		if blocks[0].kind == heading {
			at.enter(blocks[0])
			blocks = blocks[1:]
			continue
		}
		end := slices.IndexFunc(blocks, func(b block) bool { return b.kind == heading })
		if end < 0 {
			end = len(blocks)
		}
		for _, p := range passages(blocks[:end]) {
			for _, p.text = range pieces(p.text) {
				if rule := at.rule(p); saysSomething(p) && !seen[rule.Content] {
					seen[rule.Content] = true
					rule.File, rule.Key = name, key(rule.Content)
					rules = append(rules, rule)
				}
			}
		}
		blocks = blocks[end:]
	}
	return rules, nil
}

func key(content string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(content), " ")))
	return "rule-" + hex.EncodeToString(sum[:12])
}

func saysSomething(p passage) bool {
	text := p.leadIn + " " + p.text
	if p.example == "" && p.shape == statement && len(text) < remarkSize && strings.HasSuffix(plain(text), ":") {
		return false // It only announces the next heading.
	}
	unspacedScript := strings.ContainsFunc(text, func(r rune) bool { return r > 0xe00 && unicode.IsLetter(r) })
	return len(strings.Fields(text)) >= 6 || strings.Contains(text, "`") || isDirective(strings.TrimSpace(text)) || unspacedScript
}

// A place is where in a repository and a file a passage stands.
type place struct {
	folder   string
	paths    []string
	headings []block
	// general marks a file about the whole project or folder, whose title therefore tells a reader nothing.
	general  bool
	sections int
}

func (at *place) enter(h block) {
	at.headings = slices.DeleteFunc(at.headings, func(open block) bool { return open.level >= h.level })
	h.text = topicOf(h.text)
	if at.sections++; at.sections == 1 && h.level == 1 && at.general && !negative.Get().MatchString(h.text) && !namesCategory(h.text) {
		h.text = ""
	}
	at.headings = append(at.headings, h)
}

// topics gives the outermost and the innermost heading that say something.
func (at *place) topics() []string {
	var topics []string
	for _, h := range at.headings {
		if h.text != "" {
			topics = append(topics[:min(len(topics), 1)], firstSentence(h.text, titleLength))
		}
	}
	return topics
}

// rule words a passage so that it can be read away from its file: an agent is shown the content alone.
func (at *place) rule(p passage) schema.Rule {
	topics := at.topics()
	context := strings.Join(topics, " › ")
	if at.folder != "" {
		context = strings.TrimSuffix("`"+at.folder+"` › "+context, " › ")
	}
	p.leadIn = pieces(p.leadIn)[0]
	body := p.body()
	rule := schema.Rule{Content: body, CodeExample: pieces(p.example)[0], Paths: at.paths, Title: at.title(p, topics)}
	if context != "" && p.shape != statement && p.leadIn == "" {
		rule.Content = context + ":\n" + body
	} else if context != "" {
		rule.Content = context + ": " + body
	}
	rule.Type, rule.Category = typeOf(p, context), label.Category(body, context)
	return rule
}

func (at *place) title(p passage, topics []string) string {
	var prefix []string
	if at.folder != "" {
		prefix = append(prefix, path.Base(at.folder))
	}
	subject := firstSentence(p.text, titleLength)
	switch {
	case p.shape != statement:
		prefix = append(prefix, topics[max(len(topics)-1, 0):]...)
		subject = cmp.Or(firstSentence(p.leadIn, titleLength), labels(p.text))
	case negative.Get().MatchString(p.leadIn) || len(subject) < 40 && p.leadIn != "":
		prefix = append(prefix, firstSentence(p.leadIn, 50))
	case len(topics) > 0 && (len(subject) < 50 || !p.alone || negative.Get().MatchString(topics[len(topics)-1])):
		prefix = append(prefix, topics[len(topics)-1])
	}
	title := strings.Join(slices.DeleteFunc(append(prefix, subject), isBlank), ": ")
	return cmp.Or(clip.Words(title, titleLength+20), "Notes")
}

// labels names a list by the opening words of its items.
func labels(list string) string {
	const enough = 45
	var names []string
	for line := range strings.Lines(list) {
		text, isComment := strings.CutPrefix(line, "# ")
		if match := itemLine.Get().FindStringSubmatch(strings.TrimSuffix(line, "\n")); match != nil && indentOf(line) == 0 {
			text = match[2]
		} else if !isComment {
			continue
		}
		text = plain(text)
		for _, separator := range []string{" — ", " - ", ": ", " ("} {
			text, _, _ = strings.Cut(text, separator)
		}
		if joined := strings.Join(names, ", "); len(joined) > enough {
			return strings.TrimSuffix(joined, "…") + "…"
		}
		names = append(names, firstSentence(text, 60))
	}
	if len(names) == 0 {
		return firstSentence(unfenced(list), 60)
	}
	return strings.Join(names, ", ")
}
