package hook

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/remote"
	"github.com/cairn/cairn/internal/client/runner"
)

// The hidden commands that a hook starts: one sends the spool, and the other reflects on the sessions that are due.
const (
	SenderCommand    = "send-spool"
	ReflectorCommand = "reflect-unattended"
)

// Main is `cairn hook`, given the arguments after those words. It reads them by hand, because a flag parser
// exits with the very status that makes an agent reject the prompt.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) {
	if os.Getenv(runner.ChildVariable) != "" {
		return
	}
	signal.Ignore(syscall.SIGPIPE) // The agent may have stopped listening.
	server := remote.Find()
	config := Config{
		Server: server, ServerName: server.Name(), Environ: os.Environ(),
		StartSender: startSender, StartNotes: startNotes, CheckJoined: server.CheckJoined,
	}
	config.StartRunner, config.WantsNudge = startRunner, wantsNudge
	if patience, err := time.ParseDuration(os.Getenv("CAIRN_HOOK_TIMEOUT")); err == nil && patience > 0 {
		config.Patience = patience
	}
	var agent string
	for i := 0; i < len(args); i++ {
		if project, ok := strings.CutPrefix(args[i], "--project="); ok {
			config.Project = project
		} else if (args[i] == "--project" || args[i] == "-p") && i+1 < len(args) {
			i++
			config.Project = args[i]
		} else if agent == "" && !strings.HasPrefix(args[i], "-") {
			agent = args[i]
		}
	}
	var err error
	if config.State, err = clientstate.Default(); err == nil {
		err = Run(config, agent, stdin, stdout, stderr)
	}
	if err != nil && os.Getenv("CAIRN_DEBUG") != "" {
		fmt.Fprintln(stderr, "cairn hook:", err)
	}
}

func startSender() error { return startDetached("", SenderCommand) }

func startRunner(project, root string) error {
	settings, err := runner.LoadUnattended(root)
	if err != nil || !settings.On() {
		return err
	}
	return startDetached(root, ReflectorCommand, "--project="+project)
}

// wantsNudge takes settings that cannot be read as a no, since they may have been meant to say so.
func wantsNudge() bool {
	settings, err := runner.Load()
	return err == nil && settings.Nudge
}

// startDetached runs a command of this program in dir. It detaches it, because an agent kills its hooks' children when it exits.
func startDetached(dir string, args ...string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	sender := exec.Command(program, args...)
	sender.Dir = dir
	sender.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := sender.Start(); err != nil {
		return err
	}
	return sender.Process.Release()
}
