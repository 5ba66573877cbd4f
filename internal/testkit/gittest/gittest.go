// Package gittest lets a test act as a person who uses git.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Clone is a folder in which a person, named reviewer, runs git.
type Clone struct {
	t   testing.TB
	Dir string
}

// At acts in an existing folder.
func At(t testing.TB, dir string) Clone { return Clone{t, dir} }

// Bare creates an empty remote whose default branch is main.
func Bare(t testing.TB) Clone {
	t.Helper()
	remote := At(t, t.TempDir())
	remote.Git("init", "--quiet", "--bare", "--initial-branch=main")
	return remote
}

// CloneTo clones this repository to dir.
func (c Clone) CloneTo(dir string) Clone {
	c.t.Helper()
	c.Git("clone", "--quiet", c.Dir, dir)
	return At(c.t, dir)
}

// Try runs git and returns all that it printed.
func (c Clone) Try(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "maintenance.auto=false", "-c", "core.fsync=none", "-c", "core.quotePath=false"}, args...)...)
	cmd.Dir = c.Dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_EDITOR=true", "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C",
		"GIT_AUTHOR_NAME=reviewer", "GIT_AUTHOR_EMAIL=reviewer@example.com",
		"GIT_COMMITTER_NAME=reviewer", "GIT_COMMITTER_EMAIL=reviewer@example.com")
	out, err := cmd.CombinedOutput()
	return strings.TrimRight(string(out), "\n"), err
}

// Git runs git, and fails the test if git does.
func (c Clone) Git(args ...string) string {
	c.t.Helper()
	out, err := c.Try(args...)
	if err != nil {
		c.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// Write saves a file, with its folders.
func (c Clone) Write(path, text string) {
	c.t.Helper()
	file := filepath.Join(c.Dir, path)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		c.t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		c.t.Fatal(err)
	}
}

// Read returns a file's text, or "" if it is missing.
func (c Clone) Read(path string) string {
	c.t.Helper()
	data, err := os.ReadFile(filepath.Join(c.Dir, path))
	if err != nil && !os.IsNotExist(err) {
		c.t.Fatal(err)
	}
	return string(data)
}

// Replace edits a file that must hold old.
func (c Clone) Replace(path, old, replacement string) {
	c.t.Helper()
	text := c.Read(path)
	if !strings.Contains(text, old) {
		c.t.Fatalf("%s lacks %q:\n%s", path, old, text)
	}
	c.Write(path, strings.Replace(text, old, replacement, 1))
}

// Remove deletes a file or folder.
func (c Clone) Remove(path string) {
	c.t.Helper()
	if err := os.RemoveAll(filepath.Join(c.Dir, path)); err != nil {
		c.t.Fatal(err)
	}
}

// Hook installs a shell script as a git hook.
func (c Clone) Hook(name, script string) {
	c.t.Helper()
	path := filepath.Join(".git", "hooks", name)
	c.Write(path, "#!/bin/sh\n"+script+"\n")
	if err := os.Chmod(filepath.Join(c.Dir, path), 0o755); err != nil {
		c.t.Fatal(err)
	}
}

// CommitAll commits everything in the work tree.
func (c Clone) CommitAll(message string) {
	c.t.Helper()
	c.Git("add", "--all")
	c.Git("commit", "--quiet", "--message", message)
}

// Publish commits everything and pushes it.
func (c Clone) Publish(message string) {
	c.t.Helper()
	c.CommitAll(message)
	c.Git("push", "--quiet", "origin", "HEAD")
}
