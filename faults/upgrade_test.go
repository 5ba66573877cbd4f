//go:build faults

package faults

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

// Events keep coming throughout, and many are waiting in the streams when the first process is replaced.
func TestAClusterUpgradesOneProcessAtATime(t *testing.T) {
	const waiting, during = 300, 1200
	current, installed := build(t), filepath.Join(t.TempDir(), "cairn")
	install := func(binary string) {
		_ = os.Remove(installed)
		if err := os.Symlink(binary, installed); err != nil {
			t.Fatal(err)
		}
	}
	install(testrig.BuildRelease(t))
	w := newWorkload(startCluster(t, installed))

	var clients, subscribing sync.WaitGroup
	listening, stopListening := context.WithCancel(t.Context())
	subscribing.Go(func() { w.subscribe(listening) })
	defer subscribing.Wait()
	defer stopListening()
	running, stop := context.WithCancel(t.Context())
	defer clients.Wait()
	defer stop()
	for _, client := range []func(context.Context){w.redeliver, w.read, w.enter, w.edit} {
		clients.Go(func() { client(running) })
	}
	signalClassifiers := func(signal syscall.Signal) {
		for _, p := range w.services["classifier"] {
			p.signal(signal)
		}
	}
	signalClassifiers(syscall.SIGSTOP)
	w.publishRange(running, 0, waiting, 0)
	var publishing sync.WaitGroup
	publishing.Go(func() { w.publishRange(running, waiting, waiting+during, 30*time.Second) })

	// One replica of each service goes first, so that every pair of old and new runs side by side.
	install(current)
	for replica := range replicas {
		for _, name := range config.Services() {
			w.replace(w.services[name][replica], current)
			signalClassifiers(syscall.SIGCONT)
			w.awaitReady()
			time.Sleep(time.Second)
		}
	}
	publishing.Wait()
	stop()
	clients.Wait()

	found := w.checkEvents()
	if len(found) == 0 {
		found = w.checkRepository()
	}
	if len(found) > 0 || len(w.turns)+len(w.runs)+len(w.invalid) != waiting+during || len(w.entries) == 0 || len(w.served) == 0 {
		t.Errorf("after %d turns, %d entries and %d cues:\n%s", len(w.turns), len(w.entries), len(w.served), strings.Join(found, "\n"))
	}
}

// replace stops a process as a deployment would, and waits until it has come back as another binary.
func (c *cluster) replace(p *process, binary string) {
	_ = syscall.Kill(int(p.pid.Load()), syscall.SIGTERM)
	c.await(p.name+" is upgraded", func() error {
		if running, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", p.pid.Load())); running != binary {
			return fmt.Errorf("it is running %q", running)
		}
		return nil
	})
}
