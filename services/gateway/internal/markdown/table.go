package markdown

import (
	"bytes"
	"slices"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxColumns bounds the cells that are added to fill short rows. A wider table stays text.
const maxColumns = 64

// tablePart is a table, a row or a cell. It takes the kind of a node that nothing else here makes, since a new kind would
// have to be registered as the program starts.
type tablePart struct {
	ast.BaseBlock
	tag string
}

func (*tablePart) Kind() ast.NodeKind { return ast.KindHTMLBlock }

func (p *tablePart) Dump(source []byte, level int) { ast.DumpHelper(p, source, level, nil, nil) }

// tables finds and renders GitHub's tables: a row of headings, a row of dashes, and rows to the end of the paragraph.
type tables struct{}

func (tables) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	source, lines := reader.Source(), paragraph.Lines()
	for i := 1; i < lines.Len(); i++ {
		columns := columnsOfDashes(lines.At(i), source)
		if columns == 0 || columns > maxColumns || len(cellsOf(lines.At(i-1), source)) != columns {
			continue
		}
		table := &tablePart{tag: "table"}
		table.AppendChild(table, newRow("th", lines.At(i-1), columns, source))
		for _, line := range lines.Sliced(i+1, lines.Len()) {
			table.AppendChild(table, newRow("td", line, columns, source))
		}
		parent := paragraph.Parent()
		parent.InsertAfter(parent, paragraph, table)
		lines.SetSliced(0, i-1)
		if lines.Len() == 0 {
			parent.RemoveChild(parent, paragraph)
		}
		return
	}
}

// columnsOfDashes counts the cells of a line such as "|---|--:|". It gives 0 for any other line.
func columnsOfDashes(line text.Segment, source []byte) int {
	cells := cellsOf(line, source)
	isText := func(cell text.Segment) bool {
		dashes := bytes.Trim(cell.Value(source), ":")
		return len(dashes) == 0 || len(bytes.Trim(dashes, "-")) > 0
	}
	if !bytes.Contains(line.Value(source), []byte("|")) || slices.ContainsFunc(cells, isText) {
		return 0
	}
	return len(cells)
}

// cellsOf splits a line at each bar that is not escaped. The bars at its ends are optional.
func cellsOf(line text.Segment, source []byte) (cells []text.Segment) {
	trim := func(s text.Segment) text.Segment {
		s = s.TrimLeftSpace(source)
		return s.TrimRightSpace(source)
	}
	line = trim(line)
	start := line.Start
	for at := line.Start; at < line.Stop; at++ {
		if source[at] != '|' || at > line.Start && source[at-1] == '\\' {
			continue
		}
		if at > line.Start {
			cells = append(cells, trim(text.NewSegment(start, at)))
		}
		start = at + 1
	}
	if start < line.Stop {
		cells = append(cells, trim(text.NewSegment(start, line.Stop)))
	}
	return cells
}

// newRow keeps the cells past the last column, which GitHub drops: an agent is given them, so a reader must see them.
func newRow(cellTag string, line text.Segment, columns int, source []byte) *tablePart {
	row, cells := &tablePart{tag: "tr"}, cellsOf(line, source)
	for i := range max(columns, len(cells)) {
		cell := &tablePart{tag: cellTag}
		if i < len(cells) {
			cell.Lines().Append(cells[i])
		}
		row.AppendChild(row, cell)
	}
	return row
}

func (tables) RegisterFuncs(nodes renderer.NodeRendererFuncRegisterer) {
	nodes.Register(ast.KindHTMLBlock, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		opening := "</"
		if entering {
			opening = "<"
		}
		_, err := w.WriteString(opening + node.(*tablePart).tag + ">")
		return ast.WalkContinue, err
	})
}
