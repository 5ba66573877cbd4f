//go:build faults

package faults

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testkit/testrig"
)

// process is a program that is started again whenever it ends, as a container would be.
type process struct {
	name string
	pid  atomic.Int64
	// heldUntil delays the next start.
	heldUntil atomic.Int64
}

func supervise(t *testing.T, logs, name string, env []string, command ...string) *process {
	p := &process{name: name}
	log := testrig.Must(os.Create(filepath.Join(logs, name+".log")))
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for {
			cmd := exec.Command(command[0], command[1:]...)
			cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = logs, env, log, log, &syscall.SysProcAttr{Setpgid: true}
			if err := cmd.Start(); err != nil {
				t.Errorf("start %s: %v", name, err)
				return
			}
			p.pid.Store(int64(cmd.Process.Pid))
			exited := make(chan struct{})
			go func() { _ = cmd.Wait(); close(exited) }()
			select {
			case <-exited:
			case <-quit:
				p.signal(syscall.SIGKILL)
				<-exited
				return
			}
			p.pid.Store(0)
			select {
			case <-time.After(max(200*time.Millisecond, time.Until(time.Unix(0, p.heldUntil.Load())))):
			case <-quit:
				return
			}
		}
	}()
	t.Cleanup(func() { close(quit); <-done; log.Close() })
	return p
}

// signal reaches the process's group, so that a git child dies with its committer, as it would in a container.
func (p *process) signal(signal syscall.Signal) {
	if pid := int(p.pid.Load()); pid > 0 {
		_ = syscall.Kill(-pid, signal)
	}
}

func (p *process) kill(downFor time.Duration) {
	p.heldUntil.Store(time.Now().Add(downFor).UnixNano())
	p.signal(syscall.SIGKILL)
}

// link is a TCP proxy whose connections can be cut.
type link struct {
	address string
	down    atomic.Bool
	open    sync.Map
}

func newLink(t *testing.T, network, target string) *link {
	listener := testrig.Must(net.Listen("tcp", "127.0.0.1:0"))
	l := &link{address: listener.Addr().String()}
	t.Cleanup(func() { listener.Close(); l.cut() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(client, network, target)
		}
	}()
	return l
}

func (l *link) carry(client net.Conn, network, target string) {
	defer client.Close()
	l.open.Store(client, true)
	defer l.open.Delete(client)
	if l.down.Load() {
		return
	}
	server, err := net.Dial(network, target)
	if err != nil {
		return
	}
	go func() { _, _ = io.Copy(server, client); server.Close() }()
	_, _ = io.Copy(client, server)
}

func (l *link) cut() {
	l.down.Store(true)
	for client := range l.open.Range {
		client.(net.Conn).Close()
	}
}

func (l *link) mend() { l.down.Store(false) }

// nextPort stays below the range of outgoing connections, one of which could otherwise take a killed server's port.
var nextPort = 20000 + os.Getpid()%100*100

func freeAddress() string {
	for {
		nextPort++
		if listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: nextPort}); err == nil {
			defer listener.Close()
			return listener.Addr().String()
		}
	}
}
