package kb

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/config"
	"github.com/cairn/cairn/internal/git/gittest"
	"github.com/cairn/cairn/internal/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// oneCommit times `git add` and `git commit` of one new file, flushed as Cairn's commits are.
func oneCommit(tree gittest.Clone, n int) time.Duration {
	file := fmt.Sprintf("baseline/%d.md", n)
	began := time.Now()
	tree.Write(file, fmt.Sprintf("# Lesson %d\n", n))
	tree.Git("-c", "core.fsync=all", "add", file)
	tree.Git("-c", "core.fsync=all", "commit", "--quiet", "--message", file)
	return time.Since(began)
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds()
}

// BenchmarkTargetBurst times 10,000 waiting memories into git. A commit's cost grows in step with the files,
// so one commit each is reckoned at the mean of its medians in the empty and in the full repository. The target is 20 times faster.
func BenchmarkTargetBurst(b *testing.B) {
	const burst = 10_000
	for b.Loop() {
		r := newRig(b)
		r.stop()
		r.addMany(burst)
		began := time.Now()
		r.start()
		testrig.Must(within(b.Context(), r.keeper, r.project, func(ctx context.Context, f *folder) (int, error) { return f.flush(ctx) }))
		took := time.Since(began).Seconds()
		want(b, "files", strings.Count(r.tree.Git("ls-tree", "-r", "--name-only", "HEAD"), "\n"), burst)
		r.announced()
		r.stop()
		empty := gittest.Bare(b).CloneTo(b.TempDir())
		var first, last []time.Duration
		for n := range 30 {
			first, last = append(first, oneCommit(empty, n)), append(last, oneCommit(r.tree, n))
		}
		each := (median(first) + median(last)) / 2
		b.ReportMetric(burst/took, "memories/s")
		b.ReportMetric(each*1000, "baseline-ms/commit")
		b.ReportMetric(each*burst/took, "x-faster")
		b.ReportMetric(median(first)*burst/took, "x-faster-than-empty")
	}
}

// BenchmarkOneMemory times one memory from Postgres to its announcement, beside a plain commit in the same 1,000 files.
func BenchmarkOneMemory(b *testing.B) {
	r := newRig(b)
	r.addMany(1000)
	r.settle()
	baseline := r.tree.CloneTo(b.TempDir())
	r.announced()
	stored := make(chan *nats.Msg, 1)
	testrig.Must(r.Bus.Conn.ChanSubscribe("cairn.events.>", stored))
	var ours, plain []time.Duration
	for b.Loop() {
		for range 40 {
			plain = append(plain, oneCommit(baseline, len(plain)))
			r.add(fmt.Sprintf("One more %d", len(ours)))
			began := time.Now()
			<-stored
			ours = append(ours, time.Since(began))
		}
	}
	b.ReportMetric(median(ours)*1000, "ms")
	b.ReportMetric(median(ours)/median(plain), "x-plain-commit")
}

// BenchmarkTargetSync counts the files that a sync reads after a teammate changes one of 100,000. The target is 1.
func BenchmarkTargetSync(b *testing.B) {
	const files = 100_000
	remote := gittest.Bare(b)
	r := newRig(b, func(s *config.Settings) { s.Remote = remote.Dir })
	paths := fillRepository(r, remote, files)
	for n := 0; b.Loop(); n++ {
		teammate := gittest.At(b, b.TempDir())
		remote.Git("clone", "--quiet", "--sparse", remote.Dir, teammate.Dir)
		teammate.Git("sparse-checkout", "set", filepath.Dir(paths[n]))
		teammate.Replace(paths[n], "The lesson.", "Corrected.")
		teammate.Publish("Correct")
		began := time.Now()
		result := r.sync()
		b.ReportMetric(time.Since(began).Seconds(), "s/sync")
		b.ReportMetric(float64(result.FilesRead), "files-read")
		want(b, "content", r.at(paths[n]).Content, "Corrected.")
	}
}

// fillRepository commits many files at once and has them imported, which is quicker than writing them.
func fillRepository(r *rig, remote gittest.Clone, count int) (paths []string) {
	r.stop()
	r.check(os.MkdirAll(r.Settings.ReposDir, 0o755))
	remote.CloneTo(r.tree.Dir)
	for n := range count {
		m := lessonTitled(fmt.Sprintf("Lesson %d", n)).Memory
		m.ID, m.CreatedAt = fmt.Sprintf("%016x", n), time.Now()
		m.Normalize()
		paths = append(paths, schema.MemoryPath("knowledge", m, true, 0))
		r.tree.Write(paths[n], string(schema.RenderMarkdown(m, nil)))
	}
	r.tree.Git("-c", "core.bigFileThreshold=1", "add", "--all")
	r.tree.Publish("Fill")
	began := time.Now()
	f := newFolder(r.Env, r.ledger, newRepository(r.Env, r.tree.Dir, r.project), r.project)
	want(r.T, "imported", testrig.Must(f.scanNow(r.T.Context(), scanOptions{})).Added, count)
	r.T.Logf("imported %d files in %s", count, time.Since(began))
	testrig.Must(r.DB.Exec(r.T.Context(), `TRUNCATE announcements`))
	r.start()
	r.sync()
	return paths
}
