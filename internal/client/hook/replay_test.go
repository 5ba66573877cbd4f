package hook

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/transcript"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/pkg/events"
)

// A player makes the hook calls that an agent would have made during a transcript. It reads the records by itself,
// so that it can disagree with package transcript.
type player struct {
	*rig
	agent    string
	calls    map[string]gjson.Result
	response string
}

// events gives an agent's names for a prompt, a tool's success and failure, a response and the end.
func (p *player) events() [5]string {
	switch p.agent {
	case turn.Codex:
		return [5]string{"UserPromptSubmit", "PostToolUse", "PostToolUse", "Stop", "SessionEnd"}
	case turn.Cursor:
		return [5]string{"beforeSubmitPrompt", "postToolUse", "postToolUseFailure", "afterAgentResponse", "sessionEnd"}
	case turn.Gemini:
		return [5]string{"BeforeAgent", "AfterTool", "AfterTool", "AfterAgent", "SessionEnd"}
	}
	return [5]string{"UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"}
}

func (p *player) stop() {
	field := map[string]string{turn.ClaudeCode: "last_assistant_message", turn.Codex: "last_assistant_message", turn.Cursor: "text", turn.Gemini: "prompt_response"}
	if p.response != "" {
		p.call(p.agent, p.events()[3], object{field[p.agent]: p.response})
	}
	p.response = ""
}

func (p *player) tool(id, name string, input gjson.Result, output string, failed bool) {
	fields, event := object{"tool_use_id": id, "tool_name": name, "tool_input": json.RawMessage(input.Raw)}, p.events()[1]
	code, body := 0, output
	if failed {
		event, code = p.events()[2], 1
		if _, err := fmt.Sscanf(output, "Exit code %d", &code); err == nil {
			_, body, _ = strings.Cut(output, "\n")
		}
	}
	switch {
	case p.agent == turn.Gemini && name == "Bash":
		fields["tool_name"], fields["tool_response"] = "run_shell_command", object{"llmContent": fmt.Sprintf("Output: %s\nExit Code: %d\nProcess Group PGID: 7", body, code)}
	case p.agent == turn.Codex && name == "Bash":
		fields["tool_response"] = fmt.Sprintf("Wall time: 1\nProcess exited with code %d\nOutput:\n%s", code, body)
	case failed && !strings.HasSuffix(event, "Failure"):
		fields["tool_response"] = object{"error": output}
	case failed && p.agent == turn.Cursor:
		fields["error_message"] = output
	case failed:
		fields["error"] = output
	case p.agent == turn.Cursor:
		encoded, _ := json.Marshal(object{"stdout": output, "exitCode": 0})
		fields["tool_output"] = string(encoded)
	default:
		fields["tool_response"] = object{"stdout": output}
	}
	p.call(p.agent, event, fields)
}

func (p *player) claudeRecord(record gjson.Result) {
	kind := record.Get("type").Str
	// A real hook finds the checkout's root on disk. Here only a move to a neighbouring folder changes it.
	if dir, root := record.Get("cwd").Str+"/", p.common["cwd"].(string)+"/"; !strings.HasPrefix(dir, root) && !strings.HasPrefix(root, dir) {
		p.common["cwd"] = record.Get("cwd").Str
	}
	if record.Get("attachment.type").Str == "queued_command" {
		p.call(p.agent, p.events()[0], object{"prompt": record.Get("attachment.prompt").Str})
	}
	if kind == "system" && record.Get("subtype").Str == "stop_hook_summary" {
		p.stop()
	}
	var typed []string
	for _, block := range record.Get("message.content").Array() {
		text := turn.Text(block)
		switch call := p.calls[block.Get("tool_use_id").Str]; {
		case record.Get("message.model").Str == "<synthetic>", record.Get("isMeta").Bool(), record.Get("isCompactSummary").Bool():
		case block.Get("type").Str == "tool_use":
			p.calls[block.Get("id").Str], p.response = block, ""
		case call.Exists() && !strings.HasPrefix(text, "<tool_use_error>") && !strings.HasPrefix(text, "The user doesn't want"):
			if details := record.Get("toolUseResult"); details.Get("stdout").Exists() && !block.Get("is_error").Bool() {
				text = turn.Text(details)
			}
			p.tool(call.Get("id").Str, call.Get("name").Str, call.Get("input"), text, block.Get("is_error").Bool())
		case block.Get("type").Str == "tool_result", text == "":
		case kind == "assistant":
			p.response = text
		case strings.HasPrefix(text, "[Request interrupted"):
			p.response = ""
		default:
			typed = append(typed, text)
		}
	}
	if len(typed) > 0 {
		p.stop()
		p.call(p.agent, p.events()[0], object{"prompt": strings.Join(typed, "\n")})
	}
}

