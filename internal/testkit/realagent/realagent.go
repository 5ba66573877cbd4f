//go:build eval

package realagent

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testkit/mockmodel"
)

// runLimit is generous, because an agent unpacks itself on its first start.
const runLimit = 5 * time.Minute

// Agent is a real coding agent that is set up to call a mock model.
type Agent struct {
	*mockmodel.Model
	// Bin is the folder that holds its command.
	Bin string
	// Env is its whole environment.
	Env []string

	t       testing.TB
	program program
}

// Names lists the agents that install from npm, as `cairn hook` names them.
func Names() []string {
	var names []string
	for _, p := range programs() {
		names = append(names, p.name)
	}
	return names
}

// New installs the agent if it is missing, and sets it up in home, with its own telemetry and updates off.
// env adds variables, such as Cairn's; a PATH among them is put after the agent's own folder.
func New(t testing.TB, name, home string, env ...string) *Agent {
	t.Helper()
	at := slices.IndexFunc(programs(), func(p program) bool { return p.name == name })
	if at < 0 {
		t.Fatalf("%q is not one of %v", name, Names())
	}
	a := &Agent{Model: mockmodel.Start(t), t: t, program: programs()[at]}
	a.Bin = a.install()
	path := os.Getenv("PATH")
	for _, variable := range env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			path = value
		}
	}
	// The mock is also the proxy, and refuses: whatever else the agent tries to reach stays on this machine.
	a.Env = slices.Concat(env, a.program.env(a.URL), []string{
		"HOME=" + home, "PATH=" + a.Bin + string(os.PathListSeparator) + path, "SHELL=/bin/bash", "NO_COLOR=1", "DO_NOT_TRACK=1",
		"HTTPS_PROXY=" + a.URL, "HTTP_PROXY=" + a.URL, "NO_PROXY=127.0.0.1,localhost",
	})
	for file, content := range a.program.files(a.URL) {
		file = filepath.Join(home, file)
		a.must(os.MkdirAll(filepath.Dir(file), 0o700))
		a.must(os.WriteFile(file, []byte(content), 0o600))
	}
	return a
}

// Ask runs one headless session in dir, in which the folder is trusted and tools need no approval. It gives what the
// agent printed. Script says beforehand what the model answers.
func (a *Agent) Ask(dir, prompt string, flags ...string) string {
	a.t.Helper()
	return a.Run(dir, slices.Concat(a.program.headless(prompt), flags)...)
}

// Run runs the agent's command, which must succeed, and gives its output and error output.
func (a *Agent) Run(dir string, args ...string) string {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), runLimit)
	defer cancel()
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, filepath.Join(a.Bin, a.program.command), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(slices.Clone(a.Env), "PWD="+dir), &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 10 * time.Second
	if err := cmd.Run(); err != nil {
		a.t.Fatalf("%s %s: %v\n%s", a.program.command, strings.Join(args, " "), err, &output)
	}
	return output.String()
}

// install keeps the agents in $CAIRN_TEST_AGENTS, or else in the user's cache. It never uses one from the PATH.
func (a *Agent) install() (bin string) {
	a.t.Helper()
	folder := os.Getenv("CAIRN_TEST_AGENTS")
	if folder == "" {
		cache, err := os.UserCacheDir()
		a.must(err)
		folder = filepath.Join(cache, "cairn-test-agents")
	}
	folder = filepath.Join(folder, a.program.name)
	a.must(os.MkdirAll(folder, 0o755))
	lock, err := os.Open(folder)
	a.must(err)
	defer lock.Close()
	a.must(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	bin = filepath.Join(folder, "node_modules", ".bin")
	if _, err := os.Stat(filepath.Join(bin, a.program.command)); err == nil {
		return bin
	}
	output, err := exec.Command("npm", "install", "--prefix", folder, "--no-audit", "--no-fund", a.program.npmPackage).CombinedOutput()
	if err != nil {
		a.must(fmt.Errorf("install %s: %w\n%s", a.program.npmPackage, err, output))
	}
	return bin
}

func (a *Agent) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}
