package testrig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BuildCairn builds the real program.
func BuildCairn(t testing.TB) string { return buildIn(t, sourceRoot(t)) }

// BuildRelease builds the commit CAIRN_UPGRADE_FROM, which the Makefile sets to the released one.
func BuildRelease(t testing.TB) string {
	commit := os.Getenv("CAIRN_UPGRADE_FROM")
	if commit == "" {
		t.Fatal("CAIRN_UPGRADE_FROM is not set: run this through make")
	}
	source := t.TempDir()
	archive := filepath.Join(source, "source.tar")
	runIn(t, sourceRoot(t), "git", "archive", "--output", archive, commit)
	runIn(t, source, "tar", "-xf", archive)
	return buildIn(t, source)
}

func sourceRoot(t testing.TB) string { return runIn(t, ".", "git", "rev-parse", "--show-toplevel") }

func buildIn(t testing.TB, source string) string {
	binary := filepath.Join(t.TempDir(), "cairn")
	runIn(t, source, "go", "build", "-ldflags=-s -w", "-o", binary, "./cmd/cairn")
	return binary
}

func runIn(t testing.TB, dir string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return strings.TrimSpace(string(output))
}
