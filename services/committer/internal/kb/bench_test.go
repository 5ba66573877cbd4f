package kb

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/internal/testkit/testrig"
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
		r.addMany(burst / 20)
		testrig.Must(r.DB.Exec(b.Context(), `ANALYZE memories`)) // as autovacuum soon would
		r.addMany(burst - burst/20)
		began := time.Now()
		r.start()
		testrig.Must(withFolder(b.Context(), r.keeper, r.project, func(ctx context.Context, f *folder) (int, error) { return f.flush(ctx) }))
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
		target.AtLeast(b, each*burst/took, "x-faster", 20)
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
	r := newRig(b)
	paths := fillRepository(r, 100_000)
	remote, teammate := gittest.At(b, b.TempDir()), gittest.At(b, b.TempDir())
	r.tree.Git("clone", "--quiet", "--bare", r.tree.Dir, remote.Dir)
	r.tree.Git("clone", "--quiet", "--sparse", remote.Dir, teammate.Dir)
	r.tree.Git("remote", "add", "origin", remote.Dir)
	// This folder has no loops of its own, which might read the file first.
	f := r.folderWithoutLoops()
	want(b, "files", testrig.Must(f.sync(b.Context(), scanOptions{})).Status.Files, len(paths)+1)
	for n := 0; b.Loop(); n++ {
		teammate.Git("sparse-checkout", "set", filepath.Dir(paths[n]))
		teammate.Replace(paths[n], "The lesson.", "Corrected.")
		teammate.Publish("Correct")
		began := time.Now()
		result := testrig.Must(f.sync(b.Context(), scanOptions{}))
		want(b, "changed", result.Changed, 1)
		b.ReportMetric(time.Since(began).Seconds(), "s/sync")
		target.AtMost(b, float64(result.FilesRead), "files-read", 1)
		want(b, "content", r.at(paths[n]).Content, "Corrected.")
	}
}

// fillRepository stops the keeper and copies one memory's rows and file many times, which is quicker than writing them.
func fillRepository(r *rig, count int) (paths []string) {
	model := r.add("Model").Memory
	r.written()
	r.stop()
	var ids []string
	var files []*fileRecord
	var commit strings.Builder
	commit.WriteString("commit refs/heads/main\ncommitter reviewer <reviewer@example.com> 0 +0000\ndata 4\nFill\nfrom refs/heads/main^0\n")
	for n := range count {
		m := model
		m.ID, m.Title = fmt.Sprintf("%016x", n), fmt.Sprintf("Lesson %016x", n)
		path, text := schema.MemoryPath("knowledge", m, true, 0), schema.RenderMarkdown(m, nil)
		fmt.Fprintf(&commit, "M 644 inline %s\ndata %d\n%s\n", path, len(text), text)
		ids, paths, files = append(ids, m.ID), append(paths, path), append(files, &fileRecord{path: path, memoryID: m.ID, digest: digest(text), text: text})
	}
	values := strings.NewReplacer("id, project, path,", "copy, project, place,", " title,", " 'Lesson ' || copy,").Replace(memories.Columns())
	statements := &pgx.Batch{}
	statements.Queue(`INSERT INTO memories (`+memories.Columns()+`) SELECT `+values+` FROM memories, unnest($1::text[], $2::text[]) u(copy, place)`, ids, paths)
	statements.Queue(`ANALYZE memories`)
	queueFiles(statements, r.project, files)
	r.check(r.DB.SendBatch(r.T.Context(), statements).Close())
	fill := exec.Command("git", "-C", r.tree.Dir, "fast-import", "--quiet", "--depth=0")
	fill.Stdin = strings.NewReader(commit.String())
	r.check(fill.Run())
	r.tree.Git("reset", "--quiet", "--hard")
	return paths
}
