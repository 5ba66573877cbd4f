//go:build faults

package faults

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/internal/testkit/testrig"
)

const diskBytes = 256 << 20

// disk is a small ext4 file system in an image file. Mounting it needs Linux, and root or sudo.
type disk struct {
	t            *testing.T
	image, point string
}

// systemProgram also looks where an ordinary user's PATH does not.
func systemProgram(t *testing.T, name string) string {
	t.Helper()
	for _, candidate := range []string{name, "/usr/sbin/" + name, "/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is not installed: run scripts/install-fault-deps.sh", name)
	return ""
}

func newDisk(t *testing.T) *disk {
	// Not under t.TempDir, which is closed to the account that Postgres runs as when the test is root.
	d := &disk{t: t, image: filepath.Join(t.TempDir(), "disk.img"), point: testrig.Must(os.MkdirTemp("", "cairn-disk-"))}
	t.Cleanup(func() { _ = os.Remove(d.point) })
	write(t, d.image, "")
	if err := os.Truncate(d.image, diskBytes); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command(systemProgram(t, "mkfs.ext4"), "-q", "-m", "0", "-E", "root_owner", d.image).CombinedOutput(); err != nil {
		t.Fatalf("mkfs.ext4: %v\n%s", err, output)
	}
	d.mount()
	t.Cleanup(d.unmount)
	return d
}

func asRoot(command ...string) ([]byte, error) {
	if os.Geteuid() != 0 {
		command = append([]string{"sudo", "-n"}, command...)
	}
	return exec.Command(command[0], command[1:]...).CombinedOutput()
}

func (d *disk) mount() {
	// The long commit interval keeps ext4 from saving by itself what nobody asked it to.
	if output, err := asRoot("mount", "-o", "loop,commit=600", d.image, d.point); err != nil {
		d.t.Fatalf("mount a scratch file system, which needs root or sudo: %v\n%s", err, output)
	}
}

// unmount waits for the last of a killed server's children to let go.
func (d *disk) unmount() {
	testrig.Eventually(d.t, "the disk is unmounted", func() bool {
		_, err := asRoot("umount", d.point)
		return err == nil
	})
}

// fill takes every free block, until the returned function is called.
func (d *disk) fill() (free func()) {
	filler := testrig.Must(os.Create(filepath.Join(d.point, "filler")))
	defer filler.Close()
	for size := 1 << 20; size >= 1<<10; {
		if _, err := filler.Write(make([]byte, size)); errors.Is(err, syscall.ENOSPC) {
			size /= 2
		} else if err != nil {
			d.t.Fatal(err)
		}
	}
	return func() { _ = os.Remove(filler.Name()) }
}

// cutPower fails every later write, and loses every earlier one that has not reached the device.
func (d *disk) cutPower() {
	if output, err := asRoot(testrig.Must(os.Executable()), cutPowerArgument, d.point); err != nil {
		d.t.Fatalf("cut the power: %v\n%s", err, output)
	}
}

// dropUnsynced shuts a file system down without flushing its journal or its data, as the kernel's own crash tests do.
func dropUnsynced(mountPoint string) {
	const shutDown, withoutFlushing = 0x8004587d, 2 // EXT4_IOC_SHUTDOWN and EXT4_GOING_FLAGS_NOLOGFLUSH
	root := testrig.Must(os.Open(mountPoint))
	defer root.Close()
	if err := unix.IoctlSetPointerInt(int(root.Fd()), shutDown, withoutFlushing); err != nil {
		panic(err)
	}
}
