package transcript

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/turn"
)

// Summary reports whether a line of a transcript records a compaction, and gives its summary. That is empty where the
// agent keeps it encrypted.
func Summary(line string) (text string, ok bool) {
	if !strings.Contains(line, `"isCompactSummary"`) && !strings.Contains(line, `"compacted"`) {
		return "", false
	}
	return summaryOf(members(gjson.Parse(line)))
}

func summaryOf(rec record) (text string, ok bool) {
	switch {
	case rec["isCompactSummary"].Bool():
		return turn.Text(rec["message"].Get("content")), true
	case rec["type"].Str == "compacted":
		return rec["payload"].Get("message").Str, true
	}
	return "", false
}