// codexRecord reports a command when it ends, which may be several polls after its call.
func (p *player) codexRecord(record gjson.Result) {
	item := record.Get("payload")
	id := item.Get("call_id").Str
	switch item.Get("type").Str {
	case "user_message":
		p.call(p.agent, "UserPromptSubmit", object{"prompt": item.Get("message").Str})
	case "agent_message":
		if item.Get("phase").Str == "final_answer" {
			p.response = item.Get("message").Str
			p.stop()
		}
	case "function_call", "custom_tool_call":
		p.calls[id] = item
	case "custom_tool_call_output":
		p.call(p.agent, "PostToolUse", object{"tool_use_id": id, "tool_name": "apply_patch",
			"tool_input": object{"command": p.calls[id].Get("input").Str}, "tool_response": item.Get("output").Str})
	case "function_call_output":
		call := p.calls[id]
		if call.Get("name").Str == "write_stdin" {
			call = p.calls[gjson.Get(call.Get("arguments").Str, "session_id").String()]
		}
		if _, rest, running := strings.Cut(item.Get("output").Str, "Process running with session ID "); running {
			p.calls[strings.Fields(rest)[0]] = call
		}
		p.call(p.agent, "PostToolUse", object{"tool_use_id": call.Get("call_id").Str, "tool_name": "Bash",
			"tool_input": object{"command": gjson.Get(call.Get("arguments").Str, "cmd").Str}, "tool_response": item.Get("output").Str})
	}
}

// compareWithImport replays a transcript as agent's hooks, and returns the number of turns that it compared.
func compareWithImport(t *testing.T, agent, text string) int {
	var want []published
	p := &player{rig: newRig(t), agent: agent, calls: map[string]gjson.Result{}}
	_, err := transcript.Read(strings.NewReader(text), "replay.jsonl", func(found turn.Turn) error {
		if len(want) == 0 {
			p.common = object{"session_id": found.Session, "cwd": found.Dir}
		}
		event, err := found.Event(events.ResponsePersisted{Project: "app"}, envscrub.New(nil))
		want = append(want, decodeEvent(t, event))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	isRollout := want[0].Source == "agents/codex"
	// The transcript grows as it would, since remarks are read from it. Only its own agent can read it.
	growing, err := os.Create(filepath.Join(t.TempDir(), "session.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer growing.Close()
	isOwn := want[0].Source == "agents/"+agent
	if isOwn {
		p.common["transcript_path"] = growing.Name()
	}
	for line := range strings.Lines(text) {
		if isRollout {
			p.codexRecord(gjson.Parse(line))
		} else {
			p.claudeRecord(gjson.Parse(line))
		}
		_, _ = growing.WriteString(line) // If it fails, the remarks differ.
	}
	p.stop()
	p.call(agent, p.events()[4], nil)
	if len(p.turns) != len(want) {
		for _, got := range p.turns {
			t.Logf("%.40q %.40q", got.Data.Prompt, got.Data.Text)
		}
		t.Fatalf("%s: hooks gave %d turns, and import %d", agent, len(p.turns), len(want))
	}
	for i, got := range p.turns {
		want[i].Source, want[i].Data.Branch = "agents/"+agent, "" // The branch is read from a checkout, and there is none.
		want[i].Data.Compaction = nil                             // The player does not compact.
		if !isOwn {
			want[i].Data.Remarks = nil
		}
		for step := range min(len(got.Data.Steps), len(want[i].Data.Steps)) {
			if isRollout && got.Data.Steps[step].Command != "" && strings.HasSuffix(want[i].Data.Steps[step].Output, got.Data.Steps[step].Output[len(got.Data.Steps[step].Output)*3/4:]) {
				got.Data.Steps[step].Output = want[i].Data.Steps[step].Output // The player passes on only a command's last poll.
			}
		}
		if !reflect.DeepEqual(got, want[i]) {
			hooked, _ := json.Marshal(got)
			imported, _ := json.Marshal(want[i])
			same := 0
			for same < min(len(hooked), len(imported)) && hooked[same] == imported[same] {
				same++
			}
			t.Errorf("%s, turn %d differs:\nhooked   %.300s\nimported %.300s", agent, i, hooked[max(same-100, 0):], imported[max(same-100, 0):])
		}
	}
	return len(want)
}

func TestHooksGiveTheSameTurnsAsImport(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	for i, content := range []string{
		`"Why does the build fail?"`,
		`[{"type":"tool_use","id":"1","name":"Bash","input":{"command":"make"}}]`,
		`[{"type":"tool_result","tool_use_id":"1","is_error":true,"content":"Exit code 2\nno rule"}]`,
		`[{"type":"tool_use","id":"2","name":"Write","input":{"file_path":"/nowhere/app/Makefile"}}]`,
		`[{"type":"tool_result","tool_use_id":"2","content":"Written"}]`,
		`"A rule was missing."`,
		`"Now deploy"`, `[{"type":"tool_use","id":"3","name":"Bash","input":{"command":"deploy"}}]`, `"[Request interrupted by user]"`, `[]`,
		`"commit"`, `"Done."`, `"commit"`, `"Done."`,
	} {
		fmt.Fprintf(&text, `{"type":%q,"sessionId":"s1","cwd":"/nowhere/app","message":{"content":%s}}`+"\n", []string{"user", "assistant"}[i%2], content)
	}
	for _, agent := range []string{turn.ClaudeCode, turn.Codex, turn.Cursor, turn.Gemini} {
		if turns := compareWithImport(t, agent, text.String()); turns != 4 {
			t.Errorf("%s: %d turns", agent, turns)
		}
	}
}
