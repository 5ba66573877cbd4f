package rulefile

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
)

type blockKind int

const (
	paragraph blockKind = iota
	heading
	bullet
	numbered
	code
	tableRow
)

// A block is a top-level piece of Markdown, kept as it was written so that a rule reads like its source.
// Each list item and table row is a block.
type block struct {
	kind  blockKind
	level int // of a heading
	text  string
}

var (
	headingLine = lazy.Regexp(`^ {0,3}(?:(#{1,6})\s+|(#{2,6}))(\S.*?)[\s#]*$`)
	itemLine    = lazy.Regexp(`^\s*(?:[-*+•–]|(\d{1,3}[.)]))\s+(?:\[[ xX]\]\s+)?(.*)$`)
	ruleLine    = lazy.Regexp(`^\s*(?:[-*_=]\s*){3,}$`)
	tableRule   = lazy.Regexp(`^\s*\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?)?\s*$`)
	tagLine     = lazy.Regexp(`^\s*</?[A-Za-z][\w-]*(?:\s[^<>]*)?/?>\s*$`)
	component   = lazy.Regexp(`^<([A-Z][a-z]\w*)(?:\s[^<>]*)?>\s*$`)
	comment     = lazy.Regexp(`(?ms)^[ \t]*<!--.*?-->`)
	spaces      = lazy.Regexp(`[ \t]{2,}|\t`)
)

func parseBlocks(lines []string) []block {
	var blocks []block
	for len(lines) > 0 {
		line, used := lines[0], 1
		match := headingLine.Get().FindStringSubmatch(line)
		switch {
		case component.Get().MatchString(line):
			used = componentLength(lines)
			blocks = append(blocks, block{kind: code, text: "````mdx\n" + strings.Join(lines[:used], "\n") + "\n````"})
		case isBlank(line), ruleLine.Get().MatchString(line), tagLine.Get().MatchString(line):
		case match != nil:
			blocks = append(blocks, block{heading, len(match[1] + match[2]), match[3]})
		case fenceOf(line) != "":
			used = fenceLength(lines)
			blocks = append(blocks, block{kind: code, text: strings.Join(dedent(lines[:used], indentOf(line)), "\n")})
		case itemLine.Get().MatchString(line):
			used = itemLength(lines)
			blocks = append(blocks, parseItem(lines[:used]))
		case len(lines) > 1 && strings.Contains(line, "|") && tableRule.Get().MatchString(lines[1]):
			for used = 2; used < len(lines) && strings.Contains(lines[used], "|"); used++ {
				blocks = append(blocks, parseRow(line, lines[used]))
			}
		case len(lines) > 1 && isUnderline(lines[1]) && len(line) < 80:
			used = 2
			blocks = append(blocks, block{heading, 1 + strings.Count(lines[1][:1], "-"), strings.TrimSpace(line)})
		default:
			for used < len(lines) && !isBlank(lines[used]) && !opensBlock(lines[used]) {
				used++
			}
			blocks = append(blocks, block{kind: paragraph, text: unwrap(lines[:used])})
		}
		lines = lines[used:]
	}
	return blocks
}

func opensBlock(line string) bool {
	return fenceOf(line) != "" || strings.HasPrefix(line, "|") || itemLine.Get().MatchString(line) ||
		headingLine.Get().MatchString(line) || ruleLine.Get().MatchString(line) || tagLine.Get().MatchString(line)
}

func fenceOf(line string) string {
	line = strings.TrimSpace(line)
	for _, mark := range []string{"`", "~"} {
		if rest := strings.TrimLeft(line, mark); len(line)-len(rest) >= 3 && !strings.Contains(rest, mark) {
			return line[:len(line)-len(rest)]
		}
	}
	return ""
}

func fenceLength(lines []string) int {
	fence := fenceOf(lines[0])
	for i := 1; i < len(lines); i++ {
		if closing := fenceOf(lines[i]); strings.HasPrefix(closing, fence) && closing == strings.TrimSpace(lines[i]) {
			return i + 1
		}
	}
	return len(lines)
}

// componentLength measures an MDX component, whose text is an example and not an instruction.
func componentLength(lines []string) int {
	const longest = 200
	closing := "</" + component.Get().FindStringSubmatch(lines[0])[1] + ">"
	return max(slices.Index(lines[:min(len(lines), longest)], closing)+1, 1)
}

// itemLength counts an item's lines: those indented beneath it, and those that plainly continue its sentence.
func itemLength(lines []string) int {
	indent, end := indentOf(lines[0]), 1
	for i := 1; i < len(lines); i++ {
		switch line := lines[i]; {
		case isBlank(line):
			continue
		case indentOf(line) > indent+1 && fenceOf(line) != "":
			i += fenceLength(lines[i:]) - 1
		case indentOf(line) > indent+1, i == end && !opensBlock(line) && !strings.HasPrefix(line, "**"):
		default:
			return end
		}
		end = i + 1
	}
	return end
}

func parseItem(lines []string) block {
	match := itemLine.Get().FindStringSubmatch(lines[0])
	item := block{kind: bullet}
	first := match[2]
	if match[1] != "" {
		item.kind, first = numbered, match[1]+" "+first
	}
	rest := lines[1:]
	sentence := []string{first}
	for len(rest) > 0 && !isBlank(rest[0]) && !opensBlock(rest[0]) {
		sentence, rest = append(sentence, rest[0]), rest[1:]
	}
	item.text = strings.Join(append([]string{unwrap(sentence)}, dedent(rest, indentOf(lines[0]))...), "\n")
	return item
}

// parseRow writes a row as a line that needs no header: the first two cells bare, later ones under their column's name.
func parseRow(header, row string) block {
	names, cells := splitCells(header), splitCells(row)
	var parts []string
	for i, cell := range cells {
		if strings.Trim(cell, "-—– ") == "" {
			continue
		}
		if i < len(names) && names[i] != "" && (len(cells) > 2 && i > 0 || negative.Get().MatchString(header)) {
			cell = names[i] + ": " + cell
		}
		parts = append(parts, cell)
	}
	return block{kind: tableRow, text: strings.Join(parts, " — ")}
}

func splitCells(row string) []string {
	cells := strings.Split(strings.Trim(strings.TrimSpace(strings.ReplaceAll(row, `\|`, "\x00")), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|")
	}
	return cells
}

// unwrap joins hard-wrapped lines, so that the same words make the same rule at any width.
func unwrap(lines []string) string {
	words := make([]string, len(lines))
	for i, line := range lines {
		words[i] = strings.TrimSpace(strings.TrimLeft(line, " \t>"))
	}
	return spaces.Get().ReplaceAllString(strings.TrimSpace(strings.Join(words, " ")), " ")
}

func dedent(lines []string, width int) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = line[min(width, len(line)-len(strings.TrimLeft(line, " \t"))):]
	}
	return out
}

func indentOf(line string) int {
	margin := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	return len(margin) + 3*strings.Count(margin, "\t")
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func isUnderline(line string) bool {
	return len(line) >= 3 && (strings.Trim(line, "=") == "" || strings.Trim(line, "-") == "")
}
