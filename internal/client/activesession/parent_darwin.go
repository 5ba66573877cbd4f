package activesession

import "golang.org/x/sys/unix"

// parentOf gives 0 for a process that cannot be read.
func parentOf(process int) int {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", process)
	if err != nil {
		return 0
	}
	return int(info.Eproc.Ppid)
}
