package postgres

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// account is the user that PostgreSQL's programs run as. PostgreSQL refuses to run as root.
type account struct {
	switchTo *syscall.Credential // nil: this process's own user
}

// accountFor returns this process's user. For root it returns the ordinary user who owns dataDir, so that one start
// under sudo does not take their data from them, and otherwise "nobody".
func accountFor(dataDir string) account {
	if os.Geteuid() != 0 {
		return account{}
	}
	if info, err := os.Stat(dataDir); err == nil {
		if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 0 {
			return account{&syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}}
		}
	}
	const conventionalNobody = 65534
	credential := &syscall.Credential{Uid: conventionalNobody, Gid: conventionalNobody}
	if nobody, err := user.Lookup("nobody"); err == nil {
		uid, uidErr := strconv.ParseInt(nobody.Uid, 10, 64)
		gid, gidErr := strconv.ParseInt(nobody.Gid, 10, 64)
		if uidErr == nil && gidErr == nil {
			credential.Uid, credential.Gid = uint32(uid), uint32(gid)
		}
	}
	return account{credential}
}

func (a account) owns(info fs.FileInfo) bool {
	uid := uint32(os.Geteuid())
	if a.switchTo != nil {
		uid = a.switchTo.Uid
	}
	return info.Sys().(*syscall.Stat_t).Uid == uid
}

// adopt makes a folder private to the account, as PostgreSQL demands. A copied or restored folder often is not.
func (a account) adopt(folder string) error {
	info, err := os.Stat(folder)
	if err != nil {
		return err
	}
	if err := os.Chmod(folder, 0o700); err != nil || a.switchTo == nil || a.owns(info) {
		return err
	}
	uid, gid := int(a.switchTo.Uid), int(a.switchTo.Gid)
	err = fs.WalkDir(os.DirFS(folder), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		return os.Lchown(filepath.Join(folder, path), uid, gid)
	})
	if err == nil {
		err = os.Chown(folder, uid, gid) // last, so that an interrupted walk is repeated
	}
	if err != nil {
		return fmt.Errorf("hand the folder to user %d, since PostgreSQL cannot run as root: %w", uid, err)
	}
	return nil
}

// prepare sets cmd up to run as the account on an open data folder, with a clean environment. It gets its own process
// group, so that Ctrl-C does not stop the database under services that are still draining.
func (a account) prepare(cmd *exec.Cmd, data *os.File) {
	path := data.Name()
	if a.switchTo != nil && runtime.GOOS == "linux" {
		path = "/proc/self/fd/3" // reachable even when a parent folder, such as /root, is closed to the account
	}
	cmd.Args = append(cmd.Args, "-D", path)
	cmd.ExtraFiles = []*os.File{data}
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: a.switchTo}
}

// explain adds the next step to an error from starting a program as the account.
func (a account) explain(err error) error {
	if a.switchTo != nil && os.IsPermission(err) {
		return fmt.Errorf("%w\n  PostgreSQL cannot run as root, and user %d may not run this copy. Install it for all users: %s", err, a.switchTo.Uid, installCommand())
	}
	return err
}
