package tierstest

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/cairn/cairn/pkg/tiers"
)

func recordsComeBackExactly(r *rig) {
	sample := func() tiers.Record {
		return tiers.Record{ID: "a", Text: "naïve 鍵 🔑", Entry: tiers.Entry{
			Key:     json.RawMessage(`{"z":18446744073709551617,"a":"鍵"}`),
			Content: json.RawMessage(`{"z":[1.10,1e999,-123456789012345678901234567890],"a":"\u0000\ud800 <é>","n":null}`),
			Tier:    tiers.Episodic, Tags: []string{"b", `é,"{}`, "a"}, Source: "plañner", Score: 0.1, TTL: 3_000_000_000,
		}}
	}
	ref, given, want := r.open("builder"), sample(), sample()
	r.store(ref, given)
	clear(given.Content) // the caller may reuse its buffers
	want.CreatedAt, want.UpdatedAt = r.now(), r.now()
	got := r.retrieve(ref, tiers.Filter{}, 10)
	for i := range got {
		got[i].CreatedAt, got[i].UpdatedAt = got[i].CreatedAt.UTC(), got[i].UpdatedAt.UTC()
	}
	if !reflect.DeepEqual(got, []tiers.Record{want}) {
		r.Errorf("got %+v\nwant %+v", got, want)
	}
}

func storeReplacesByTierAndID(r *rig) {
	ref, created := r.open("builder"), r.now()
	r.store(ref, record("working/a=old", "stale"), record("episodic/a=other"))
	r.advance(time.Minute)
	r.store(ref, record("working/a=new"))
	r.wantAll(ref, "working/a=new", "episodic/a=other")
	r.want(ref, tiers.Filter{Tags: []string{"stale"}})
	for _, got := range r.retrieve(ref, tiers.Filter{Tier: tiers.Working}, 1) {
		if !got.CreatedAt.Equal(created) || !got.UpdatedAt.Equal(r.now()) {
			r.Errorf("created %v and updated %v, want %v and %v", got.CreatedAt, got.UpdatedAt, created, r.now())
		}
	}
}

func tiersHaveTheirOwners(r *rig) {
	first := r.open("builder")
	r.store(first, record("working/w"), record("episodic/e"), record("semantic/s"))
	r.wantAll(first, "working/w", "episodic/e", "semantic/s")
	r.wantAll(r.open("builder"), "episodic/e", "semantic/s")
	r.wantAll(r.open("reviewer"), "semantic/s")
	r.wantAll(r.open("builder", func(s *tiers.Space) { s.Namespace = "other" }))
	r.wantAll(r.open("builder", func(s *tiers.Space) { s.Project = "other" }))
	r.must(r.backend.Teardown(r.Context(), first))
	r.wantAll(r.open("builder"), "episodic/e", "semantic/s")
}

func storeSamples(r *rig) tiers.Ref {
	ref := r.open("builder")
	r.store(ref, scored(0.9, record("working/a", "x", "y")), scored(0.5, record("episodic/a", "x")),
		scored(0.7, record("episodic/b", "y", "x", "z")), scored(0, record("semantic/c")))
	return ref
}

func filtersCombine(r *rig) {
	ref := storeSamples(r)
	r.want(ref, tiers.Filter{IDs: []string{"a", "c", "a", "missing"}}, "working/a", "episodic/a", "semantic/c")
	r.want(ref, tiers.Filter{Tags: []string{"x", "y"}}, "working/a", "episodic/b")
	r.want(ref, tiers.Filter{Tier: tiers.Episodic}, "episodic/a", "episodic/b")
	r.want(ref, tiers.Filter{MinScore: 0.7}, "working/a", "episodic/b")
	r.want(ref, tiers.Filter{IDs: []string{"a", "b"}, Tags: []string{"x"}, Tier: tiers.Episodic, MinScore: 0.6}, "episodic/b")
	r.want(ref, tiers.Filter{IDs: []string{"c"}, Tags: []string{"x"}})
}

func retrieveOrdersAndLimits(r *rig) {
	ref := r.open("builder")
	r.store(ref, record("working/old"), scored(2, record("semantic/best")))
	r.advance(time.Second)
	r.store(ref, scored(0.5, record("working/worst")), record("episodic/b"), record("episodic/a"), record("working/z"))
	want := []string{"semantic/best", "working/z", "episodic/a", "episodic/b", "working/old", "working/worst"}
	for limit := 1; limit <= len(want); limit++ {
		if got := describe(r.retrieve(ref, tiers.Filter{}, limit)); !slices.Equal(got, want[:limit]) {
			r.Errorf("limit %d gave %v, want %v", limit, got, want[:limit])
		}
	}
}

func forgetDeletesOnlyMatches(r *rig) {
	ref, other := storeSamples(r), r.open("reviewer")
	r.store(other, record("episodic/a"))
	r.counts(0)(r.backend.Forget(r.Context(), ref, tiers.Filter{IDs: []string{"c"}, Tags: []string{"x"}}))
	r.counts(1)(r.backend.Forget(r.Context(), ref, tiers.Filter{Tags: []string{"x", "z"}}))
	r.counts(2)(r.backend.Forget(r.Context(), ref, tiers.Filter{IDs: []string{"a"}}))
	r.wantAll(ref, "semantic/c")
	r.counts(1)(r.backend.Forget(r.Context(), ref, tiers.Filter{Tier: tiers.Semantic}))
	r.wantAll(other, "episodic/a")
}

func vectorsFollowText(r *rig) {
	ref := r.open("builder")
	index := func(id, text, vector string) {
		r.must(r.backend.Index(r.Context(), ref, []tiers.Digest{{ID: id, Tier: tiers.Episodic, Text: text, Vector: []byte(vector)}}))
	}
	wantVector := func(want string) {
		r.Helper()
		if got := r.scan(ref, tiers.Filter{}); len(got) != 1 || string(got[0].Vector) != want {
			r.Errorf("scanned %q, want one record with vector %q", got, want)
		}
	}
	r.store(ref, record("episodic/a=one"))
	index("a", "one", "\x00\xff")
	index("missing", "one", "stray")
	r.store(ref, scored(0.5, record("episodic/a=one")))
	wantVector("\x00\xff")
	r.store(ref, record("episodic/a=two"))
	index("a", "one", "late")
	wantVector("")
}

func concurrentBatchesAreAtomic(r *rig) {
	const writers, size = 8, 20
	var group sync.WaitGroup
	for writer := range writers {
		ref := r.open(fmt.Sprint("agent-", writer))
		group.Go(func() {
			var batch []tiers.Record
			for i := range size {
				batch = append(batch, record(fmt.Sprintf("semantic/k%d=%d", (i+writer*3)%size, writer)))
			}
			if err := r.backend.Store(r.Context(), ref, batch); err != nil {
				r.Error(err)
			}
		})
	}
	group.Wait()
	got := r.retrieve(r.open("reader"), tiers.Filter{}, 1000)
	if len(got) != size || slices.ContainsFunc(got, func(other tiers.Record) bool { return other.Text != got[0].Text }) {
		r.Errorf("got %v, want %d records from one writer", describe(got), size)
	}
}
