//go:build eval

package redact

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/lib/jsonedit"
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
	file, err := os.Open(filepath.Join(os.Getenv("CAIRN_SHARED"), "eval", set+".jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	lines := map[string]bool{}
	for rows := json.NewDecoder(unpacked); rows.More(); {
		var row json.RawMessage
		if err := rows.Decode(&row); err != nil {
			t.Fatal(err)
		}
		_, _, _ = jsonedit.Rewrite(row, func(item jsonedit.Item) string { // the row is valid
			for line := range strings.Lines(item.Text) {
				lines[line] = true
			}
			return item.Text
		})
	}
	return lines
}
