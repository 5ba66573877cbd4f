package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
)

// BenchmarkTargetPostgresIsLinear compares Postgres's processor time for 4,000 turns and for 400, each on a new server.
// The smaller is the median of three runs.
func BenchmarkTargetPostgresIsLinear(b *testing.B) {
	const few, many = 400, 4000
	binary := testrig.BuildCairn(b)
	for name, turnOf := range map[string]func(n int) events.ResponsePersisted{
		"one-lesson-again": func(n int) events.ResponsePersisted {
			return events.ResponsePersisted{SessionID: fmt.Sprint(n), Prompt: "Never deploy the billing service on a Friday."}
		},
		"near-duplicates": func(n int) events.ResponsePersisted {
			return events.ResponsePersisted{SessionID: fmt.Sprint(n), Prompt: fmt.Sprintf("Never write to the `ledger_%d` table from the web process.", n)}
		},
		"one-session": func(n int) events.ResponsePersisted {
			return events.ResponsePersisted{SessionID: "long", Prompt: fmt.Sprint("Go on with step ", n), Text: "Done, and the tests pass."}
		},
	} {
		b.Run(name, func(b *testing.B) {
			small := median([]time.Duration{postgresTime(b, binary, few, turnOf), postgresTime(b, binary, few, turnOf), postgresTime(b, binary, few, turnOf)})
			large := postgresTime(b, binary, many, turnOf)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(large.Seconds()*1000/many, "ms/turn")
			target.AtMost(b, large.Seconds()/small.Seconds(), "x-for-ten-times", 13)
		})
	}
}

func postgresTime(b *testing.B, binary string, count int, turnOf func(n int) events.ResponsePersisted) time.Duration {
	dir := datadir.Dir(b.TempDir())
	_, stop := up(b, binary, dir)
	defer stop()
	url := testrig.Must(dir.Running()).URL
	cairn := testrig.Must(client.New(client.Config{URL: url, Token: testrig.Must(dir.AdminToken()), Project: testrig.Project}))
	turns := make([]event.Event, count)
	for n := range turns {
		turns[n] = servertest.Turn(fmt.Sprint(n), turnOf(n))
	}
	postmaster := strings.Fields(string(testrig.Must(os.ReadFile(filepath.Join(dir.Postgres(), "data", "postmaster.pid")))))[0]
	before := cpuTicks(postmaster)
	makeSearchable(b, cairn, turns)
	return time.Duration(cpuTicks(postmaster)-before) * time.Second / ticksPerSecond
}
