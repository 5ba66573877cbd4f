package transcript

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/client/turn"
)

func day(n int) time.Time { return time.Date(2024, 5, n, 9, 0, 0, 0, time.UTC) }

func idAt(at time.Time) string {
	stamp := fmt.Sprintf("%012x", at.UnixMilli())
	return stamp[:8] + "-" + stamp[8:] + "-7000-8000-000000000000"
}

func rolloutLine(at time.Time, kind, payload string) string {
	return fmt.Sprintf(`{"timestamp":%q,"type":%q,"payload":%s}`+"\n", at.Format(time.RFC3339), kind, payload)
}

func rolloutMeta(written, started time.Time, extra string) string {
	return rolloutLine(written, "session_meta", fmt.Sprintf(`{"id":%q,"timestamp":%q%s}`, idAt(started), started.Format(time.RFC3339), extra))
}

// rolloutTurn has no turn id if taken is zero, as in older rollouts.
func rolloutTurn(written, taken time.Time, prompt string) string {
	var lines string
	if !taken.IsZero() {
		lines = rolloutLine(written, "event_msg", fmt.Sprintf(`{"type":"task_started","turn_id":%q}`, idAt(taken)))
	}
	return lines + rolloutLine(written, "event_msg", fmt.Sprintf(`{"type":"user_message","message":%q}`, prompt)) +
		rolloutLine(written, "event_msg", `{"type":"agent_message","message":"Done."}`)
}

func byPrompt(t *testing.T, text string, copied Copied) map[string]turn.Turn {
	t.Helper()
	turns := map[string]turn.Turn{}
	_, err := ReadFork(strings.NewReader(text), "file.jsonl", copied, func(found turn.Turn) error {
		turns[found.Prompt] = found
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return turns
}

func wantSameTurn(t *testing.T, got, want turn.Turn) {
	t.Helper()
	if want.ID == "" || got.ID != want.ID || got.Session != want.Session || !got.Time.Equal(want.Time) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestACodexForksCopiesAreItsAncestorsTurns(t *testing.T) {
	t.Parallel()
	forkOf := func(parent time.Time) string { return fmt.Sprintf(`,"forked_from_id":%q`, idAt(parent)) }
	first := byPrompt(t, rolloutMeta(day(1), day(1), "")+rolloutTurn(day(1), day(1), "one")+rolloutTurn(day(2), day(2), "two"), nil)
	history := func(written time.Time) string {
		return rolloutMeta(written, day(1), "") + rolloutTurn(written, day(1), "one") + rolloutTurn(written, day(2), "two")
	}
	second := byPrompt(t, rolloutMeta(day(5), day(5), forkOf(day(1)))+history(day(5))+rolloutTurn(day(6), day(6), "three"), nil)
	third := byPrompt(t, rolloutMeta(day(9), day(9), forkOf(day(5)))+rolloutMeta(day(9), day(5), "")+history(day(9))+
		rolloutTurn(day(9), day(6), "three")+rolloutTurn(day(9), day(9), "four"), nil)
	for _, prompt := range []string{"one", "two"} {
		wantSameTurn(t, second[prompt], first[prompt])
		wantSameTurn(t, third[prompt], first[prompt])
	}
	wantSameTurn(t, third["three"], second["three"])
	if second["three"].Session != idAt(day(5)) || third["four"].Session != idAt(day(9)) {
		t.Errorf("a fork's own turns: %+v, %+v", second["three"], third["four"])
	}

	older := byPrompt(t, rolloutMeta(day(5), day(5), "")+rolloutMeta(day(5), day(1), "")+
		rolloutTurn(day(5), time.Time{}, "one")+rolloutTurn(day(6), time.Time{}, "three"), nil)
	wantSameTurn(t, older["one"], first["one"])
	wantSameTurn(t, older["three"], second["three"])
}

func exchange(session, id string, at time.Time, extra string) string {
	const line = `{"type":%q,"sessionId":%q,"uuid":%q,"timestamp":%q%s,"message":{"content":%q}}` + "\n"
	stamp := at.Format(time.RFC3339)
	return fmt.Sprintf(line, "user", session, id+"-u", stamp, extra, id) + fmt.Sprintf(line, "assistant", session, id+"-a", stamp, extra, "Done.")
}

func TestAClaudeForksCopiesAreItsParentsTurns(t *testing.T) {
	t.Parallel()
	const summary = `{"type":"user","sessionId":%q,"uuid":"sum","isCompactSummary":true,"timestamp":"2024-05-02T09:00:00Z","message":{"content":"So far"}}` + "\n"
	parent := exchange("z", "one", day(1), "") + exchange("z", "more", day(2), "") + fmt.Sprintf(summary, "z") + exchange("z", "two", day(3), "")
	files := map[string]string{
		"z.jsonl": parent,
		"a.jsonl": exchange("a", "one", day(1), "") + exchange("a", "own", day(5), ""),
		"b.jsonl": fmt.Sprintf(summary, "b") + exchange("b", "two", day(3), "") + exchange("b", "own", day(6), ""),
		"c.jsonl": strings.ReplaceAll(exchange("c", "one", day(1), `,"forkedFrom":{"sessionId":"z"}`), `"one-`, `"new-`) + exchange("c", "own", day(7), ""),
	}
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	original := byPrompt(t, parent, nil)
	for name, copied := range map[string]string{"z": "one", "a": "one", "b": "two", "c": "one"} {
		var forks Forks // Each is imported by itself.
		got := byPrompt(t, files[name+".jsonl"], forks.In(filepath.Join(dir, name+".jsonl")))
		wantSameTurn(t, got[copied], original[copied])
		if name != "z" && got["own"].Session != name {
			t.Errorf("%s's own turn: %+v", name, got["own"])
		}
	}
}
