package pipeline_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
)

// BenchmarkTargetLargeLog gives how far the resident memory of `cairn up` rises while it takes in and stores logs of
// 64 MiB, in colour and with secrets, as a multiple of the bodies sent.
func BenchmarkTargetLargeLog(b *testing.B) {
	const mostTimes = 3
	b.Setenv("GOGC", "100")
	binary := testrig.BuildCairn(b)
	block := strings.Repeat("2025-01-02T03:04:05Z \x1b[32minfo\x1b[0m compiled services/billing/invoice.go in 42 ms, 17 packages cached\n", 99) +
		"export DB_PASSWORD=otter417creek\n"
	log := strings.Repeat(block, events.MaxLogBytes/len(block))
	for _, count := range []int{1, 4} {
		dir := datadir.Dir(b.TempDir())
		pid, stop := up(b, binary, dir)
		url, token := testrig.Must(dir.Running()).URL, testrig.Must(dir.AdminToken())
		cairn := testrig.Must(client.New(client.Config{URL: url, Token: token, Project: testrig.Project}))
		testrig.Eventually(b, "the model has loaded", func() bool { return post(url+"/readyz", "", nil) == http.StatusOK })
		before := testrig.ResetPeakMemory(pid)
		var sending sync.WaitGroup
		for i := range count {
			run := events.RunCompleted{Project: testrig.Project, RunID: fmt.Sprint(i), Status: events.RunFailure, Log: log}
			body := testrig.Must(testrig.Must(events.New(events.TypeRunCompleted, "/bench", run.RunID, run)).MarshalJSON())
			sending.Go(func() {
				for post(url+"/v1/events", token, body) == http.StatusServiceUnavailable {
					time.Sleep(time.Second)
				}
			})
		}
		sending.Wait()
		makeSearchable(b, cairn, nil)
		if stored := testrig.Must(cairn.Status(b.Context())).Undistilled; stored != count {
			b.Errorf("%d of %d runs were stored", stored, count)
		}
		rise := testrig.PeakMemory(pid) - before
		b.ReportMetric(rise, fmt.Sprint("MiB-for-", count))
		target.AtMost(b, rise/float64(count*len(log)>>20), fmt.Sprint("x-body-for-", count), mostTimes)
		stop()
	}
}

// post sends an event, or with none asks for the page, and returns the status.
func post(url, token string, body []byte) int {
	request := testrig.Must(http.NewRequest(http.MethodPost, url, bytes.NewReader(body)))
	if body == nil {
		request.Method = http.MethodGet
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {cloudevent.Structured}}
	response := testrig.Must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	return response.StatusCode
}
