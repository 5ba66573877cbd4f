package checkout

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// A checkout runs git in one repository.
type checkout struct{ root string }

func (c checkout) command(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "git", append([]string{"-C", c.root, "-c", "log.showSignature=false"}, args...)...)
}

func (c checkout) output(ctx context.Context, args ...string) (string, error) {
	out, err := c.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// scan streams git's output in pieces that end at the separator, until visit returns false.
func (c checkout) scan(ctx context.Context, separator byte, visit func([]byte) bool, args ...string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	command := c.command(ctx, args...)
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

// RequireDefaultBranch refuses a checkout of any other branch, where code may be missing only for now.
func RequireDefaultBranch(ctx context.Context, root string) error {
	c := checkout{root}
	branch, _ := c.output(ctx, "symbolic-ref", "--short", "-q", "HEAD") // Empty when detached, as in CI.
	head, err := c.output(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return errors.New("this repository has no commit to check against")
	}
	names := []string{"main", "master", "trunk"}
	if remote, err := c.output(ctx, "symbolic-ref", "--short", "-q", "refs/remotes/origin/HEAD"); err == nil {
		names = []string{strings.TrimPrefix(remote, "origin/")}
	}
	for _, name := range names {
		commits, _ := c.output(ctx, "for-each-ref", "--format=%(objectname)", "refs/heads/"+name, "refs/remotes/origin/"+name)
		switch {
		case commits == "":
			continue
		case branch == name, branch == "" && strings.Contains(commits, head):
			return nil
		}
		return fmt.Errorf("this checkout is not on the default branch, %s\n  Switch to it, or pass --force", name)
	}
	return nil // Nothing says which branch is the default.
}
