package search_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/memoriestest"
	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	budgetMiB    = 256
	unboundedMiB = 16 << 10
	projectSize  = 500
)

// company is a Postgres and a NATS, against which retrievers run as processes of their own.
type company struct {
	*testrig.Rig
	b             *testing.B
	corpus        *memoriestest.Corpus
	binary, token string
	conn          *events.Conn
	asked         int
}

func newCompany(b *testing.B) *company {
	c := &company{Rig: testrig.New(b), b: b, binary: testrig.BuildCairn(b)}
	c.corpus = memoriestest.Load(b, c.Model)
	c.token = c.Token(auth.Grant{Name: "services", Kind: auth.Service, Role: auth.Admin})
	c.conn = testrig.Must(events.Connect(c.NATSURL, c.token))
	b.Cleanup(c.conn.Close)
	b.ReportMetric(0, "ns/op")
	return c
}

// addProjects returns their names.
func (c *company) addProjects(count int) (names []string) {
	for n := range count {
		names = append(names, fmt.Sprint("project-", n))
	}
	c.corpus.Fill(c.b, c.DB, names[0], projectSize)
	memoriestest.Copy(c.b, c.DB, names[0], names[1:])
	c.settle()
	return names
}

// settle leaves Postgres nothing to do in the background.
func (c *company) settle() {
	testrig.Must(c.DB.Exec(c.b.Context(), `VACUUM ANALYZE`))
	testrig.Must(c.DB.Exec(c.b.Context(), `CHECKPOINT`))
}

type retriever struct {
	pid     int
	monitor string
	stop    func()
}

func (c *company) startRetriever(maxMiB int) retriever {
	free := testrig.Must(net.Listen("tcp", "127.0.0.1:0"))
	r := retriever{monitor: free.Addr().String()}
	_ = free.Close()
	cmd := exec.Command(c.binary, "serve", "retriever")
	cmd.Env = append(os.Environ(), "GOGC=100", "CAIRN_DATA_DIR="+c.b.TempDir(), "CAIRN_MODEL_DIR="+embedtest.Dir(c.b), "CAIRN_MONITOR="+r.monitor,
		"CAIRN_DATABASE_URL="+c.DatabaseURL, "CAIRN_NATS_URL="+strings.Replace(c.NATSURL, "//", "//"+c.token+"@", 1),
		fmt.Sprint("CAIRN_RETRIEVER_MAX_BYTES=", maxMiB<<20))
	if err := cmd.Start(); err != nil {
		c.b.Fatal(err)
	}
	r.pid = cmd.Process.Pid
	r.stop = sync.OnceFunc(func() { _ = cmd.Process.Signal(syscall.SIGTERM); _ = cmd.Wait() })
	c.b.Cleanup(r.stop)
	testrig.Eventually(c.b, "the retriever is ready", func() bool { return strings.HasPrefix(r.get("/readyz"), "ready") })
	return r
}

func (r retriever) get(path string) string {
	response, err := http.Get("http://" + r.monitor + path)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	return string(testrig.Must(io.ReadAll(response.Body)))
}

func (r retriever) metric(name string) float64 {
	_, rest, _ := strings.Cut(r.get("/metrics"), "\n"+name+" ")
	return testrig.Must(strconv.ParseFloat(strings.Fields(rest)[0], 64))
}

func (c *company) nextQuery() string {
	c.asked++
	return c.corpus.Queries[c.asked%len(c.corpus.Queries)]
}

// timeCue returns the milliseconds of a session's first cue.
func (c *company) timeCue(project string) float64 {
	request := schema.CueRequest{Query: c.nextQuery(), SessionID: fmt.Sprint(c.asked)}
	start := time.Now()
	testrig.Must(c.conn.Cues(c.b.Context(), project, request))
	return time.Since(start).Seconds() * 1000
}

