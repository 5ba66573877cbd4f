package hook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/spool"
	"github.com/cairn/cairn/internal/client/turn"
)

func (r *rig) exchange(prompt, response string) string {
	return r.call(turn.ClaudeCode, "UserPromptSubmit", object{"prompt": prompt}) + r.call(turn.ClaudeCode, "Stop", object{"last_assistant_message": response})
}

func TestAnInjectionNamesItsMemoriesAndIsReportedAsServed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.cue = "Keep cents"
	r.call(turn.ClaudeCode, "SessionStart", nil)
	output := gjson.Parse(r.exchange("Price it", "Done."))
	if output.Get("hookSpecificOutput.additionalContext").Str != "Keep cents" || output.Get("hookSpecificOutput.hookEventName").Str != "UserPromptSubmit" ||
		output.Get("systemMessage").Str != `Cairn: c0ffee01 "A cue"` {
		t.Errorf("got %s", output.Raw)
	}
	if served := r.turns[0].Data.Served; !slices.Equal(served, []string{"b41ef00123456789", "c0ffee0123456789"}) {
		t.Errorf("served %v", served)
	}
}

func TestWorkingMemoryIsGivenWhenItChangesAndAfterACompaction(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	told := func(output string) bool { return strings.Contains(output, "Goal: Ship") }
	if !told(r.exchange("/goal Ship", "Noted.")) || told(r.exchange("Go on", "Done.")) || !told(r.call(turn.ClaudeCode, "SessionStart", object{"source": "compact"})) {
		t.Error("want it once after the change, and again after the compaction")
	}
	if r.call(turn.ClaudeCode, "SessionEnd", nil); r.ended != 1 || len(r.turns) != 2 {
		t.Errorf("%d episodes and %d turns", r.ended, len(r.turns))
	}
}

func TestCursorIsCapturedOnceAndToldAtItsFirstToolCall(t *testing.T) {
	t.Parallel()
	r, root := newRig(t), t.TempDir()
	r.cue, r.common = "Keep cents", object{"conversation_id": "c1", "cursor_version": "2", "workspace_roots": []string{root}}
	if err := clientstate.Dir(root).Write([]byte("cairn hook cursor"), ".cursor", "hooks.json"); err != nil {
		t.Fatal(err)
	}
	both := func(event string, fields object) string {
		return r.call(turn.ClaudeCode, event, fields) + r.call(turn.Cursor, event, fields)
	}
	output := both("beforeSubmitPrompt", object{"prompt": "Price it"}) +
		both("postToolUse", object{"tool_name": "Read", "tool_input": object{"file_path": root + "/pay.go"}}) +
		both("afterAgentResponse", object{"text": "Done."}) + both("stop", nil)
	if output != `{"additional_context":"Keep cents"}`+"\n" || len(r.requests) != 1 || r.requests[0].Query != "Price it" || r.requests[0].Files[0] != "pay.go" {
		t.Errorf("got %q after %+v", output, r.requests)
	}
	if len(r.turns) != 1 || len(r.turns[0].Data.Steps) != 1 || r.turns[0].Source != "agents/cursor" {
		t.Errorf("got %+v", r.turns)
	}
}

