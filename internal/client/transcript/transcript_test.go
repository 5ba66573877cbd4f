package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/internal/client/turn"
)

func claudeLine(kind, content, extra string) string {
	return fmt.Sprintf(`{"type":%q,"sessionId":"s1","cwd":"/nowhere/app","gitBranch":"fix","timestamp":"2020-01-02T03:04:05Z"%s,"message":{"content":%s}}`+"\n", kind, extra, content)
}

func codexLine(kind, payload string) string {
	return fmt.Sprintf(`{"timestamp":"2020-01-02T03:04:05Z","type":%q,"payload":%s}`+"\n", kind, payload)
}

func claudeSession() string {
	return claudeLine("user", `"<command-name>/clear</command-name>"`, "") +
		claudeLine("user", `[{"type":"text","text":"<ide_opened_file>a.go</ide_opened_file>"},{"type":"text","text":"Fix the café test"}]`, `,"uuid":"u1"`) +
		`{"type":"attachment","attachment":{"type":"hook_additional_context","content":["A cue"]}}` + "\n" +
		claudeLine("assistant", `[{"type":"text","text":"Looking."},{"type":"tool_use","id":"1","name":"Bash","input":{"command":"make test"}}]`, "") +
		claudeLine("user", `[{"type":"tool_result","tool_use_id":"1","is_error":true,"content":"Exit code 2\nFAIL"}]`, "") +
		claudeLine("user", `"Search for the clock"`, `,"isSidechain":true,"agentId":"a7"`) +
		claudeLine("assistant", `"It is in clock.go."`, `,"isSidechain":true,"agentId":"a7"`) +
		claudeLine("assistant", `[{"type":"tool_use","id":"2","name":"Edit","input":{"file_path":"/nowhere/app/pay/a.go"}}]`, "") +
		claudeLine("user", `[{"type":"tool_result","tool_use_id":"2","content":"The whole file"}]`, "") +
		claudeLine("assistant", `[{"type":"text","text":"It needed UTC."}]`, "") +
		claudeLine("user", `"A summary"`, `,"isCompactSummary":true`) +
		claudeLine("user", `"<command-message>ship</command-message><command-name>/ship</command-name><command-args>now</command-args>"`, "") +
		claudeLine("assistant", `"I will"`, "") +
		claudeLine("user", `"[Request interrupted by user]"`, "") +
		strings.Repeat(claudeLine("user", `"commit"`, "")+claudeLine("assistant", `"Done."`, ""), 2)
}

func read(t *testing.T, r io.Reader) ([]turn.Turn, Stats) {
	t.Helper()
	var turns []turn.Turn
	stats, err := Read(r, "file.jsonl", func(found turn.Turn) error { turns = append(turns, found); return nil })
	if err != nil {
		t.Fatal(err)
	}
	return turns, stats
}

