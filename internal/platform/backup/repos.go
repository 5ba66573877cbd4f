package backup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// copyRepositories copies the folders whole: history, remotes, hooks, and work that people have not committed.
func (w *writer) copyRepositories(ctx context.Context) error {
	repos := os.DirFS(w.env.Settings.ReposDir)
	err := fs.WalkDir(repos, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && name != "." {
			top := !strings.Contains(name, "/")
			switch {
			case top && name[0] == '.' && entry.IsDir(): // a clone under way
				return fs.SkipDir
			case top && name[0] == '.', strings.Contains(name, "/.git/") && strings.HasSuffix(name, ".lock"):
				return nil
			case top && entry.IsDir():
				w.manifest.Repositories = append(w.manifest.Repositories, name)
			}
			err = w.copyFile(repos, name, entry)
		}
		if errors.Is(err, fs.ErrNotExist) { // removed by a person meanwhile
			return ctx.Err()
		}
		return errors.Join(err, ctx.Err())
	})
	if err != nil {
		return fmt.Errorf("copy %s: %w", w.env.Settings.ReposDir, err)
	}
	return nil
}

func (w *writer) copyFile(repos fs.FS, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: reposFolder + name, Method: zip.Store, Modified: info.ModTime()}
	header.SetMode(info.Mode())
	var content io.Reader = strings.NewReader("")
	switch {
	case info.IsDir():
		header.Name += "/"
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := fs.ReadLink(repos, name)
		if err != nil {
			return err
		}
		content = strings.NewReader(target)
	case info.Mode().IsRegular():
		file, err := repos.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if content = file; !strings.Contains(name, "/.git/objects/") { // those are compressed already
			header.Method = zip.Deflate
		}
	default:
		return nil
	}
	out, err := w.archive.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(out, content)
	}
	return err
}

func (a *Archive) checkNoRepositories(reposDir string) error {
	for _, name := range a.Manifest.Repositories {
		if _, err := os.Lstat(filepath.Join(reposDir, name)); err == nil {
			return fmt.Errorf("%s already exists", filepath.Join(reposDir, name))
		}
	}
	return nil
}

// restoreRepositories writes through an os.Root, so that no name or link in the archive leads outside reposDir.
func (a *Archive) restoreRepositories(ctx context.Context, reposDir string) error {
	if err := os.MkdirAll(reposDir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(reposDir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range a.zip.File {
		if name, ok := strings.CutPrefix(file.Name, reposFolder); ok {
			if err := errors.Join(restoreFile(root, path.Clean(name), file), ctx.Err()); err != nil {
				return fmt.Errorf("restore %s: %w", file.Name, err)
			}
		}
	}
	syscall.Sync() //nolint:errcheck // it returns an error on macOS alone
	return nil
}

func restoreFile(root *os.Root, name string, file *zip.File) error {
	if file.Mode().IsDir() {
		return root.MkdirAll(name, file.Mode().Perm()|0o700)
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if file.Mode()&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, 4096))
		return errors.Join(err, root.Symlink(string(target), name))
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, file.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}
