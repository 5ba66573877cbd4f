// Package search_test times cues over NATS against a whole server, beside ONNX Runtime and mem0.
package search_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/memoriestest"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// store is a running server whose project holds many memories, and an agent runtime's connection to it.
type store struct {
	*servertest.Server
	corpus   *memoriestest.Corpus
	conn     *events.Conn
	loadTime time.Duration
	asked    int
	answered int
}

func newStore(b *testing.B, size int) *store {
	s := &store{Server: servertest.Start(b)}
	s.corpus = memoriestest.Load(b, s.Model)
	s.corpus.Fill(b, s.DB, testrig.Project, size)
	testrig.Must(s.DB.Exec(b.Context(), `VACUUM ANALYZE`))
	s.conn = testrig.Must(events.Connect(s.NATSURL, s.Token(auth.Grant{Name: "runtime", Kind: auth.Service, Role: auth.Writer})))
	b.Cleanup(s.conn.Close)

	start := time.Now()
	testrig.Eventually(b, "the project has loaded", func() bool {
		_, err := s.conn.Cues(b.Context(), testrig.Project, schema.CueRequest{Query: "load the index"})
		return err == nil
	})
	s.loadTime = time.Since(start)
	return s
}

// nextQueries returns queries that have not been asked yet.
func (s *store) nextQueries(count int) []string {
	s.asked += count
	return s.corpus.Queries[s.asked-count : s.asked]
}

// timeCues returns each query's milliseconds. Every one is the first of a session, as a hook would send it.
func (s *store) timeCues(queries []string, pause time.Duration) (millis []float64) {
	for _, query := range queries {
		time.Sleep(pause)
		start := time.Now()
		reply := testrig.Must(s.conn.Cues(s.T.Context(), testrig.Project, schema.CueRequest{Query: query, SessionID: query}))
		millis = append(millis, time.Since(start).Seconds()*1000)
		s.answered += min(1, len(reply.Cues))
	}
	return millis
}

func percentile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(share*float64(len(values))))-1]
}