func summary(turns []turn.Turn) string {
	var lines []string
	for _, t := range turns {
		line := fmt.Sprintf("%s/%s %s > %s %v", t.Session, t.SubAgent, t.Prompt, t.Text, t.Files)
		for _, step := range t.Steps {
			step.CallID = ""
			encoded, _ := json.Marshal(step)
			line += " " + string(encoded)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestClaudeCodeTurns(t *testing.T) {
	t.Parallel()
	turns, _ := read(t, strings.NewReader(claudeSession()))
	want := `s1/ Fix the café test > It needed UTC. [pay/a.go] {"tool":"Bash","command":"make test","exit_code":2,"output":"FAIL"} {"tool":"Edit","files":["pay/a.go"]}
s1/ commit > Done. []
s1/ commit > Done. []
s1/a7  > It is in clock.go. []`
	if got := summary(turns); got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
	if turns[1].ID == turns[2].ID || turns[0].Branch != "fix" || turns[0].Time.Year() != 2020 {
		t.Errorf("identity or origin is wrong: %+v", turns)
	}
}

func TestBothCodexDialectsGiveTheSameTurn(t *testing.T) {
	t.Parallel()
	opening := codexLine("session_meta", `{"id":"s2","cwd":"/nowhere/app"}`) +
		codexLine("response_item", `{"type":"message","role":"user","content":[{"type":"input_text","text":"Injected context"}]}`)
	older := opening + codexLine("event_msg", `{"type":"user_message","message":"Run it"}`) +
		codexLine("response_item", `{"type":"function_call","name":"exec_command","call_id":"1","arguments":"{\"cmd\":\"make\"}"}`) +
		codexLine("response_item", `{"type":"function_call_output","call_id":"1","output":"Wall time: 1\nProcess running with session ID 9\nOutput:\nbuilding"}`) +
		codexLine("response_item", `{"type":"function_call","name":"write_stdin","call_id":"2","arguments":"{\"session_id\":9}"}`) +
		codexLine("response_item", `{"type":"function_call_output","call_id":"2","output":"Wall time: 1\nProcess exited with code 2\nOutput:\nno rule"}`) +
		codexLine("response_item", `{"type":"custom_tool_call","name":"apply_patch","call_id":"3","input":"*** Begin Patch\n*** Add File: Makefile\n"}`) +
		codexLine("response_item", `{"type":"custom_tool_call_output","call_id":"3","output":"Success"}`) +
		codexLine("event_msg", `{"type":"agent_message","message":"Added a rule."}`)
	newer := opening + codexLine("event_msg", `{"type":"item_completed","item":{"type":"UserMessage","content":[{"type":"text","text":"Run it"}]}}`) +
		codexLine("event_msg", `{"type":"item_completed","item":{"type":"CommandExecution","id":"1","command":["bash","-lc","make"],"exit_code":2,"aggregated_output":"building\nno rule"}}`) +
		codexLine("event_msg", `{"type":"item_completed","item":{"type":"FileChange","id":"3","changes":{"/nowhere/app/Makefile":{}}}}`) +
		codexLine("event_msg", `{"type":"item_completed","item":{"type":"AgentMessage","phase":"final_answer","content":[{"type":"Text","text":"Added a rule."}]}}`)
	want := `s2/ Run it > Added a rule. [Makefile] {"tool":"Bash","command":"make","exit_code":2,"output":"building\nno rule"} {"tool":"apply_patch","files":["Makefile"]}`
	for _, rollout := range []string{older, newer} {
		if turns, _ := read(t, strings.NewReader(rollout)); summary(turns) != want {
			t.Errorf("got\n%s\nwant\n%s", summary(turns), want)
		}
	}
}

func TestDamageIsCountedAndTheRestIsRead(t *testing.T) {
	t.Parallel()
	want, _ := read(t, strings.NewReader(strings.ReplaceAll(claudeSession(), "é", "\ufffd")))
	damaged := "\xef\xbb\xbf" + `{"type":"novel"}` + "\n42\n[" + strings.Repeat("1,", 5<<20) + "1]\n" +
		strings.ReplaceAll(strings.ReplaceAll(claudeSession(), "\n", "\r\n"), "é", "\xe9") + `{"type":"user","mess`
	var packed bytes.Buffer
	writer, _ := zstd.NewWriter(&packed)
	_, _ = writer.Write([]byte(damaged))
	_ = writer.Close()
	got, stats := read(t, &packed)
	if !reflect.DeepEqual(got, want) || stats.Unknown != 2 || stats.TooLong != 1 || stats.Damaged != 1 {
		t.Errorf("got %+v and\n%s", stats, summary(got))
	}
}

func TestAFiftyMegabyteLineKeepsItsEnds(t *testing.T) {
	t.Parallel()
	huge := `"The start. ` + strings.Repeat(`\"é\u00e9\\ `, 4<<20) + `The end."`
	turns, stats := read(t, strings.NewReader(claudeLine("user", `"Show it"`, "")+claudeLine("assistant", huge, "")))
	if len(turns) != 1 || !strings.HasPrefix(turns[0].Text, "The start.") || !strings.HasSuffix(turns[0].Text, "The end.") || stats.Shortened != 1 {
		t.Errorf("got %d turns and %+v", len(turns), stats)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(claudeSession())
	f.Add(codexLine("response_item", `{"type":"function_call","name":"write_stdin"}`) + `{"role":"user","content":[{"text":"a"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		ids := map[string]bool{}
		_, _ = Read(strings.NewReader(text), "file.jsonl", func(found turn.Turn) error {
			if ids[found.ID] || found.Prompt+found.Text == "" && len(found.Steps) == 0 {
				t.Errorf("repeated or empty turn %+v", found)
			}
			ids[found.ID] = true
			return nil
		})
	})
}