// BenchmarkTargetManyProjects asks 2,000 projects with Zipf's law, by an exponent of 1.1, under a budget that holds few of them.
func BenchmarkTargetManyProjects(b *testing.B) {
	const projects, requests, samples = 2000, 4000, 300
	const loads = `cairn_index_loads_total{index="memories"}`
	c := newCompany(b)
	names := c.addProjects(projects)
	r := c.startRetriever(budgetMiB)
	c.timeCue("empty")
	idle := testrig.ResetPeakMemory(r.pid)

	var alone, skewed, evicted, warm []float64
	for range samples {
		alone = append(alone, c.timeCue(names[0]))
	}
	zipf := rand.NewZipf(rand.New(rand.NewPCG(4, 4)), 1.1, 1, projects-1)
	var asked []string
	for range requests {
		asked = append(asked, names[zipf.Uint64()])
		skewed = append(skewed, c.timeCue(asked[len(asked)-1]))
	}
	b.ReportMetric(1-r.metric(loads)/requests, "share-held")
	for _, name := range asked[:samples] { // Most of the rare ones among them have long been evicted.
		before := r.metric(loads)
		if first := c.timeCue(name); r.metric(loads) > before {
			evicted, warm = append(evicted, first), append(warm, c.timeCue(name))
		}
	}

	b.ReportMetric(percentile(alone, 0.5), "alone-ms")
	b.ReportMetric(percentile(evicted, 0.5), "evicted-ms")
	target.AtMost(b, (testrig.PeakMemory(r.pid)-idle)/budgetMiB, "x-budget", 1.5)
	target.AtMost(b, percentile(skewed, 0.5)/percentile(alone, 0.5), "skewed/alone", 1.5)
	target.AtMost(b, percentile(evicted, 0.5)/percentile(warm, 0.5), "evicted/warm", 10)
}

// BenchmarkTargetThreeRetrievers compares what the fullest of three holds with what one holds alone.
func BenchmarkTargetThreeRetrievers(b *testing.B) {
	c := newCompany(b)
	names := c.addProjects(200)
	askAll := func() (millis []float64) {
		for _, name := range names {
			millis = append(millis, c.timeCue(name))
		}
		return millis
	}
	all := []retriever{c.startRetriever(unboundedMiB)}
	askAll()
	alone, aloneMillis := all[0].metric("cairn_index_bytes"), percentile(askAll(), 0.5)

	all = append(all, c.startRetriever(unboundedMiB), c.startRetriever(unboundedMiB))
	for range 5 { // so that each replica is given each project's requests
		askAll()
	}
	var held []float64
	for _, r := range all {
		held = append(held, r.metric("cairn_index_bytes"))
	}
	b.ReportMetric(alone/float64(len(names)*projectSize), "B/memory")
	b.ReportMetric(percentile(askAll(), 0.5)/aloneMillis, "x-time")
	target.AtMost(b, slices.Max(held)/alone, "x-one-alone", 0.5)
}

// BenchmarkTargetLargeHistory searches 200,000 turns and 20,000 under the budget, and the larger again with none.
func BenchmarkTargetLargeHistory(b *testing.B) {
	const queries, top = 200, 10
	c := newCompany(b)
	c.corpus.FillHistory(b, c.DB, "small", 20_000)
	c.corpus.FillHistory(b, c.DB, "large", 200_000)
	c.settle()
	search := func(project string) (medianMillis float64, found []string) {
		testrig.Eventually(b, "the history has loaded", func() bool {
			_, err := c.conn.History(b.Context(), project, schema.HistoryRequest{Query: "load the index"})
			return err == nil
		})
		var millis []float64
		for _, query := range c.corpus.Queries[:queries] {
			start := time.Now()
			reply := testrig.Must(c.conn.History(b.Context(), project, schema.HistoryRequest{Query: query, Limit: top}))
			millis = append(millis, time.Since(start).Seconds()*1000)
			for _, turn := range reply.Results {
				found = append(found, query+turn.EventID)
			}
		}
		return percentile(millis, 0.5), found
	}

	r := c.startRetriever(budgetMiB)
	idle := testrig.ResetPeakMemory(r.pid)
	largeMillis, bounded := search("large")
	b.ReportMetric(r.metric("cairn_index_bytes")/200_000, "B/turn")
	smallMillis, _ := search("small")
	target.AtMost(b, (testrig.PeakMemory(r.pid)-idle)/budgetMiB, "x-budget", 1.5)
	r.stop()
	c.startRetriever(unboundedMiB)
	_, unbounded := search("large")
	kept := slices.DeleteFunc(bounded, func(turn string) bool { return !slices.Contains(unbounded, turn) })

	b.Logf("%.1f ms among 200,000 turns, and %.1f ms among 20,000", largeMillis, smallMillis)
	target.AtMost(b, largeMillis/smallMillis, "large/small", 5)
	target.AtLeast(b, float64(len(kept))/float64(len(unbounded)), "share-of-top-ten", 0.95)
}
