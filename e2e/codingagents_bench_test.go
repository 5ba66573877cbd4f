package e2e_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

// instantServer stands for Cairn where the client alone is measured. It calls received after reading each request.
func instantServer(b *testing.B, received func()) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if received(); r.URL.Path == "/v1/events" {
			w.WriteHeader(http.StatusAccepted)
		}
		fmt.Fprint(w, `{"text":"A cue","cues":[{"id":"0123456789abcdef","title":"A cue"}]}`)
	}))
	b.Cleanup(server.Close)
	return server.URL
}

// BenchmarkTargetHookStart gives each hook's median cost in starts of an empty Go program; the target is ten.
// The request is not subtracted: the server answers at once, and connecting to it counts against the hook.
func BenchmarkTargetHookStart(b *testing.B) {
	const rounds = 200
	s := newShell(b, "CAIRN_URL="+instantServer(b, func() {}), "CAIRN_HOOK_TIMEOUT=1m")
	if err := os.WriteFile(filepath.Join(s.dir, "empty.go"), []byte("package main\n\nfunc main() {}\n"), 0o600); err != nil {
		b.Fatal(err)
	}
	for _, args := range [][]string{{"go", "build", "-o", "empty", "empty.go"}, {"git", "init"}} {
		setUp := exec.Command(args[0], args[1:]...)
		setUp.Dir = s.dir
		if out, err := setUp.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
	}
	wall, cpu := map[string][]time.Duration{}, map[string][]time.Duration{}
	measure := func(name string, cmd *exec.Cmd, input string) string {
		cmd.Stdin = strings.NewReader(input)
		start := time.Now()
		output := testrig.Must(cmd.Output())
		wall[name], cpu[name] = append(wall[name], time.Since(start)), append(cpu[name], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		return string(output)
	}
	hooks := [][2]string{
		{"prompt", `"UserPromptSubmit","prompt":"Why does the payment test fail?"`},
		{"tool", `"PostToolUse","tool_name":"Bash","tool_input":{"command":"make test"},"tool_response":{"stdout":"ok"}`},
		{"stop", `"Stop","last_assistant_message":"The clock was not in UTC."`},
	}
	for range rounds {
		for _, hook := range hooks {
			measure("empty", exec.Command(filepath.Join(s.dir, "empty")), "")
			if told := measure(hook[0], s.command("hook", "claude-code"), `{"session_id":"s","hook_event_name":`+hook[1]+`}`); hook[0] != "stop" {
				mustContain(b, told, "A cue")
			}
		}
	}
	median := func(times []time.Duration) float64 { slices.Sort(times); return times[len(times)/2].Seconds() }
	b.ReportMetric(median(wall["empty"])*1000, "empty-ms")
	for _, hook := range hooks {
		target.AtMost(b, median(wall[hook[0]])/median(wall["empty"]), hook[0]+"-starts", 10)
		b.ReportMetric(median(cpu[hook[0]])/median(cpu["empty"]), hook[0]+"-cpu-starts")
	}
}

// BenchmarkTargetImportMemory imports a transcript of 1 GB that has a 50 MB line in it; the target is under 200 MB.
func BenchmarkTargetImportMemory(b *testing.B) {
	var process, peakKB atomic.Int64
	// The peak is read from /proc at each batch, the last of which ends the import: a child's rusage includes its parent's.
	s := newShell(b, "CAIRN_PROJECT=app", "CAIRN_URL="+instantServer(b, func() {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Load()))
		var kb int64
		if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok && testrig.Must(fmt.Sscan(rest, &kb)) == 1 {
			peakKB.Store(kb)
		}
	}))
	file := testrig.Must(os.Create(filepath.Join(s.dir, "large.jsonl")))
	out, turns := bufio.NewWriter(file), 0
	for size := 0; size < 1e9; turns++ {
		output := strings.Repeat(`ok  \texample.com/app/pay\t0.1s\n`, 600)
		if turns == 1000 {
			output = strings.Repeat(output, 50e6/len(output))
		}
		for i, content := range []string{
			fmt.Sprintf(`"Run test %d"`, turns),
			`[{"type":"tool_use","id":"1","name":"Bash","input":{"command":"make test"}}]`,
			`[{"type":"tool_result","tool_use_id":"1","content":"` + output + `"}]`,
			`"It passes."`,
		} {
			size += testrig.Must(fmt.Fprintf(out, `{"type":%q,"uuid":"%d-%d","sessionId":"s","message":{"content":%s}}`+"\n", [2]string{"user", "assistant"}[i%2], turns, i, content))
		}
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	var summary strings.Builder
	cmd := s.command("import", file.Name())
	cmd.Stdout, cmd.Stderr = &summary, &summary
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	process.Store(int64(cmd.Process.Pid))
	if err := cmd.Wait(); err != nil || peakKB.Load() == 0 {
		b.Fatalf("%v, with a peak of %d kB (this needs Linux)\n%s", err, peakKB.Load(), summary.String())
	}
	mustContain(b, summary.String(), fmt.Sprintf("Sent %d turns", turns), "Shortened 1 line")
	target.AtMost(b, float64(peakKB.Load())*1024/1e6, "peak-MB", 200)
	b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
}
