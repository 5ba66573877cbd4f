package pipeline_test

import (
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/server/natsserver"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

const (
	watchTime      = 30 * time.Second
	ticksPerSecond = 100
)

// up runs the real program on a data folder until stop is called.
func up(b *testing.B, binary string, dir datadir.Dir, flags ...string) (pid int, stop func()) {
	cmd := exec.Command(binary, append([]string{"up", "--data", string(dir), "--http", "127.0.0.1:0", "--nats", "127.0.0.1:0"}, flags...)...)
	cmd.Env = append(os.Environ(), "CAIRN_MODEL_DIR="+embedtest.Dir(b))
	check(b, cmd.Start())
	testrig.Eventually(b, "the server is up", func() bool { _, err := dir.Running(); return err == nil })
	return cmd.Process.Pid, func() { check(b, cmd.Process.Signal(syscall.SIGTERM)); check(b, cmd.Wait()) }
}

// fillQueue leaves events in a data folder's first queue.
func fillQueue(b *testing.B, dir datadir.Dir, count int) {
	quiet := slog.New(slog.DiscardHandler)
	broker := testrig.Must(natsserver.Start(natsserver.Config{Address: "127.0.0.1:0", Dir: dir.NATS(), NoFsync: true, Logger: quiet}))
	defer broker.Stop()
	conn := testrig.Must(broker.Connect())
	defer conn.Close()
	queues := testrig.Must(bus.New(conn, nil, quiet))
	check(b, queues.CreateStreams(b.Context(), 2<<30, 1))
	for sent := 0; sent < count; {
		batch := make([]*nats.Msg, 1000)
		for i := range batch {
			sent++
			batch[i] = cloudevent.Message(turnSubject, fmt.Sprint(sent), turnOf2KiB(fmt.Sprint(sent)))
		}
		for _, err := range queues.Publish(b.Context(), batch...) {
			check(b, err)
		}
	}
}

// BenchmarkTargetBacklog compares the peak resident memory of `cairn up`, with its NATS, in its first 30 seconds on a backlog.
func BenchmarkTargetBacklog(b *testing.B) {
	binary := testrig.BuildCairn(b)
	peakMiB := func(count int) float64 {
		dir := datadir.Dir(b.TempDir())
		fillQueue(b, dir, count)
		pid, stop := up(b, binary, dir)
		defer stop()
		time.Sleep(watchTime)
		return testrig.PeakMemory(pid)
	}
	small, large := peakMiB(10_000), peakMiB(100_000)
	b.ReportMetric(small, "MiB-at-10000")
	b.ReportMetric(large, "MiB-at-100000")
	target.AtMost(b, large/small, "x-memory", 1.5)
}

// BenchmarkTargetIdle measures the server, its Postgres and its git children, after the demo has been learnt and served.
func BenchmarkTargetIdle(b *testing.B) {
	pid, stop := up(b, testrig.BuildCairn(b), datadir.Dir(b.TempDir()), "--demo")
	defer stop()
	time.Sleep(10 * time.Second)
	before := cpuTicks(strconv.Itoa(pid))
	time.Sleep(watchTime)
	target.AtMost(b, 100*(cpuTicks(strconv.Itoa(pid))-before)/ticksPerSecond/watchTime.Seconds(), "%-of-a-core", 1)
}

// cpuTicks sums the user and system time of a process and its descendants, living and reaped.
func cpuTicks(pid string) (ticks float64) {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return 0
	}
	for _, field := range strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))[11:15] {
		ticks += testrig.Must(strconv.ParseFloat(field, 64))
	}
	children, _ := exec.Command("pgrep", "-P", pid).Output()
	for _, child := range strings.Fields(string(children)) {
		ticks += cpuTicks(child)
	}
	return ticks
}
