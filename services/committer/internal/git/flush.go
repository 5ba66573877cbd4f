package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
)

// flushTree puts a folder and all that is in it on the disk. Git flushes objects, refs and the index, but not HEAD,
// the configuration or the files that it checks out. A new repository that lost those in a power cut would not open.
func flushTree(root string) error {
	var flushes errgroup.Group
	flushes.SetLimit(32) // a file system commits waiting flushes together
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.IsDir() || entry.Type().IsRegular()) && !strings.HasSuffix(path, ".sample") {
			flushes.Go(func() error { return flush(path, entry.IsDir()) })
		}
		return err
	})
	return errors.Join(err, flushes.Wait())
}

func flush(path string, isFolder bool) error {
	opened, err := os.Open(path)
	if err != nil {
		return err
	}
	defer opened.Close()
	if err := opened.Sync(); err != nil && !isFolder { // some file systems cannot flush a folder
		return err
	}
	return nil
}
