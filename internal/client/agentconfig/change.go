package agentconfig

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/internal/client/clientstate"
)

const maxSettingsSize = 8 << 20

// Change is what is to happen to one file.
type Change struct {
	// File is the path from the repository's root, and Purpose what Cairn keeps there.
	File, Purpose string
	// Err says why the file cannot be changed.
	Err error

	root string
	// before and after are nil for a file that does not exist.
	before, after []byte
}

// An edit turns a file's content into its new content. Nil means no file.
type edit func(data []byte) ([]byte, error)

func editJSON(change func(*jsonFile) error) edit {
	return func(data []byte) ([]byte, error) {
		f, err := parseJSON(data)
		if err != nil {
			return nil, err
		}
		unchanged := f.bytes()
		switch err := change(f); {
		case err != nil:
			return nil, err
		case bytes.Equal(f.bytes(), unchanged):
			return data, nil
		case strings.Join(strings.Fields(string(f.value.Pack())), "") == "{}":
			return nil, nil
		}
		if _, err := parseJSON(f.bytes()); err != nil {
			return nil, errors.New("its layout could not be kept")
		}
		return f.bytes(), nil
	}
}

func newChange(root, file, purpose string, edits ...edit) Change {
	c := Change{File: file, Purpose: purpose, root: root}
	c.before, c.Err = readSettings(c.path())
	c.after = c.before
	for _, edit := range edits {
		if c.Err == nil {
			c.after, c.Err = edit(c.after)
		}
	}
	if c.Err != nil {
		c.after = c.before
	}
	return c
}

func readSettings(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxSettingsSize:
		return nil, fmt.Errorf("it is not an ordinary file of up to %d MiB", maxSettingsSize>>20)
	}
	data, err := os.ReadFile(path)
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is saved as UTF-16, which the agent cannot read either; save it as UTF-8")
	}
	return data, err
}

func (c Change) path() string { return filepath.Join(c.root, filepath.FromSlash(c.File)) }

// Action is "create", "update", "remove", "unchanged" or, with Err, "skip".
func (c Change) Action() string {
	switch {
	case c.Err != nil:
		return "skip"
	case bytes.Equal(c.before, c.after):
		return "unchanged"
	case c.before == nil:
		return "create"
	case c.after == nil:
		return "remove"
	}
	return "update"
}

// Apply makes the change.
func (c Change) Apply() error {
	switch c.Action() {
	case "skip", "unchanged":
		return nil
	case "remove":
		if _, err := os.Readlink(c.path()); err == nil && filepath.Ext(c.File) == ".json" {
			return write(c.path(), []byte("{}\n")) // The link is the person's, and so is its target.
		}
		err := os.Remove(c.path())
		for dir := filepath.Dir(c.path()); err == nil && dir != c.root && isEmptyFolder(dir); dir = filepath.Dir(dir) {
			err = os.Remove(dir)
		}
		return err
	}
	return write(c.path(), c.after)
}

func isEmptyFolder(dir string) bool {
	info, err := os.Lstat(dir)
	entries, _ := os.ReadDir(dir)
	return err == nil && info.IsDir() && len(entries) == 0
}

// write replaces a file in one step, keeping its mode and following a symbolic link.
func write(path string, data []byte) error {
	mode := fs.FileMode(0o644)
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if mode&0o200 == 0 {
		return errors.New("it is read-only")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return clientstate.Replace(path, data, mode)
}

// Originals is a private folder of files as they were before Cairn was added. It lets a file that nobody has touched
// since be put back to the byte, even where removing Cairn's entries would leave other spacing or an empty list less.
type Originals string

func (o Originals) pathOf(c Change, installed []byte) string {
	sum := sha256.Sum256(append([]byte(c.path()+"\x00"), installed...))
	return filepath.Join(string(o), hex.EncodeToString(sum[:16]))
}

// Keep saves what an installing change is about to replace.
func (o Originals) Keep(c Change) error {
	if c.Action() != "update" || bytes.Contains(c.before, []byte(serverName)) {
		return nil
	}
	if err := os.MkdirAll(string(o), 0o700); err != nil {
		return err
	}
	return clientstate.Replace(o.pathOf(c, c.after), c.before, 0o600)
}

// Prefer turns an uninstalling change into one that restores the original, if the file is as Cairn left it.
func (o Originals) Prefer(c Change) Change {
	if original, err := os.ReadFile(o.pathOf(c, c.before)); err == nil && c.Err == nil {
		c.after = original
	}
	return c
}

// Forget drops the original that an uninstalling change restored.
func (o Originals) Forget(c Change) { _ = os.Remove(o.pathOf(c, c.before)) }
