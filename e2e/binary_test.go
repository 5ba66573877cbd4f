package e2e_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var binaryDir string

func TestMain(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "cairn-e2e-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binaryDir) }()
	m.Run()
}

// buildEnvironment is taken before any test changes HOME, which would lose Go's caches.
var buildEnvironment = os.Environ()

var buildBinary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binaryDir, "cairn")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "github.com/cairn/cairn/cmd/cairn")
	build.Dir, build.Env = packageDir, buildEnvironment
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build cairn: %w\n%s", err, output)
	}
	return path, nil
})

var packageDir, _ = os.Getwd()

// cairnBinary returns the path of the program, built once from this checkout.
func cairnBinary(t testing.TB) string {
	t.Helper()
	path, err := buildBinary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// shell is a user's environment: a home and a working folder of their own, and none of this machine's CAIRN_* variables.
type shell struct {
	t   testing.TB
	dir string
	env []string
}

func newShell(t testing.TB, env ...string) *shell {
	home := t.TempDir()
	return &shell{t: t, dir: t.TempDir(), env: append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}, env...)}
}

func (s *shell) command(args ...string) *exec.Cmd {
	cmd := exec.Command(cairnBinary(s.t), args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// try runs cairn with some standard input, and returns its output and its error output.
func (s *shell) try(stdin string, args ...string) (stdout, stderr string, err error) {
	var out, errOut bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

// run returns the output of a command that must succeed.
func (s *shell) run(args ...string) string {
	s.t.Helper()
	stdout, stderr, err := s.try("", args...)
	if err != nil {
		s.t.Fatalf("cairn %s: %v\n%s%s", strings.Join(args, " "), err, stdout, stderr)
	}
	return stdout
}

// fail returns the error output of a command that must fail.
func (s *shell) fail(args ...string) string {
	s.t.Helper()
	stdout, stderr, err := s.try("", args...)
	if err == nil {
		s.t.Fatalf("cairn %s succeeded:\n%s", strings.Join(args, " "), stdout)
	}
	return stderr
}

func mustContain(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func mustNotContain(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			t.Errorf("%q is in:\n%.2000s", word, text)
		}
	}
}
