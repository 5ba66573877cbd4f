package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/lib/clip"
)

// Fields are the top-level members of a hook's input.
type Fields map[string]gjson.Result

// Text gives the first of these fields that is a string with something in it.
func (f Fields) Text(keys ...string) string {
	for _, key := range keys {
		if value := f[key].Str; value != "" {
			return value
		}
	}
	return ""
}

// rename moves a field, if it holds something, to the name that Claude Code has for it.
func (f Fields) rename(own, common string) {
	if value := f[own]; value.Type != gjson.Null && value.Raw != `""` {
		f[common] = value
	}
}

// renameInput copies a value within the tool's input, found by a gjson path, to the name that Claude Code has for it.
func (f Fields) renameInput(path, common string) {
	var input map[string]json.RawMessage
	if value := f["tool_input"].Get(path); value.Type == gjson.String && json.Unmarshal([]byte(f["tool_input"].Raw), &input) == nil {
		input[common] = json.RawMessage(value.Raw)
		f.set("tool_input", input)
	}
}

func (f Fields) set(key string, value any) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // Secrets are scrubbed from the raw text, where an escaped one would not be found.
	_ = encoder.Encode(value)    // Callers pass strings, numbers and maps of them.
	f[key] = gjson.Parse(strings.TrimSpace(encoded.String()))
}

// Payload is one hook call. Its Fields are in Claude Code's spelling, whichever agent sent it.
type Payload struct {
	// Agent sent the payload. It is not always the agent whose settings ran the hook.
	Agent             Agent
	Event             Event
	Session, SubAgent string
	Dir               string
	Fields
	// Variable looks up the hook's environment.
	Variable func(name string) string
}

// Parse reads the input of one of this agent's hooks.
func (a Agent) Parse(input []byte, variable func(string) string) (Payload, error) {
	text := strings.ToValidUTF8(strings.TrimPrefix(string(input), "\ufeff"), "\ufffd")
	if !json.Valid([]byte(text)) {
		return Payload{}, errors.New("the input is not JSON")
	}
	p := Payload{Agent: a, Fields: gjson.Parse(text).Map(), Variable: variable}
	if p.Fields == nil {
		p.Fields = Fields{}
	}
	for _, other := range All() {
		if a.Name == turn.ClaudeCode && other.Sent != nil && other.Sent(p.Fields, variable) {
			p.Agent = other
			break
		}
	}
	if p.Agent.Translate != nil {
		p.Agent.Translate(p.Fields)
	}
	p.Event = p.Agent.event(p.Text("hook_event_name"))
	if p.Agent.AlsoTakesContext != nil && p.Agent.AlsoTakesContext(p) {
		p.Event.TakesContext = true
	}
	p.Session = clip.Middle(p.Text("session_id"), 200)
	p.SubAgent = clip.Middle(p.Text("agent_id"), 200)
	p.Dir = p.Text("cwd")
	if p.Session == "" || p.Event.Name == "" {
		return p, errors.New("the input names no session or no event")
	}
	return p, nil
}

// Prompt is the prompt as the agent reports it, with whatever the agent added to it.
func (p Payload) Prompt() string { return p.Text("prompt") }

// Response is the turn's final response.
func (p Payload) Response() string { return p.Text("last_assistant_message") }

// AwaitResponse completes a payload that should have a response, and lacks it.
func (p Payload) AwaitResponse(ctx context.Context) {
	if p.Agent.ReadResponse != nil && p.Event.Moment == Responded && p.Response() == "" {
		p.set("last_assistant_message", p.Agent.ReadResponse(ctx, p))
	}
}

// Transcript is the path of this conversation's transcript, or "".
func (p Payload) Transcript() string { return p.Text("agent_transcript_path", "transcript_path") }

// Resumed reports whether a session that starts is an old one.
func (p Payload) Resumed() bool { return p.Text("source") == "resume" }

// Compacted reports whether a session starts again because its context was compacted.
func (p Payload) Compacted() bool { return p.Text("source") == "compact" }

// Interrupted reports whether a tool call failed only because the person stopped it.
func (p Payload) Interrupted() bool { return p.Fields["is_interrupt"].Bool() }

// Step reads a tool event. Secrets are scrubbed before anything is cut, so that no half of one survives.
func (p Payload) Step(root string, scrub func(string) string) turn.Step {
	steps := []turn.Step{p.reportedStep(root, scrub)}
	p.CompleteSteps(steps)
	return steps[0]
}

// Command gives the shell command of a tool event, or "" for another tool.
func (p Payload) Command(scrub func(string) string) string { return p.reportedStep("", scrub).Command }

// CompleteSteps fills in what the agent's tool events leave out.
func (p Payload) CompleteSteps(steps []turn.Step) {
	if p.Agent.CompleteSteps != nil {
		p.Agent.CompleteSteps(p, steps)
	}
}

func (p Payload) reportedStep(root string, scrub func(string) string) turn.Step {
	input := gjson.Parse(scrub(p.Fields["tool_input"].Raw))
	step := turn.NewStep(p.Text("tool_use_id"), p.Text("tool_name"), input, root, p.Dir)
	response := p.Fields["tool_response"]
	failure := cmp.Or(p.Text("error"), response.Get("error.message").Str, response.Get("error").Str)
	switch {
	case p.Event.Failure, failure != "" && step.Command == "":
		return step.WithResult(scrub(failure), true)
	case step.Tool == "apply_patch":
		return step.WithResult(scrub(response.Str), false)
	case step.Command == "":
		return step
	}
	output := scrub(turn.Text(response))
	for _, key := range [...]string{"exitCode", "exit_code"} {
		if code := response.Get(key); code.Type == gjson.Number && response.IsObject() {
			return step.WithExit(output, int(code.Int()))
		}
	}
	step = step.WithResult(output, false)
	if p.Event.NoExitCode && !step.Failed() && !strings.Contains(output, "Process exited with code") {
		step.ExitCode = nil
	}
	return step
}
