package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/textfile"
)

// A moment is what an agent's event means to Cairn.
type moment int

const (
	ignored moment = iota
	started
	prompted
	usedTool
	responded
	compacting
	ended
)

// A payload is one hook call, from any agent.
type payload struct {
	agent, event      string
	moment            moment
	session, subAgent string
	dir               string
	fields            map[string]gjson.Result
}

func parsePayload(agent string, input []byte) (payload, error) {
	text := textfile.Decode(input)
	if !json.Valid([]byte(text)) {
		return payload{}, errors.New("the input is not JSON")
	}
	p := payload{agent: agent, fields: gjson.Parse(text).Map()}
	if p.fields["cursor_version"].Exists() {
		p.agent = turn.Cursor // It also runs the hooks in Claude Code's settings.
	}
	p.event = p.text("hook_event_name")
	p.moment = momentOf(p.event)
	p.session = clip.Middle(p.text("conversation_id", "session_id"), 200)
	p.subAgent = clip.Middle(p.text("agent_id"), 200)
	p.dir = cmp.Or(p.text("cwd"), p.fields["workspace_roots"].Get("0").Str)
	if p.session == "" || p.event == "" {
		return p, errors.New("the input names no session or no event")
	}
	return p, nil
}

// text gives the first of these fields that is a string with something in it.
func (p payload) text(keys ...string) string {
	for _, key := range keys {
		if value := p.fields[key].Str; value != "" {
			return value
		}
	}
	return ""
}

func momentOf(event string) moment {
	switch strings.ToLower(event) {
	case "sessionstart", "subagentstart":
		return started
	case "userpromptsubmit", "beforesubmitprompt", "beforeagent":
		return prompted
	case "posttooluse", "posttoolusefailure", "aftertool", "aftershellexecution", "afterfileedit":
		return usedTool
	case "stop", "subagentstop", "afteragentresponse", "afteragent":
		return responded
	case "precompact", "precompress":
		return compacting
	case "sessionend":
		return ended
	}
	return ignored
}

func (p payload) response() string {
	if text := p.text("last_assistant_message", "text", "prompt_response"); text != "[no response text]" { // Gemini CLI's placeholder.
		return text
	}
	return ""
}

// step reads a tool event. Secrets are scrubbed before anything is cut, so that no half of one survives.
func (p payload) step(root string, scrub func(string) string) turn.Step {
	tool, input := p.text("tool_name"), p.fields["tool_input"].Raw
	switch p.event {
	case "afterShellExecution":
		tool, input = "Bash", `{"command":`+cmp.Or(p.fields["command"].Raw, `""`)+`}`
	case "afterFileEdit":
		tool, input = "Edit", `{"file_path":`+cmp.Or(p.fields["file_path"].Raw, `""`)+`}`
	}
	step := turn.NewStep(p.text("tool_use_id"), tool, gjson.Parse(scrub(input)), root, p.dir)
	if step.CallID == "" && p.agent == turn.Gemini {
		step.CallID = clip.Middle(p.text("timestamp")+step.Tool+step.Command+strings.Join(step.Files, ","), 200)
	}
	response := p.toolResponse()
	failure := cmp.Or(p.text("error", "error_message"), response.Get("error.message").Str, response.Get("error").Str)
	switch {
	case strings.HasSuffix(p.event, "Failure"), failure != "" && step.Command == "":
		return step.WithResult(scrub(failure), true)
	case step.Tool == "apply_patch":
		return step.WithResult(scrub(response.Str), false)
	case step.Command == "":
		return step
	case response.Get("llmContent").Exists():
		output, code := geminiShell(turn.Text(response.Get("llmContent")))
		if code == 0 && failure != "" {
			code = 1
		}
		return step.WithExit(scrub(output), code)
	}
	output := scrub(turn.Text(response))
	for _, key := range [...]string{"exitCode", "exit_code"} {
		if code := response.Get(key); code.Type == gjson.Number && response.IsObject() {
			return step.WithExit(output, int(code.Int()))
		}
	}
	step = step.WithResult(output, false)
	if (p.agent == turn.Codex || p.event == "afterShellExecution") && !step.Failed() && !strings.Contains(output, "Process exited with code") {
		step.ExitCode = nil // These fire for a failed command too, and do not say which it was.
	}
	return step
}

func (p payload) toolResponse() gjson.Result {
	if output := p.text("tool_output"); strings.HasPrefix(output, "{") && json.Valid([]byte(output)) {
		return gjson.Parse(output) // Cursor puts JSON inside a string.
	}
	for _, key := range [...]string{"tool_response", "tool_output", "output"} {
		if p.fields[key].Exists() {
			return p.fields[key]
		}
	}
	return gjson.Result{}
}

// geminiShell takes the output and exit code out of what Gemini CLI tells its model about a command.
func geminiShell(report string) (output string, code int) {
	if rest, wrapped := strings.CutPrefix(report, "<untrusted_context"); wrapped {
		_, rest, _ = strings.Cut(rest, ">")
		report = strings.TrimSuffix(strings.TrimSpace(rest), "</untrusted_context>")
	}
	_, output, found := strings.Cut(strings.TrimSpace(report), "Output: ")
	if !found {
		return report, 0
	}
	for _, label := range [...]string{"Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: ", "Error: (none)"} {
		last := strings.LastIndexByte(output, '\n')
		if value, ok := strings.CutPrefix(output[last+1:], label); ok && last >= 0 {
			if output = output[:last]; label == "Exit Code: " {
				code, _ = strconv.Atoi(value)
			}
		}
	}
	return strings.TrimPrefix(output, "(empty)"), code
}
