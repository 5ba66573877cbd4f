package rulefile

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
)

var (
	// component opens an MDX component, whose text is an example and not an instruction.
	component    = lazy.Regexp(`^<([A-Z][a-z]\w*)(?:\s[^<>]*)?>$`)
	layoutTag    = lazy.Regexp(`(?i)^(?:a|br|center|div|hr|img|li|ol|p|picture|source|span|table|tbody|td|th|thead|tr|ul)$`)
	htmlTag      = lazy.Regexp(`</?[a-z][^<>]*>`)
	typedBullet  = lazy.Regexp(`^(\s*)[•–](\s)`)
	tightHeading = lazy.Regexp(`^(#{2,6})([^#\s])`)
	laterStep    = lazy.Regexp(`^(\s*)\d([.)]\s)`)
	// absurdNesting would take the parser quadratic time.
	absurdNesting = lazy.Regexp(`^(?:\s*(?:>|[-*+]\s|\d+[.)]\s)){16}`)
)

// commonMark respells, line for line, what people write for agents and CommonMark would read otherwise.
// It also gives the offset at which each line starts.
func commonMark(lines []string) (source []byte, starts []int) {
	const componentFence = "~~~~~~~~~~~~"
	componentEnd := -1
	inFence := false
	for i, line := range lines {
		trimmed := strings.TrimSpace(line)
		switch {
		case i == componentEnd:
			line = componentFence
		case i < componentEnd:
		case strings.HasPrefix(trimmed, "```") && !strings.Contains(strings.TrimLeft(trimmed, "`"), "`"):
			inFence = !inFence
		case !inFence && componentLength(lines[i:]) > 0:
			componentEnd, line = i+componentLength(lines[i:])-1, componentFence
		case tagLine.Get().MatchString(line), summaryLine.Get().MatchString(line):
			line = line[:strings.IndexByte(line, '<')] + "___" // a break, which ends the block before it
		case absurdNesting.Get().MatchString(line):
			line = "text"
		default:
			line = typedBullet.Get().ReplaceAllString(line, "$1-$2")
			line = tightHeading.Get().ReplaceAllString(line, "$1 $2")
			line = laterStep.Get().ReplaceAllString(line, "${1}1$2") // only "1." may follow a paragraph's line
		}
		starts = append(starts, len(source))
		source = append(append(source, line...), '\n')
	}
	return source, starts
}

// componentLength counts the lines of the MDX component that opens on the first, or gives 0.
func componentLength(lines []string) int {
	const longest = 200
	name := component.Get().FindStringSubmatch(lines[0])
	if name == nil {
		return 0
	}
	return slices.Index(lines[:min(len(lines), longest)], "</"+name[1]+">") + 1
}
