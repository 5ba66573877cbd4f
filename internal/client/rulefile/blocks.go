package rulefile

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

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
	// openTag and closeTag are lines such as <frontend>, which some files use in place of headings.
	openTag
	closeTag
)

// A block is a top-level piece of Markdown, kept as it was written so that a rule reads like its source.
// Each list item and table row is a block.
type block struct {
	kind  blockKind
	level int // of a heading
	text  string
	// header and cells are a table row's.
	header string
	cells  []string
}

func (b block) isItem() bool { return b.kind == bullet || b.kind == numbered || b.kind == tableRow }

var (
	itemLine    = lazy.Regexp(`^\s*(?:[-*+•–]|(\d{1,3}[.)]))\s+(.*)$`)
	headingLine = lazy.Regexp(`^\s*#{1,6}\s*(.*?)(?:\s+#+)?$`)
	tagLine     = lazy.Regexp(`^\s*<(/?)([A-Za-z][\w-]*)(?:\s[^<>]*)?(/?)>$`)
	summaryLine = lazy.Regexp(`^\s*(?:<details[^<>]*>\s*)?<summary>(.*)</summary>$`)
	spaces      = lazy.Regexp(`[ \t]{2,}|\t`)
)

// parseBlocks has goldmark find where each block starts, and takes its text from the lines themselves.
func parseBlocks(lines []string) []block { return parseNested(lines, 0) }

// maxReparse bounds how often a block's own lines are parsed again.
const maxReparse = 3

func parseNested(lines []string, depth int) []block {
	source, lineStarts := commonMark(lines)
	lineOf := func(n ast.Node) int {
		after, _ := slices.BinarySearch(lineStarts, n.Pos()+1)
		return max(after-1, 0)
	}
	nodes := topLevel(newParser().Parse(text.NewReader(source)))
	var blocks []block
	for i, node := range nodes {
		start, end := lineOf(node), len(lines)
		if i+1 < len(nodes) {
			end = lineOf(nodes[i+1])
		}
		for end > start && isBlank(lines[end-1]) {
			end--
		}
		if end > start {
			blocks = append(blocks, blocksOf(node, lines[start:end], depth)...)
		}
	}
	return blocks
}

// newParser reads blocks only. It knows no HTML, because what stands between tags in a rule file is still Markdown.
func newParser() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 200)),
	)
}

// topLevel lists a document's blocks, with each list's items in place of the list.
func topLevel(document ast.Node) []ast.Node {
	var nodes []ast.Node
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		if node.Kind() != ast.KindList {
			nodes = append(nodes, node)
			continue
		}
		for item := node.FirstChild(); item != nil; item = item.NextSibling() {
			nodes = append(nodes, item)
		}
	}
	return nodes
}

func blocksOf(node ast.Node, lines []string, depth int) []block {
	switch n := node.(type) {
	case *ast.Heading:
		return []block{headingBlock(n.Level, lines)}
	case *ast.ThematicBreak:
		return tagBlocks(lines[0])
	case *ast.FencedCodeBlock:
		if component.Get().MatchString(lines[0]) {
			return []block{{kind: code, text: "````mdx\n" + strings.Join(lines, "\n") + "\n````"}}
		}
		return []block{{kind: code, text: strings.Join(dedent(lines, indentOf(lines[0])), "\n")}}
	case *ast.CodeBlock:
		lines = dedent(lines, indentOf(lines[0]))
		// People indent prose and lists too. Code is what a lead-in announces.
		if follows := n.PreviousSibling(); depth < maxReparse && (follows == nil || follows.Kind() != ast.KindParagraph || opensBlock(lines[0])) {
			return parseNested(lines, depth+1)
		}
		return []block{{kind: code, text: "```\n" + strings.Join(lines, "\n") + "\n```"}}
	case *ast.ListItem:
		// Markdown would take an unindented label under an item as more of that item.
		if at := slices.IndexFunc(lines[1:], isUnindentedLabel); at >= 0 && depth < maxReparse {
			return append(itemBlocks(lines[:at+1]), parseNested(lines[at+1:], depth+1)...)
		}
		return itemBlocks(lines)
	case *tables.Table:
		return rowBlocks(lines)
	case *ast.Blockquote:
		if depth < maxReparse {
			return parseNested(unquoted(lines), depth+1)
		}
	}
	return []block{{kind: paragraph, text: unwrap(lines)}}
}

// headingBlock takes a long or wrapped text above a line of dashes as a paragraph above a horizontal rule.
func headingBlock(level int, lines []string) block {
	const longestUnderlined = 80
	switch {
	case len(lines) == 1:
		return block{kind: heading, level: level, text: headingLine.Get().ReplaceAllString(lines[0], "$1")}
	case len(lines) == 2 && len(lines[0]) < longestUnderlined:
		return block{kind: heading, level: level, text: strings.TrimSpace(lines[0])}
	}
	return block{kind: paragraph, text: unwrap(lines[:len(lines)-1])}
}

// tagBlocks reads a tag on a line of its own. Those that only lay out a page give nothing.
func tagBlocks(line string) []block {
	if summary := summaryLine.Get().FindStringSubmatch(line); summary != nil {
		return []block{{kind: openTag, text: htmlTag.Get().ReplaceAllString(summary[1], "")}}
	}
	tag := tagLine.Get().FindStringSubmatch(line)
	switch {
	case tag == nil, tag[3] == "/", layoutTag.Get().MatchString(tag[2]), tag[1] == "" && tag[2] == "details":
		return nil
	case tag[1] == "/":
		return []block{{kind: closeTag}}
	}
	return []block{{kind: openTag, text: strings.NewReplacer("_", " ", "-", " ").Replace(tag[2])}}
}

func isUnindentedLabel(line string) bool {
	return indentOf(line) == 0 && (strings.HasPrefix(line, "**") || strings.HasSuffix(line, ":"))
}

func itemBlocks(lines []string) []block {
	match := itemLine.Get().FindStringSubmatch(lines[0])
	if match == nil { // an item whose first line is empty
		return []block{{kind: bullet, text: unwrap(lines[1:])}}
	}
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
	return []block{item}
}

var blockStart = lazy.Regexp("^\\s*(?:```|~~~|\\||#{1,6} )")

func opensBlock(line string) bool {
	return blockStart.Get().MatchString(line) || itemLine.Get().MatchString(line) || tagLine.Get().MatchString(line)
}

// unwrap joins hard-wrapped lines, so that the same words make the same rule at any width.
func unwrap(lines []string) string {
	words := make([]string, len(lines))
	for i, line := range lines {
		words[i] = strings.TrimSpace(strings.TrimLeft(line, " \t>"))
	}
	return spaces.Get().ReplaceAllString(strings.TrimSpace(strings.Join(words, " ")), " ")
}

func unquoted(lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = strings.TrimPrefix(strings.TrimPrefix(strings.TrimLeft(line, " \t"), ">"), " ")
	}
	return out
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
