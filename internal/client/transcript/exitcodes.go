package transcript

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/turn"
)

// RecentExitCodes gives commands' exit codes by call id, from the last bytes (4 MiB at most) of a Codex rollout.
func RecentExitCodes(path string, last int64) map[string]int {
	codes := map[string]int{}
	for line := range strings.Lines(Tail(path, last)) {
		if !strings.Contains(line, `"exit_code"`) && !strings.Contains(line, "Process exited with code") {
			continue
		}
		payload := gjson.Get(line, "payload")
		if code := payload.Get("item.exit_code"); code.Type == gjson.Number {
			codes[payload.Get("item.id").Str] = int(code.Int())
		} else if code := payload.Get("exit_code"); code.Type == gjson.Number {
			codes[payload.Get("call_id").Str] = int(code.Int())
		} else if step := (turn.Step{}).WithResult(payload.Get("output").Str, false); step.Failed() {
			codes[payload.Get("call_id").Str] = *step.ExitCode
		} else if strings.Contains(payload.Get("output").Str, "Process exited with code 0") {
			codes[payload.Get("call_id").Str] = 0
		}
	}
	return codes
}
