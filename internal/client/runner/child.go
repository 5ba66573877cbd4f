package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/lib/clip"
)

// ChildVariable is set for the program that answers. Cairn's hooks do nothing where it is set, so that even a
// program which runs them cannot have its own session captured and reflected on.
const ChildVariable = "CAIRN_REFLECTING"

const (
	// maxOutput leaves room for an agent's events around the answer.
	maxOutput   = 4 << 20
	stderrBytes = 4 << 10
	errorBytes  = 600
)

var errTooMuchOutput = errors.New("it printed more than 4 MiB")

// ask gives a request to the person's program. A failure is in the answer's Error.
func (r *Runner) ask(ctx context.Context, request string) reflection.ReflectionAnswer {
	answer, err := r.call(ctx, request)
	if err == nil && len(answer.Text) > reflection.MaxAnswerBytes {
		err = fmt.Errorf("its answer is %d bytes, and the limit is 256 KiB", len(answer.Text))
	}
	if err != nil {
		answer.Text = ""
		answer.Error = clip.Middle(fmt.Sprintf("%s failed: %v", r.Settings.Runner, err), errorBytes)
		answer.Interrupted = ctx.Err() != nil
		return answer
	}
	answer.InputTokens = cmp.Or(answer.InputTokens, injected.Tokens(request))
	answer.OutputTokens = cmp.Or(answer.OutputTokens, injected.Tokens(answer.Text))
	return answer
}

func (r *Runner) call(ctx context.Context, request string) (reflection.ReflectionAnswer, error) {
	// An empty folder has no settings, rules or hooks for an agent to pick up.
	parent := os.TempDir()
	if r.Unattended {
		parent = "/tmp" // A repository may have set TMPDIR, to put the folder below settings of its own.
	}
	dir, err := os.MkdirTemp(parent, "cairn-reflect-")
	if err != nil {
		return reflection.ReflectionAnswer{}, err
	}
	defer os.RemoveAll(dir)

	if r.Settings.Runner == Command {
		output, err := r.run(ctx, dir, request, "/bin/sh", "-c", r.Settings.Command)
		return reflection.ReflectionAnswer{Text: string(output)}, err
	}
	program, err := r.Settings.Program()
	if err != nil {
		return reflection.ReflectionAnswer{}, err
	}
	a := agent.Answering()[slices.IndexFunc(agent.Answering(), func(a agent.Agent) bool { return a.Programs[0] == r.Settings.Runner })]
	home, _ := os.UserHomeDir()
	args, err := a.Headless.Args(agent.HeadlessCall{Dir: dir, HomeFolder: a.HomeFolder(home), Model: r.Settings.Model})
	if err != nil {
		return reflection.ReflectionAnswer{}, err
	}
	output, runErr := r.run(ctx, dir, request, program, args...)
	answer := a.Headless.Read(output)
	if answer.Error != "" { // The agent's own account says more than its exit status.
		return answer, errors.New(answer.Error)
	}
	return answer, runErr
}

// Program finds an agent's command in the settings' PATH.
func (s Settings) Program() (string, error) {
	for _, folder := range filepath.SplitList(s.Path) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if program, err := exec.LookPath(filepath.Join(folder, s.Runner)); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("%s is not installed in any folder of its PATH: correct `path` in %s", s.Runner, SettingsFile())
}

// run gives the program a process group of its own, and ends the whole group when it is done or out of time.
func (r *Runner) run(ctx context.Context, dir, input, program string, args ...string) ([]byte, error) {
	timeout, _ := r.Settings.timeout() // Checked when the settings were loaded.
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it gave no answer within %s", timeout))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	stdout, stderr := &boundedOutput{stop: stop}, &failure.Tail{Limit: stderrBytes}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, r.environment(dir)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // for a grandchild that keeps the pipes open
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	err := cmd.Wait()
	_ = cmd.Cancel() // Usually nothing is left.
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		complaint, _ := stderr.Bytes()
		said := cmp.Or(strings.TrimSpace(string(complaint)), strings.TrimSpace(stdout.kept.String()))
		return stdout.kept.Bytes(), fmt.Errorf("%w: %s", err, clip.End(said, errorBytes/2))
	}
	return stdout.kept.Bytes(), nil
}

type boundedOutput struct {
	kept bytes.Buffer
	stop context.CancelCauseFunc
}

func (b *boundedOutput) Write(p []byte) (int, error) {
	if b.kept.Len()+len(p) > maxOutput {
		b.stop(errTooMuchOutput)
		return 0, errTooMuchOutput
	}
	return b.kept.Write(p)
}

// ofTheSession start the names of variables that belong to the agent's session that ran the hook, or to Cairn.
var ofTheSession = []string{
	"CAIRN_TOKEN", "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_SESSION", "CLAUDE_ENV_FILE",
	"CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_", "CODEX_THREAD_ID", "CODEX_SANDBOX", "OLDPWD",
}

// loaders start the names of variables that make a program run other code.
var loaders = []string{
	"LD_", "DYLD_", "NODE_OPTIONS=", "NODE_PATH=", "BUN_", "BASH_ENV=", "BASH_FUNC_", "ENV=", "SHELL=", "SHELLOPTS=", "PS4=",
	"PYTHON", "PERL5", "RUBY", "JAVA_TOOL_OPTIONS=", "GIT_", "CLAUDE_CODE_SHELL", "BROWSER=",
}

// environment keeps the person's own, in which their provider may be set up. Where a hook passed it on, a repository
// may have added to it, so whatever could choose code or points into the checkout is left out.
func (r *Runner) environment(dir string) []string {
	startsWithAny := func(variable string, prefixes []string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	}
	kept := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		_, value, _ := strings.Cut(variable, "=")
		if !filepath.IsAbs(value) {
			value = filepath.Join(dir, value) // as the child would read a path
		}
		suspect := r.Unattended && (startsWithAny(variable, loaders) || within(r.Checkout, value) || strings.HasPrefix(value, "/proc/"))
		return suspect || startsWithAny(variable, ofTheSession)
	})
	return append(kept, "PATH="+r.Settings.Path, "PWD="+dir, ChildVariable+"=1")
}
