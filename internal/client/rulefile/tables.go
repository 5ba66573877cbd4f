package rulefile

import (
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// contrast is a header that sets one column against another.
var contrast = lazy.Regexp(`(?i)\b(?:instead|before|after|new|from|replace\w*|use|good|prefer\w*|allowed|correct)\b|[✅✓✔]`)

// rowBlocks reads a table: its header, the line of dashes, and its rows.
func rowBlocks(lines []string) []block {
	var blocks []block
	for _, row := range lines[min(2, len(lines)):] {
		if strings.Contains(row, "|") {
			blocks = append(blocks, block{kind: tableRow, text: rowText(lines[0], row), header: lines[0], cells: splitCells(row)})
		} else if !isBlank(row) {
			blocks = append(blocks, block{kind: paragraph, text: unwrap([]string{row})})
		}
	}
	return blocks
}

// rowText writes a row as a line that needs no header. A cell has its column's name in front, unless it is the first,
// or the second of two, and the header changes nothing of its meaning.
func rowText(header, row string) string {
	names, cells := splitCells(header), splitCells(row)
	nameAll := qualifies(header) || contrast.Get().MatchString(header)
	var parts []string
	for i, cell := range cells {
		if strings.Trim(cell, "-—– ") == "" {
			continue
		}
		if i < len(names) && names[i] != "" && (nameAll || len(cells) > 2 && i > 0) {
			cell = names[i] + ": " + cell
		}
		parts = append(parts, cell)
	}
	return strings.Join(parts, cellSeparator)
}

const cellSeparator = " — "

func splitCells(row string) []string {
	cells := strings.Split(strings.Trim(strings.TrimSpace(strings.ReplaceAll(row, `\|`, "\x00")), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|")
	}
	return cells
}
