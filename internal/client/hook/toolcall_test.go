package hook

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func shellCall(tool, command string) object {
	return object{"tool_name": tool, "tool_input": object{"command": command}}
}

func TestEachAgentIsRefusedInItsOwnWords(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		agent, event     string
		call             object
		decision, reason string
	}{
		{"claude-code", "PreToolUse", shellCall("Bash", "make deploy"), "hookSpecificOutput.permissionDecision", "hookSpecificOutput.permissionDecisionReason"},
		{"codex", "PreToolUse", shellCall("Bash", "make deploy"), "hookSpecificOutput.permissionDecision", "hookSpecificOutput.permissionDecisionReason"},
		{"gemini", "BeforeTool", shellCall("run_shell_command", "make deploy"), "decision", "reason"},
		{"cursor", "beforeShellExecution", object{"command": "make deploy"}, "permission", "agent_message"},
	} {
		r := newRig(t)
		r.cue, r.guards = "Deploy only from main.", true
		output := r.call(c.agent, c.event, c.call)
		if gjson.Get(output, c.decision).Str != "deny" || gjson.Get(output, c.reason).Str != r.cue || r.requests[0].Command != "make deploy" {
			t.Errorf("%s was told %s", c.agent, output)
		}

		r.guards = false
		if output := r.call(c.agent, c.event, c.call); gjson.Get(output, c.decision).Exists() {
			t.Errorf("a mere warning decided for %s: %s", c.agent, output)
		}
	}
}

func TestAGuardLetsTheCommandThroughWhenCairnIsDownOrSlow(t *testing.T) {
	t.Parallel()
	for _, fail := range []func(context.Context) error{
		func(context.Context) error { return errors.New("connection refused") },
		func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		r := newRig(t)
		r.cue, r.guards, r.fail, r.config.Patience = "Deploy only from main.", true, fail, 50*time.Millisecond
		if output := r.call("claude-code", "PreToolUse", shellCall("Bash", "make deploy")); output != "" {
			t.Errorf("got %s", output)
		}
	}
}

func TestAWarningWaitsForAnAgentThatTakesNoneBeforeACommand(t *testing.T) {
	t.Parallel()
	r, call := newRig(t), shellCall("run_shell_command", "make deploy")
	r.cue = "Deploy only from main."
	if output := r.call("gemini", "BeforeTool", call); output != "" {
		t.Errorf("got %s", output)
	}
	r.cue = ""
	if first, second := r.call("gemini", "AfterTool", call), r.call("gemini", "AfterTool", call); !strings.Contains(first, "only from main") || second != "" {
		t.Errorf("want the warning once, with the result; got %q and then %q", first, second)
	}
}

func TestAToolCallSaysWhatKindOfEvidenceItIs(t *testing.T) {
	t.Parallel()
	r, file := newRig(t), object{"file_path": "/nowhere/app/pay.go"}
	ran := func(command string) object {
		call := shellCall("Bash", command)
		call["tool_response"] = object{"stdout": "error: no such table"}
		return call
	}
	r.call("claude-code", "PreToolUse", object{"tool_name": "Read", "tool_input": file})
	r.call("claude-code", "PostToolUse", object{"tool_name": "Read", "tool_input": file})
	r.call("claude-code", "PostToolUse", object{"tool_name": "Edit", "tool_input": file})
	r.call("claude-code", "PostToolUse", ran("make test 2>&1 | tail"))
	r.call("claude-code", "PostToolUse", ran("grep -r error: . | head"))
	if len(r.requests) != 4 {
		t.Fatalf("got %+v", r.requests)
	}
	read, edit, piped, search := r.requests[0], r.requests[1], r.requests[2], r.requests[3]
	if !read.Unasked || read.Edited || !edit.Edited || piped.Error == "" || piped.BeforeCommand || search.Error != "" {
		t.Errorf("got %+v", r.requests)
	}
}
