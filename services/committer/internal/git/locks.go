package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// busyMark is a file that exists while Cairn runs a command that takes git's locks. Git inherits a lock on it, so a
// mark that nobody holds shows that the command was killed, and that the locks it left are Cairn's to remove.
// Any other lock may be a person's, and is only reported.
type busyMark struct{ file *os.File }

func (r *Repo) markBusy() (busyMark, error) {
	name := filepath.Join(r.gitDir, "cairn-busy")
	if left, err := os.Open(name); err == nil {
		err = r.clearAfterCrash(left)
		if err := errors.Join(err, left.Close()); err != nil {
			return busyMark{}, err
		}
	}
	file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o644)
	if err != nil {
		return busyMark{}, err
	}
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) // a file system without locks fails the check after a crash too
	return busyMark{file}, nil
}

func (b busyMark) clear() {
	_ = os.Remove(b.file.Name()) // the next command clears a mark that is left
	b.file.Close()
}

func (r *Repo) clearAfterCrash(mark *os.File) error {
	info, err := mark.Stat()
	if err != nil {
		return err
	}
	started, deadline := info.ModTime(), info.ModTime().Add(localTimeout)
	if err := syscall.Flock(int(mark.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		// The command outlived its server. Its locks keep others out until it ends.
		return os.Remove(mark.Name())
	}
	locks := []string{filepath.Join(r.gitDir, "index.lock"), filepath.Join(r.gitDir, "HEAD.lock")}
	if ref, ok := r.headRef(); ok {
		locks = append(locks, filepath.Join(r.commonDir, ref+".lock"))
	}
	for _, lock := range locks {
		if info, err := os.Stat(lock); err == nil && !info.ModTime().Before(started) && info.ModTime().Before(deadline) {
			if err := os.Remove(lock); err != nil {
				return err
			}
		}
	}
	return os.Remove(mark.Name())
}

// explainLock replaces git's long advice about a lock with the next step.
func (r *Repo) explainLock(err error) error {
	var failed *Error
	if errors.As(err, &failed) && strings.Contains(failed.Output, "index.lock': File exists") {
		return fmt.Errorf("%s exists\n  If no git command is running there, remove it", filepath.Join(r.gitDir, "index.lock"))
	}
	return err
}
