package kv

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cairn/cairn/internal/domain/redact"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/pkg/tiers"
)

// absentModel stands for a model that has not been downloaded.
type absentModel struct{ embed.Embedder }

func (absentModel) Model() string { return "absent" }
func (absentModel) Query(context.Context, string) ([]float32, error) {
	return nil, embed.ErrUnavailable
}

type rig struct {
	*testing.T
	store *Store
	call  Call
}

func newRig(t *testing.T, embedder embed.Embedder) *rig {
	redactor, err := redact.New([]string{`classified-\d+`})
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{T: t, store: New(tiers.NewMemory(time.Now), embedder), call: Call{Redactor: redactor}}
	opened, err := r.store.Open(t.Context(), r.call, schema.OpenStoreRequest{})
	if err != nil {
		t.Fatal(err)
	}
	r.call.ID = opened.MemoryID
	return r
}

func raw(values ...string) (messages []json.RawMessage) {
	for _, value := range values {
		messages = append(messages, []byte(value))
	}
	return messages
}

func (r *rig) put(entries ...string) schema.StoredEntries {
	r.Helper()
	result, err := r.store.Store(r.Context(), r.call, raw(entries...), 0)
	if err != nil {
		r.Fatal(err)
	}
	return result
}

// want checks the keys and contents that a query finds, in order.
func (r *rig) want(query schema.EntryQuery, want ...string) {
	r.Helper()
	found, err := r.store.Retrieve(r.Context(), r.call, query)
	var got []string
	for _, entry := range found {
		got = append(got, fmt.Sprintf("%s=%s", entry.Key, entry.Content))
	}
	if err != nil || !slices.Equal(got, want) {
		r.Errorf("%s found %.300q (%v), want %.300q", query.Query, got, err, want)
	}
}

func byKey(keys ...string) schema.EntryQuery {
	return schema.EntryQuery{EntryFilter: schema.EntryFilter{Keys: raw(keys...)}}
}

func TestABadEntryIsNamedAndTheOthersAreStored(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for entry, cause := range map[string]string{
		`{"key":"k","content":1,"ttl":-1}`:                             "ttl is negative",
		`{"key":"k","content":1,"ttl":0.5}`:                            "whole number",
		`{"key":"k","content":1,"ttl":1e30}`:                           "100 years",
		`{"key":"k","content":1,"tier":"sematic"}`:                     `did you mean "semantic"`,
		`{"key":"k","content":1,"tags":"a"}`:                           "tags cannot be a JSON string",
		`{"key":"k"}`:                                                  "content is required",
		`{"content":1}`:                                                "key is required",
		`{"key":7,"content":1}`:                                        "key must be",
		`{"key":"\ud800","content":1}`:                                 "surrogate",
		`null`:                                                         "must be a JSON object",
		`{"key":"k","content":` + nested(101) + `}`:                    "nested 101 deep",
		`{"key":"k","content":"` + strings.Repeat("x", 1<<20-1) + `"}`: "limit of 1 MiB",
	} {
		r := newRig(t, absentModel{})
		result := r.put(`{"key":"a","content":null}`, entry, `{"key":"b","content":`+nested(100)+`,"score":0.5}`)
		if len(result.Errors) != 1 || !strings.HasPrefix(result.Errors[0], "entries[1]: ") || !strings.Contains(result.Errors[0], cause) {
			t.Errorf("%.60s gave %q, want %q", entry, result.Errors, cause)
		}
		r.want(schema.EntryQuery{}, `"a"=null`, `"b"=`+nested(100))
	}
}

func TestEscapesDoNotCountAgainstTheLimit(t *testing.T) {
	r := newRig(t, absentModel{})
	r.put(`{"key":"k","content":"` + strings.Repeat(`\u00e9`, 500_000) + `"}`)
	r.want(byKey(`"k"`), `"k"="`+strings.Repeat("é", 500_000)+`"`)
}

