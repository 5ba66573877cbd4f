package extract

import (
	"strings"
	"testing"
)

// BenchmarkExtract reads a turn of ordinary length by its words alone.
func BenchmarkExtract(b *testing.B) {
	turn := Turn{Prompt: "why does the export show old totals after midnight?", Response: strings.Join([]string{
		"I traced the export from the handler down to the cache.",
		"## Root cause",
		"`loadTotals` in `billing/totals.go` caches by account id only, so the key ignores the date. Nothing invalidates it at midnight.",
		"This means the first export of a day silently returns the totals of the day before, until the worker restarts.",
		"## Changes",
		"- Added the date to the cache key\n- Moved the key into `totalsKey`\n- Added a regression test that crosses midnight",
		"```go\nkey := totalsKey(account, day)\n```",
		"The tax report builds its key the same way, but it always passes an explicit range, so it is not affected.",
		"All tests pass and the linter is clean. Want me to open a pull request?",
	}, "\n\n")}
	b.ReportAllocs()
	for b.Loop() {
		extractFrom(b, turn)
	}
}
