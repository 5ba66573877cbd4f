package memoriestest

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
)

// withoutTriggers spares a fill the index of words, which retrievers do not read.
const withoutTriggers = `SET LOCAL session_replication_role = replica`

func transact(t testing.TB, pool *pgxpool.Pool, work func(pgx.Tx) error) {
	t.Helper()
	err := pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(t.Context(), withoutTriggers); err != nil {
			return err
		}
		return work(tx)
	})
	if err != nil {
		t.Fatal(err)
	}
}

// Fill copies a project's memories straight into the tables, as already written to git.
func (c *Corpus) Fill(t testing.TB, pool *pgxpool.Pool, project string, size int) {
	ctx := t.Context()
	transact(t, pool, func(tx pgx.Tx) error {
		stamp, err := db.Memories(project).Next(ctx, tx)
		if err != nil {
			return err
		}
		var evidence [][]any
		columns := strings.Fields(strings.ReplaceAll(memories.Columns(), ",", " "))
		_, err = tx.CopyFrom(ctx, pgx.Identifier{"memories"}, columns, pgx.CopyFromSlice(size, func(n int) ([]any, error) {
			record := c.Memory(project, n)
			record.Change, record.TextHash = stamp, memories.TextHash(record.Content)
			e := record.Evidence[0]
			evidence = append(evidence, []any{record.ID, project, e.SessionID, e.EventID, e.Source, e.SessionID, "", "", e.Quote, record.CreatedAt})
			values := record.Fields()
			for i, field := range values {
				values[i] = reflect.ValueOf(field).Elem().Interface()
			}
			return values, nil
		}))
		if err != nil {
			return err
		}
		_, err = tx.CopyFrom(ctx, pgx.Identifier{"evidence"}, strings.Fields("memory_id project "+evidenceColumns), pgx.CopyFromRows(evidence))
		return err
	})
}

const evidenceColumns = "witness event_id source session_id run_id user_id quote created_at"

// Copy gives other projects the same memories as one that has been filled, under ids of their own.
func Copy(t testing.TB, pool *pgxpool.Pool, from string, to []string) {
	rest := strings.TrimPrefix(memories.Columns(), "id, project, ")
	ofEvidence := strings.Join(strings.Fields(evidenceColumns), ", ")
	copyAll := `WITH counted AS (INSERT INTO counters VALUES ('memories/' || $2, 1)),
		copied AS (INSERT INTO memories (id, project, ` + rest + `) SELECT left(md5($2 || id), 16), $2, ` + rest + ` FROM memories WHERE project = $1)
		INSERT INTO evidence (memory_id, project, ` + ofEvidence + `)
		SELECT left(md5($2 || memory_id), 16), $2, ` + ofEvidence + ` FROM evidence WHERE project = $1`
	transact(t, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(t.Context(), `SET LOCAL enable_seqscan = off`); err != nil { // the tables grow as they are read
			return err
		}
		for _, project := range to {
			if _, err := tx.Exec(t.Context(), copyAll, from, project); err != nil {
				return err
			}
		}
		return nil
	})
}

// FillHistory copies a project's turns straight into the table. A session is ten turns on one subject, and a turn a prompt
// of one sentence and a response of eight.
func (c *Corpus) FillHistory(t testing.TB, pool *pgxpool.Pool, project string, size int) {
	const sessionTurns, turnSentences = 10, 9
	ctx, now := t.Context(), time.Now()
	transact(t, pool, func(tx pgx.Tx) error {
		stamp, err := db.History(project).Next(ctx, tx)
		if err != nil {
			return err
		}
		random, subject := rand.New(rand.NewPCG(3, 3)), 0
		columns := strings.Fields("project source event_id session_id user_id agent_type time arrived_at prompt text vector vector_model change")
		_, err = tx.CopyFrom(ctx, pgx.Identifier{"history"}, columns, pgx.CopyFromSlice(size, func(n int) ([]any, error) {
			if n%sessionTurns == 0 {
				subject = random.IntN(len(c.Sentences) - topicSpan)
			}
			sentences, embedded := c.draw(random, subject, turnSentences)
			vector, err := vectors.Encode(embedded[:1])
			at := now.Add(time.Duration(n-size) * time.Second)
			return []any{
				project, "/bench", fmt.Sprint(n), fmt.Sprint(n / sessionTurns), "", "", at, at,
				sentences[0], strings.Join(sentences[1:], " "), vector, c.Model, stamp,
			}, err
		}))
		return err
	})
}
