//go:build eval

package redact

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/lib/jsonedit"
	"github.com/cairn/cairn/internal/testkit/evaldata"
)

// TestEvalRealText counts the distinct lines of real logs and sessions that redaction changes, and with -v lists them.
// The sets' credentials were masked, so nearly every change is to harmless text. The rules were tuned on logs only.
func TestEvalRealText(t *testing.T) {
	r := newRedactor(t)
	for _, set := range []string{"logs", "replay"} {
		t.Run(set, func(t *testing.T) {
			lines, changed := distinctLines(t, set), 0
			for line := range lines {
				if got := r.Text(line); got != (*Redactor)(nil).Text(line) {
					changed++
					at := max(0, strings.Index(got, Marker)-60)
					t.Logf("%q became %q", window(line, at, 120), window(got, at, 90))
				}
			}
			t.Logf("%s: %d of %d distinct lines changed", set, changed, len(lines))
			if changed*1000 > len(lines) {
				t.Error("more than one line in a thousand changed")
			}
		})
	}
}

func distinctLines(t *testing.T, set string) map[string]bool {
	lines := map[string]bool{}
	for _, row := range evaldata.Rows[json.RawMessage](t, set) {
		_, _, _ = jsonedit.Rewrite(row, func(item jsonedit.Item) string { // the row is valid
			for line := range strings.Lines(item.Text) {
				lines[line] = true
			}
			return item.Text
		})
	}
	return lines
}