func TestDoubledHooksRunningSideBySideCaptureOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	twice := func(event string, fields object) {
		var group sync.WaitGroup
		for range 2 {
			group.Go(func() { r.call(turn.Codex, event, fields) })
		}
		group.Wait()
	}
	rollout := filepath.Join(t.TempDir(), "rollout.jsonl")
	r.common["transcript_path"] = rollout
	twice("UserPromptSubmit", object{"prompt": "Build"})
	twice("PostToolUse", object{"tool_name": "Bash", "tool_use_id": "1", "tool_input": object{"command": "make"}, "tool_response": "no rule"})
	if err := os.WriteFile(rollout, []byte(`{"payload":{"item":{"id":"1","exit_code":2}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	twice("Stop", object{"last_assistant_message": "It fails."})
	if len(r.turns) != 1 || len(r.turns[0].Data.Steps) != 1 || *r.turns[0].Data.Steps[0].ExitCode != 2 {
		t.Errorf("got %+v", r.turns)
	}
}

func TestATurnWaitsOutAServerThatIsDownOrSlow(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-hunter2"
	for name, fail := range map[string]func(context.Context) error{
		"down": func(context.Context) error { return errors.New("connection refused") },
		"slow": func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		r := newRig(t)
		healthy := r.fail
		r.fail, r.cue, r.config.Patience, r.config.Environ = fail, "Keep cents", time.Second, []string{"DB_PASSWORD=" + secret}
		if output := r.exchange("Use "+secret, "Used "+secret); output != "" {
			t.Errorf("%s: printed %q", name, output)
		}
		_ = filepath.WalkDir(string(r.config.State), func(path string, _ fs.DirEntry, _ error) error {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(secret)) {
				t.Errorf("%s holds the secret", path)
			}
			return nil
		})
		r.fail, r.config.Patience = healthy, time.Minute
		r.config.StartSender = func() error {
			_, err := spool.Open(r.config.State, "test").Flush(t.Context(), r.Publish)
			return err
		}
		if r.call(turn.ClaudeCode, "SessionStart", nil); len(r.turns) != 1 || r.turns[0].Data.Text != "Used [REDACTED]" {
			t.Errorf("%s: got %+v", name, r.turns)
		}
	}
}

func TestAKilledAgentsTurnIsPublishedLater(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.call(turn.ClaudeCode, "UserPromptSubmit", object{"prompt": "Never use floats"})
	yesterday := time.Now().Add(-24 * time.Hour)
	if err := os.Chtimes(r.config.State.Path(turnsFolder, clientstate.Key(turn.ClaudeCode, "s1", "")+journalSuffix), yesterday, yesterday); err != nil {
		t.Fatal(err)
	}
	if r.call(turn.Codex, "SessionStart", object{"session_id": "s2"}); len(r.turns) != 1 || r.turns[0].Data.SessionID != "s1" {
		t.Errorf("got %+v", r.turns)
	}
}

func TestAPausedProjectSendsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	if err := r.config.State.SetPaused("app", true); err != nil {
		t.Fatal(err)
	}
	r.exchange("Private", "Kept so.")
	if err := r.config.State.SetPaused("app", false); err != nil {
		t.Fatal(err)
	}
	if r.exchange("Public", "Done."); len(r.requests) != 1 || len(r.turns) != 1 || r.turns[0].Data.Prompt != "Public" {
		t.Errorf("sent %+v and %+v", r.requests, r.turns)
	}
}

func TestInputThatNeverEndsIsGivenUp(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.config.Patience = time.Millisecond
	stdin, writer := io.Pipe()
	defer writer.Close()
	if err := Run(r.config, turn.Codex, stdin, io.Discard, io.Discard); err == nil {
		t.Error("no error")
	}
}

func FuzzGarbageIsHarmless(f *testing.F) {
	for _, seed := range []string{"", "\x00\xff", "[1]", `{"session_id":7}`, `{"session_id":"../x","hook_event_name":"AfterTool","tool_input":[[]],"tool_response":{"llmContent":1}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		var stdout bytes.Buffer
		err := Run(newRig(t).config, turn.Gemini, strings.NewReader(input), &stdout, io.Discard)
		if err != nil && strings.Contains(err.Error(), "internal error") || stdout.Len() > 0 && !gjson.Valid(stdout.String()) {
			t.Errorf("printed %q: %v", stdout.String(), err)
		}
	})
}

func TestCuesForAFailureThatCursorCannotBeToldOfWaitForItsNextToolCall(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.cue = "Start the sandbox"
	failed := r.call(turn.Cursor, "postToolUseFailure", object{
		"tool_name": "Shell", "tool_input": object{"command": "make pay"}, "error_message": "missing SANDBOX",
	})
	if failed != "" || len(r.requests) != 0 {
		t.Fatalf("printed %q after asking %+v", failed, r.requests)
	}
	read := object{"tool_name": "Read", "tool_input": object{"file_path": "pay.go"}}
	if output := r.call(turn.Cursor, "postToolUse", read); !strings.Contains(output, r.cue) {
		t.Errorf("printed %q", output)
	}
	r.call(turn.Cursor, "postToolUse", read)
	if first, second := r.requests[0], r.requests[1]; first.Error != "missing SANDBOX" || first.Command != "make pay" || second.Error != "" {
		t.Errorf("asked %+v", r.requests)
	}
}
