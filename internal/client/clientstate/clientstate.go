// Package clientstate keeps what Cairn's commands and hooks remember on a developer's machine, in a private folder.
package clientstate

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Dir is the private folder.
type Dir string

// Default gives $XDG_STATE_HOME/cairn, or else ~/.local/state/cairn.
func Default() (Dir, error) {
	if base := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(base) {
		return Dir(filepath.Join(base, "cairn")), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find a folder for Cairn's state: %w", err)
	}
	return Dir(filepath.Join(home, ".local", "state", "cairn")), nil
}

// Path names something inside the folder.
func (d Dir) Path(parts ...string) string {
	return filepath.Join(append([]string{string(d)}, parts...)...)
}

// Write replaces a file inside the folder, making private folders as needed.
func (d Dir) Write(data []byte, parts ...string) error {
	path := d.Path(parts...)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return replace(path, data, 0o600, false)
}

// Key makes a safe file name of any texts.
func Key(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// everyProject stands for all projects in the folder of pauses. No project can have this name.
const everyProject = "_all"

// SetPaused stops or resumes capture for a project, or for every project if project is "".
func (d Dir) SetPaused(project string, paused bool) error {
	switch {
	case paused && project == "":
		return d.Write(nil, "paused", everyProject)
	case paused:
		return d.Write(nil, "paused", project)
	case project == "":
		return os.RemoveAll(d.Path("paused"))
	}
	if err := os.Remove(d.Path("paused", project)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Paused reports whether capture is stopped for a project.
func (d Dir) Paused(project string) bool {
	for _, name := range [...]string{everyProject, project} {
		if info, err := os.Stat(d.Path("paused", name)); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

// Replace writes a file durably and in one step, so that a reader or a crash never meets half of it.
func Replace(path string, data []byte, mode fs.FileMode) error {
	return replace(path, data, mode, true)
}

func replace(path string, data []byte, mode fs.FileMode, durable bool) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".cairn-*.tmp")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && durable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Chmod(mode), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
