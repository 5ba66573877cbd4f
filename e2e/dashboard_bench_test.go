package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// copyMemory fills a project with copies of one row, each with an id and a text of its own. It takes the columns from the table.
const copyMemory = `INSERT INTO memories OVERRIDING SYSTEM VALUE
	SELECT copy.* FROM memories m, generate_series(1, $3::int) n, LATERAL jsonb_populate_record(m, jsonb_build_object(
		'id', left(md5($2::text || n), 16), 'project', $2::text, 'position', n, 'title', m.title || ' ' || n, 'text_hash', md5(n::text),
		'path', 'knowledge/' || n || '.md', 'vector', NULL, 'unwritten', false)) copy
	WHERE m.id = $1`

// BenchmarkTargetMemoriesPageOpens times the requests that the page waits for before it shows its cards.
// What a browser then does is the same at any size, so the ratio of whole pages is nearer to 1 than this one.
func BenchmarkTargetMemoriesPageOpens(b *testing.B) {
	const rounds = 100
	s := servertest.Start(b)
	model := testrig.Must(s.Client.CreateMemory(b.Context(), schema.NewMemory{
		Type: schema.TypeConvention, Category: "api", Title: "Money", Content: strings.Repeat("Money is kept in integer cents. ", 10),
	}))
	s.Settle()
	sizes := []int{100, 100_000}
	for _, size := range sizes {
		testrig.Must(s.DB.Exec(b.Context(), copyMemory, model.ID, fmt.Sprint("of", size), size))
	}
	testrig.Must(s.DB.Exec(b.Context(), `ANALYZE memories`))
	cookie := dashboardCookie(b, s, s.AdminToken)

	times := map[int][]time.Duration{}
	for range rounds {
		for _, size := range sizes {
			start := time.Now()
			var reply []byte
			for _, path := range []string{"/v1/sign-in", "/v1/projects", fmt.Sprintf("/v1/projects/of%d/memories?limit=24", size)} {
				reply = testrig.Must(io.ReadAll(sendRequest(b, http.MethodGet, s.URL+path, "", "Cookie", cookie.Name+"="+cookie.Value).Body))
			}
			times[size] = append(times[size], time.Since(start))
			if cards := strings.Count(string(reply), `"title"`); cards != 24 {
				b.Fatalf("%d memories in %.200s", cards, reply)
			}
		}
	}
	median := func(size int) float64 {
		return float64(slices.Sorted(slices.Values(times[size]))[rounds/2]) / float64(time.Millisecond)
	}
	b.ReportMetric(median(100), "ms-at-100")
	b.ReportMetric(median(100_000), "ms-at-100k")
	target.AtMost(b, median(100_000)/median(100), "100k/100", 1.5)
}
