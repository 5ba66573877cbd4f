package failure

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testkit/target"
)

// buildLog imitates a GitHub Actions job: timestamps, colours, passing tests, scattered errors, and a failure at the end.
func buildLog(size int) []byte {
	var log bytes.Buffer
	for i := 0; log.Len() < size; i++ {
		log.WriteString("2026-01-02T03:04:05.1234567Z ")
		switch {
		case i%100 == 0:
			fmt.Fprintf(&log, "request %d failed: upstream error: connection reset\n", i)
		case i%3 == 0:
			fmt.Fprintf(&log, "\x1b[32m  ✓\x1b[0m keeps the basket of customer %d between visits (%d ms)\n", i, i%90)
		default:
			fmt.Fprintf(&log, "[%d/90000] Building CXX object src/storage/CMakeFiles/storage.dir/table_%d.cc.o\n", i, i)
		}
	}
	log.WriteString("src/table.cc:10:3: error: use of undeclared identifier 'rows'\n")
	return log.Bytes()
}

func BenchmarkTargetReadingAgainstGrep(b *testing.B) { compareWithGrep(b, buildLog(64<<20)) }

func BenchmarkTargetTenTimesTheLog(b *testing.B) {
	small, large := buildLog(6<<20), buildLog(60<<20)
	var short, long []time.Duration
	for range 9 { // The least of several, since one reading of the small log takes only milliseconds.
		short = append(short, timeToFind(b, small))
		long = append(long, timeToFind(b, large))
	}
	target.AtMost(b, float64(slices.Min(long))/float64(slices.Min(short)), "x-time", 13)
}

// compareWithGrep reports processor time, which a busy machine disturbs less than the clock.
func compareWithGrep(b *testing.B, logs ...[]byte) {
	file := filepath.Join(b.TempDir(), "all.log")
	if err := os.WriteFile(file, bytes.Join(logs, nil), 0o600); err != nil {
		b.Fatal(err)
	}
	var ours, greps time.Duration
	for b.Loop() {
		for _, log := range logs {
			ours += timeToFind(b, log)
		}
		grep := exec.Command("grep", "-ciE", "error|fail", file)
		if _, err := grep.Output(); err != nil { // with no reader, grep would stop at the first match
			b.Fatal(err)
		}
		greps += grep.ProcessState.UserTime() + grep.ProcessState.SystemTime()
	}
	target.AtMost(b, float64(ours)/float64(greps), "x-grep", 10)
}

func timeToFind(b *testing.B, log []byte) time.Duration {
	start := processorTime(b)
	if _, err := Find(bytes.NewReader(log)); err != nil {
		b.Fatal(err)
	}
	return processorTime(b) - start
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
