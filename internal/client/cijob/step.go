package cijob

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"
)

// lingerTime is how long output is still read after the command ends, from whatever it left running.
const lingerTime = 5 * time.Second

// The statuses that a shell gives when it cannot run a command, and adds to the number of a fatal signal.
const (
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignalled = 128
)

// Step is a command to run as if it were not wrapped.
type Step struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Log gets a copy of both outputs, from two goroutines.
	Log io.Writer
}

// Run gives the command's exit status as a shell would, and whether it was told to stop. The error says why it did not start.
func (s Step) Run() (status int, interrupted bool, err error) {
	command := exec.Command(s.Args[0], s.Args[1:]...)
	command.Stdin, command.WaitDelay = s.Stdin, lingerTime
	command.Stdout, command.Stderr = io.MultiWriter(s.Log, s.Stdout), io.MultiWriter(s.Log, s.Stderr)
	if sameFile(s.Stdout, s.Stderr) {
		command.Stderr = command.Stdout // one pipe keeps the lines in order
	}
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	if err := command.Start(); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return statusNotFound, false, err
	} else if err != nil {
		return statusCannotRun, false, err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = command.Wait() // the process's state has the result
	}()
	for {
		select {
		case received := <-signals:
			interrupted = true
			if received == syscall.SIGTERM || !isTerminal(s.Stdin) { // a terminal has signalled the command itself
				_ = command.Process.Signal(received)
			}
		case <-ended:
			if wait, ok := command.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
				return statusSignalled + int(wait.Signal()), interrupted || wait.Signal() == syscall.SIGINT, nil
			}
			return command.ProcessState.ExitCode(), interrupted, nil
		}
	}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func sameFile(a, b io.Writer) bool {
	var infos []fs.FileInfo
	for _, w := range []io.Writer{a, b} {
		if file, ok := w.(*os.File); ok {
			if info, err := file.Stat(); err == nil {
				infos = append(infos, info)
			}
		}
	}
	return len(infos) == 2 && os.SameFile(infos[0], infos[1])
}