func TestTheLaterOfTwoEqualKeysWins(t *testing.T) {
	r := newRig(t, absentModel{})
	r.put(`{"key":{"a":1,"b":2},"content":1}`, `{"key":{"b":2,"a":1},"content":2}`)
	r.want(byKey(`{"a":1,"b":2}`), `{"b":2,"a":1}=2`)
}

func TestSecretsAreRedactedAndTheirKeysStillWork(t *testing.T) {
	r := newRig(t, absentModel{})
	result := r.put(`{"key":"classified-1","content":["use classified-9"],"tags":["classified-1"]}`,
		`{"key":"classified-2","content":2,"tags":["classified-2"]}`,
		`{"key":"db_password","content":"x9Lq2vTe81"}`, `{"key":"bytes","content":"a\u0000b"}`)
	if result.Redacted != 3 {
		t.Errorf("redacted = %d", result.Redacted)
	}
	r.want(byKey(`"classified-1"`), `"[REDACTED]"=["use [REDACTED]"]`)
	r.want(schema.EntryQuery{EntryFilter: schema.EntryFilter{Tags: []string{"classified-2"}}}, `"[REDACTED]"=2`)
	r.want(byKey(`"db_password"`), `"db_password"="[REDACTED]"`)
	r.want(byKey(`"bytes"`), `"bytes"="a\u0000b"`)
}

func (r *rig) putNotes() {
	r.put(`{"key":"a","content":"The database refuses connections after midnight"}`,
		`{"key":"b","content":{"note":"Invoices are rounded to whole cents"},"tags":["money"],"score":0.1}`,
		`{"key":"c","content":"The login button is blue"}`)
}

func TestQueriesRankByMeaningAtOnce(t *testing.T) {
	r := newRig(t, embedtest.Model(t))
	r.putNotes()
	invoices := `"b"={"note":"Invoices are rounded to whole cents"}`
	r.want(schema.EntryQuery{Query: "billing precision", Limit: 1}, invoices)
	r.want(schema.EntryQuery{Query: "Postgres outage at night", Limit: 1}, `"a"="The database refuses connections after midnight"`)
	r.want(schema.EntryQuery{Query: "Postgres outage at night", EntryFilter: schema.EntryFilter{Tags: []string{"money"}}}, invoices)
	r.put(`{"key":"a","content":"Cats sleep all day"}`, `{"key":"c","content":"MySQL went down overnight"}`)
	r.want(schema.EntryQuery{Query: "Postgres outage at night", Limit: 1}, `"c"="MySQL went down overnight"`)
}

func TestQueriesRankBySharedWordsWithoutTheModel(t *testing.T) {
	r := newRig(t, absentModel{})
	r.putNotes()
	r.want(schema.EntryQuery{Query: "how is an invoice rounding?", Limit: 1}, `"b"={"note":"Invoices are rounded to whole cents"}`)
}

// constantModel gives every text one vector, which is enough to see when embedding happens.
type constantModel struct{ absentModel }

func (constantModel) Ready() bool { return true }
func (constantModel) Embed(_ context.Context, texts []string, _ int) ([][]float32, error) {
	return slices.Repeat([][]float32{{1}}, len(texts)), nil
}

func TestEntriesAreEmbeddedOnceWritesPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, constantModel{})
		go r.store.Run(t.Context(), slog.Default())
		embedded := func(after time.Duration) (count int) {
			<-time.After(after) // the bubble's clock jumps
			synctest.Wait()
			_ = r.store.backend.Scan(t.Context(), r.call.Ref, tiers.Filter{}, func(d tiers.Digest) { count += min(1, len(d.Vector)) })
			return count
		}
		for i := range 2 * embedBatch {
			if r.put(fmt.Sprintf(`{"key":"k%d","content":1}`, i)); embedded(settleTime/2) != 0 {
				t.Fatal("embedding began during a burst of writes")
			}
		}
		if got := embedded(2 * settleTime); got != 2*embedBatch || r.store.backlog.size != 0 {
			t.Errorf("%d are embedded, and %d wait", got, r.store.backlog.size)
		}
	})
}
