package kb

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash/fnv"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"
)

// digest identifies a file's bytes. It is "" for no file.
func digest(data []byte) string {
	if data == nil {
		return ""
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// stamp changes whenever a file does, so that an unchanged one need not be read. Zero proves nothing.
type stamp = int64

// clockTick is longer than the step of the clock that dates files.
const clockTick = 25 * time.Millisecond

// stampOf is zero for a file so fresh that another save could still get the same time.
func stampOf(info fs.FileInfo, now time.Time) stamp {
	tick := clockTick
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second // the file system may keep only seconds
	}
	if !info.Mode().IsRegular() || now.Sub(info.ModTime()).Abs() < tick {
		return 0
	}
	text := strconv.AppendInt(append(strconv.AppendInt(nil, info.Size(), 36), ' '), info.ModTime().UnixNano(), 36)
	if system, ok := info.Sys().(*syscall.Stat_t); ok {
		text = strconv.AppendUint(append(text, ' '), system.Ino, 36)
	}
	hash := fnv.New64a()
	_, _ = hash.Write(text) // it cannot fail
	return stamp(hash.Sum64() | 1)
}

// restamp waits out a fresh file's tick, so that the read that follows need not be repeated by the next scan.
func (w *worktree) restamp(file string) stamp {
	info, err := os.Lstat(w.abs(file))
	if err != nil {
		return 0
	}
	if age := time.Since(info.ModTime()); age >= 0 && age < clockTick {
		time.Sleep(clockTick - age)
	}
	return stampOf(info, time.Now())
}

// isMemoryFile goes by the name alone.
func isMemoryFile(name string) bool {
	name = strings.ToLower(name)
	return (path.Ext(name) == ".md" || path.Ext(name) == ".markdown") && name[0] != '.' && name != "readme.md"
}

// walk stamps, without opening them, the files under folder that could be memories, and every symbolic link.
// It leaves out hidden folders, other repositories and the folders in skip.
func (w *worktree) walk(folder string, skip []string, found map[string]stamp) error {
	if err := w.checkFolder(folder); err != nil {
		return err
	}
	entries, err := os.ReadDir(w.abs(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if folder != "." && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" }) {
		return nil
	}
	for _, entry := range entries {
		file := path.Join(folder, entry.Name())
		switch {
		case entry.Name()[0] == '.' || slices.Contains(skip, file):
		case entry.IsDir():
			if err := w.walk(file, skip, found); err != nil {
				return err
			}
		case isMemoryFile(entry.Name()) || entry.Type()&fs.ModeSymlink != 0:
			found[file] = 0
			if info, err := entry.Info(); err == nil && utf8.ValidString(file) {
				found[file] = stampOf(info, time.Now())
			}
		}
	}
	return nil
}
