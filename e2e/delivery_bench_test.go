package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// commandShare is the share of tool calls that are shell commands, in the real sessions that delivery is scored on.
const commandShare = 0.44

// BenchmarkTargetHooksAroundAToolCall times the hooks of a tool call that has no cue, against a real server, as a multiple of
// the one hook after a command. The target is 1.5. Only a command has a hook before it, so a mix of calls is reported too.
func BenchmarkTargetHooksAroundAToolCall(b *testing.B) {
	const rounds = 200
	server := servertest.Start(b)
	for i := range 100 {
		name := fmt.Sprint("service", i)
		saveTriggered(server, "Read the runbook of "+name+" first.", schema.Triggers{
			Paths: []string{name + "/**"}, Commands: []string{"make " + name}, Errors: []string{name + " is not running"},
		})
	}
	server.Settle()
	s := shellOn(server, server.AdminToken, "CAIRN_HOOK_TIMEOUT=1m")
	hook := func(fields string) (output string, took time.Duration) {
		cmd := s.command("hook", "claude-code")
		cmd.Stdin = strings.NewReader(`{"session_id":"s","hook_event_name":` + fields + `}`)
		start := time.Now()
		return string(testrig.Must(cmd.Output())), time.Since(start)
	}
	briefing, _ := hook(`"SessionStart"`)
	mustContain(b, briefing, "runbook")

	const command = `"tool_name":"Bash","tool_input":{"command":"go test ./pay 2>&1 | tail"}`
	events := []string{
		`"PreToolUse",` + command,
		`"PostToolUse",` + command + `,"tool_response":{"stdout":"ok"}`,
		`"PostToolUse","tool_name":"Read","tool_input":{"file_path":"pay/refund.go"}`,
	}
	times := make([][]time.Duration, len(events))
	for range rounds {
		for i, event := range events {
			output, took := hook(event)
			if output != "" {
				b.Fatalf("want no cue, got %s", output)
			}
			times[i] = append(times[i], took)
		}
	}
	median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[rounds/2].Seconds() }
	before, after, read := median(0), median(1), median(2)
	b.ReportMetric(after*1000, "one-hook-ms")
	b.ReportMetric((before+after)/after, "command-hooks")
	b.ReportMetric(read/after, "read-hooks")
	target.AtMost(b, (commandShare*(before+after)+(1-commandShare)*read)/after, "mixed-hooks", 1.5)
}
