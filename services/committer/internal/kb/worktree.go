package kb

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/pkg/schema"
)

// parallelFlushes lets the file system cover many files with one flush of its journal.
const parallelFlushes = 32

// worktree is a repository's folder, for the length of one pass. It never follows a symbolic link.
// Paths are relative to it, with slashes.
type worktree struct {
	dir string
	// plainFolders caches the folders that are known to be reached through no link.
	plainFolders map[string]bool
}

func openWorktree(dir string) *worktree {
	return &worktree{dir: dir, plainFolders: map[string]bool{".": true}}
}

// unusableError says why a path can be neither read nor written as a memory's file.
type unusableError struct{ cause string }

func (e unusableError) Error() string { return e.cause }

func (w *worktree) abs(file string) string { return filepath.Join(w.dir, filepath.FromSlash(file)) }

// checkFolder fails unless every part of folder is a real folder or is missing.
func (w *worktree) checkFolder(folder string) error {
	if w.plainFolders[folder] {
		return nil
	}
	if !filepath.IsLocal(folder) {
		return unusableError{"the path leaves the repository"}
	}
	if err := w.checkFolder(path.Dir(folder)); err != nil {
		return err
	}
	switch info, err := os.Lstat(w.abs(folder)); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return unusableError{err.Error()}
	case info.Mode()&fs.ModeSymlink != 0:
		return unusableError{folder + " is a symbolic link, which Cairn does not follow"}
	case !info.IsDir():
		return unusableError{folder + " is not a folder"}
	}
	w.plainFolders[folder] = true
	return nil
}

// read returns a file's bytes, or nil if there is no such file. Every error is an unusableError.
func (w *worktree) read(file string) ([]byte, error) {
	if err := w.checkFolder(path.Dir(file)); err != nil {
		return nil, err
	}
	opened, err := os.OpenFile(w.abs(file), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, syscall.ELOOP):
		return nil, unusableError{"a symbolic link, which Cairn does not follow"}
	case err != nil:
		return nil, unusableError{err.Error()}
	}
	defer opened.Close()
	if info, err := opened.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, unusableError{"not a regular file"}
	}
	data, err := io.ReadAll(io.LimitReader(opened, schema.MaxMarkdownBytes+1))
	if err != nil {
		return nil, unusableError{err.Error()}
	}
	return data, nil
}

// edit replaces a file's bytes. Nil stands for no file.
type edit struct {
	path     string
	from, to []byte
}

// errMovedOn means that a person changed a file while Cairn was about to.
var errMovedOn = errors.New("a file was changed by hand while it was being written")

// apply makes the edits durable, each whole or not at all. It stops with errMovedOn at a file that is no longer as expected.
func (w *worktree) apply(edits []edit) error {
	folders := map[string]bool{}
	for _, e := range edits {
		if folder := path.Dir(e.path); !folders[folder] {
			if err := w.makeFolder(folder, folders); err != nil {
				return err
			}
		}
	}
	var drafts errgroup.Group
	drafts.SetLimit(parallelFlushes)
	for _, e := range edits {
		if e.to != nil {
			drafts.Go(func() error { return writeDurably(w.draft(e.path), e.to) })
		}
	}
	err := drafts.Wait()
	for _, e := range edits {
		if err == nil {
			err = w.swap(e)
		}
		if err != nil {
			_ = os.Remove(w.draft(e.path)) // it may never have been written
		}
	}
	if err != nil {
		return err
	}
	var flushes errgroup.Group
	flushes.SetLimit(parallelFlushes)
	for folder := range folders {
		flushes.Go(func() error { return flushFolder(w.abs(folder)) })
	}
	return flushes.Wait()
}

// makeFolder creates folder, and adds to changed every folder whose entries must be flushed for it to last.
func (w *worktree) makeFolder(folder string, changed map[string]bool) error {
	changed[folder] = true
	if _, err := os.Stat(w.abs(folder)); !errors.Is(err, fs.ErrNotExist) || folder == "." {
		return err
	}
	if err := w.makeFolder(path.Dir(folder), changed); err != nil {
		return err
	}
	return os.Mkdir(w.abs(folder), 0o755)
}

// draft names the file that is written in full before it takes a path's place. One left by a crash is written over.
func (w *worktree) draft(file string) string {
	return w.abs(path.Join(path.Dir(file), fmt.Sprintf(".%.12s.cairn-draft", digest([]byte(file)))))
}

// swap looks at the file once more, because flushing the drafts took long enough for a person to save it.
func (w *worktree) swap(e edit) error {
	if now, err := w.read(e.path); err != nil || digest(now) != digest(e.from) {
		return errMovedOn
	}
	if e.to == nil {
		return os.Remove(w.abs(e.path))
	}
	return os.Rename(w.draft(e.path), w.abs(e.path))
}

func writeDurably(file string, data []byte) error {
	opened, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NOFOLLOW, 0o644)
	if err != nil {
		return err
	}
	if _, err = opened.Write(data); err == nil {
		err = opened.Sync()
	}
	return errors.Join(err, opened.Close())
}

func flushFolder(folder string) error {
	opened, err := os.Open(folder)
	if err != nil {
		return err
	}
	_ = opened.Sync() // some file systems cannot flush a folder
	return opened.Close()
}
