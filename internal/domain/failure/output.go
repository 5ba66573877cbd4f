package failure

import (
	"strings"

	"github.com/cairn/cairn/internal/lib/clip"
)

// MaxOutput bounds what is kept of a command's output, in bytes.
const MaxOutput = 2000

// errorMarks are tried in order: the earlier ones seldom appear in the output of something that passed.
var errorMarks = [...][]string{
	{"panic: ", "Traceback (most recent", "--- FAIL", "error TS", "error[E", "\nFAIL", "FAILED", "(fail)", "fatal: ", "Exception in thread", "npm ERR!"},
	{"error:", "Error:", "ERROR", "✗", "✖"},
}

// AroundError cuts a command's output to 2,000 bytes: the lines around its first error, and its last lines, where tools sum up.
func AroundError(output string) string {
	const before, tail, gap = 200, 600, "\n…\n"
	if len(output) <= MaxOutput {
		return clip.Middle(output, MaxOutput)
	}
	start := max(firstError(output)-before, 0)
	if len(output)-start <= MaxOutput {
		return clip.Middle(fromLineStart(output[len(output)-MaxOutput:]), MaxOutput)
	}
	head := output[start : start+MaxOutput-tail-len(gap)]
	if start > 0 {
		head = fromLineStart(head)
	}
	if end := strings.LastIndexByte(head, '\n'); end > len(head)/2 {
		head = head[:end]
	}
	return strings.ToValidUTF8(head, "") + gap + fromLineStart(output[len(output)-tail:])
}

func firstError(output string) int {
	for _, marks := range errorMarks {
		first := -1
		for _, mark := range marks {
			if at := strings.Index(output, mark); at >= 0 && (first < 0 || at < first) {
				first = at
			}
		}
		if first >= 0 {
			return first
		}
	}
	return 0
}

// fromLineStart drops a partial first line, unless that is long enough to matter.
func fromLineStart(text string) string {
	const partial = 200
	if end := strings.IndexByte(text, '\n'); end >= 0 && end < partial {
		text = text[end+1:]
	}
	return strings.ToValidUTF8(text, "")
}

// ShowsError reports whether a command's output reads like a failure, for when its exit code is not known.
func ShowsError(output string) bool { return firstError(" \n"+output) > 0 }
