package rulefile

// A section is a heading, the blocks directly under it, and its subsections. A document is a section with no heading.
type section struct {
	heading  string
	level    int
	blocks   []block
	children []*section
	// isTag marks a section that a tag opened, and that only its closing tag ends.
	isTag bool
}

// deepestTag bounds the nesting of tags that are never closed.
const deepestTag = 16

func outline(blocks []block) *section {
	root := &section{}
	open := []*section{root}
	enter := func(s *section) {
		parent := open[len(open)-1]
		parent.children = append(parent.children, s)
		open = append(open, s)
	}
	for _, b := range blocks {
		switch b.kind {
		case heading:
			for top := open[len(open)-1]; !top.isTag && top.level >= b.level; top = open[len(open)-1] {
				open = open[:len(open)-1]
			}
			enter(&section{heading: b.text, level: b.level})
		case openTag:
			if len(open) < deepestTag {
				enter(&section{heading: b.text, isTag: true})
			}
		case closeTag:
			for at := len(open) - 1; at > 0; at-- {
				if open[at].isTag {
					open = open[:at]
					break
				}
			}
		default:
			top := open[len(open)-1]
			top.blocks = append(top.blocks, b)
		}
	}
	return root
}

// all lists a section and everything beneath it, in the order of the file.
func (s *section) all() []*section {
	sections := []*section{s}
	for _, child := range s.children {
		sections = append(sections, child.all()...)
	}
	return sections
}
