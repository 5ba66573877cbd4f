// Package git drives the git program for a server that shares a clone with people: it never prompts, bounds every
// command, flushes what it writes, and leaves other people's staged and untracked files as they are.
package git

import (
	"bytes"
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

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
)

const (
	// localTimeout bounds a command that stays on this machine. It leaves room for people's hooks.
	localTimeout = 2 * time.Minute
	// killDelay is how long git has to remove its lock files once it is told to stop.
	killDelay = 2 * time.Second
	// maxErrorBytes is how much of git's output an error repeats.
	maxErrorBytes = 1500
)

// ErrMissing means that there is no git program.
var ErrMissing = errors.New("git is not on PATH\n  Install git, or set commit_enabled: false to write files without it")

var urlCredentials = lazy.Regexp(`(\w+://)[^/\s]*@`)

// HideCredentials removes the user name and password from every URL in text.
func HideCredentials(text string) string { return urlCredentials.Get().ReplaceAllString(text, "$1") }

// Error is a git command that ran and failed.
type Error struct {
	Command  string // such as "push"
	ExitCode int
	Output   string // what git or a hook printed, without credentials
}

func (e *Error) Error() string {
	if e.Output == "" {
		return fmt.Sprintf("git %s: exit status %d", e.Command, e.ExitCode)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Output)
}

func exitedWith(err error, code int) bool {
	var failed *Error
	return errors.As(err, &failed) && failed.ExitCode == code
}

// command is one run of git.
type command struct {
	dir     string
	args    []string
	config  []string // key=value
	env     []string
	stdin   string
	timeout time.Duration // localTimeout if zero
	inherit *os.File      // stays open for as long as git or its children run
}

func (c command) run(ctx context.Context) (string, error) {
	if c.timeout == 0 {
		c.timeout = localTimeout
	}
	bounded, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	var args []string
	// Upkeep runs on a schedule, never in the way of a commit.
	for _, setting := range append([]string{"core.fsync=all", "maintenance.auto=false", "gc.auto=0", "core.quotePath=false"}, c.config...) {
		args = append(args, "-c", setting)
	}
	cmd := exec.CommandContext(bounded, "git", append(args, c.args...)...)
	cmd.Dir = c.dir
	cmd.Env = append(environment(c.dir), c.env...)
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	if c.inherit != nil {
		cmd.ExtraFiles = []*os.File{c.inherit}
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// In a session of its own, git has no terminal for ssh or gpg to ask on, and one signal reaches its hooks too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = killDelay

	err := cmd.Run()
	var exit *exec.ExitError
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // a hook may leave a daemon that holds the pipes
		return stdout.String(), nil
	case errors.Is(err, exec.ErrNotFound):
		return "", ErrMissing
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s: %w", c.args[0], ctx.Err())
	case bounded.Err() != nil:
		return "", fmt.Errorf("git %s: timed out after %s", c.args[0], c.timeout)
	case errors.As(err, &exit):
		return stdout.String(), &Error{Command: c.args[0], ExitCode: exit.ExitCode(), Output: summarise(stderr.String())}
	}
	return "", fmt.Errorf("git %s: %w", c.args[0], err)
}

// environment is this process's, without what would point git at another repository or let it ask a question.
func environment(dir string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		switch name, _, _ := strings.Cut(entry, "="); name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_NAMESPACE",
			"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS":
			return true
		}
		return false
	})
	return append(env, "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
		"GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true", "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C",
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
}

func summarise(output string) string {
	var kept []string
	for line := range strings.Lines(HideCredentials(output)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "hint:") {
			kept = append(kept, line)
		}
	}
	text := clip.Bytes(strings.Join(kept, " "), maxErrorBytes)
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}

// fields splits output whose items each end with a NUL.
func fields(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

func joinFields(prefix string, items []string) string {
	var joined strings.Builder
	for _, item := range items {
		joined.WriteString(prefix + item + "\x00")
	}
	return joined.String()
}

// literal keeps git from reading a path as a pattern.
const literal = ":(literal)"

func pathspecs(paths []string) []string {
	specs := []string{"--"}
	for _, path := range paths {
		specs = append(specs, literal+path)
	}
	return specs
}
