// Package localgit runs git in a developer's or a CI job's checkout. The server's knowledge repository has its own runner.
package localgit

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// Repo is the git repository that holds Dir. An empty Dir is the working directory.
type Repo struct{ Dir string }

// Command prepares git so that it never prompts, never takes a lock that the person's own git might want,
// and prints no signature checks among its output.
func (r Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	git := exec.CommandContext(ctx, "git", append([]string{"-C", r.Dir, "-c", "log.showSignature=false"}, args...)...)
	git.Env = append(os.Environ(), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	return git
}

// Output returns what git prints, less the final newline. An error includes git's own message.
func (r Repo) Output(ctx context.Context, args ...string) (string, error) {
	out, err := r.Command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// Peek is Output for facts that the caller can do without. It fetches nothing into a partial clone,
// trims the answer, and gives an empty one if git or the repository is missing.
func (r Repo) Peek(ctx context.Context, args ...string) string {
	git := r.Command(ctx, args...)
	git.Env = append(git.Env, "GIT_NO_LAZY_FETCH=1")
	out, err := git.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

// Scan streams git's output in pieces that end at the separator, until visit returns false.
func (r Repo) Scan(ctx context.Context, separator byte, visit func([]byte) bool, args ...string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	command := r.Command(ctx, args...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return fmt.Errorf("git %s: %w", args[0], err)
	}
	for reader := bufio.NewReaderSize(out, 1<<20); !errors.Is(err, io.EOF); {
		var piece []byte
		piece, err = reader.ReadSlice(separator)
		if len(piece) > 0 && !visit(bytes.TrimSuffix(piece, []byte{separator})) {
			stop()
			_ = command.Wait() // It was stopped on purpose.
			return nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	// Silence with exit code 1 is how git grep says that there are no lines.
	if err := command.Wait(); err != nil && (stderr.Len() > 0 || command.ProcessState.ExitCode() != 1) {
		return fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}
