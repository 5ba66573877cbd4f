// Package search_test times cues over NATS against a whole server, beside ONNX Runtime and mem0.
package search_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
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
	if err := pgx.BeginFunc(b.Context(), s.DB, func(tx pgx.Tx) error { return s.fill(tx, size) }); err != nil {
		b.Fatal(err)
	}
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

// fill copies rows straight into the tables, as already written to git.
func (s *store) fill(tx pgx.Tx, size int) error {
	ctx := s.T.Context()
	stamp := testrig.Must(db.Memories(testrig.Project).Next(ctx, tx))
	var evidence [][]any
	columns := strings.Fields(strings.ReplaceAll(memories.Columns(), ",", " "))
	testrig.Must(tx.CopyFrom(ctx, pgx.Identifier{"memories"}, columns, pgx.CopyFromSlice(size, func(n int) ([]any, error) {
		record := s.corpus.Memory(testrig.Project, n)
		record.Change, record.TextHash = stamp, memories.TextHash(record.Content)
		e := record.Evidence[0]
		evidence = append(evidence, []any{record.ID, record.Project, e.SessionID, e.EventID, e.Source, e.SessionID, "", "", e.Quote, record.CreatedAt})
		values := record.Fields()
		for i, field := range values {
			values[i] = reflect.ValueOf(field).Elem().Interface()
		}
		return values, nil
	})))
	columns = strings.Fields("memory_id project witness event_id source session_id run_id user_id quote created_at")
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"evidence"}, columns, pgx.CopyFromRows(evidence))
	return err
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
