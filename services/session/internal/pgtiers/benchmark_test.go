package pgtiers_test

import (
	"crypto/md5"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/testkit/pgtest"
	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/pkg/tiers"
	"github.com/cairn/cairn/services/session/internal/pgtiers"
)

const fillTier = `
INSERT INTO tier_entries (owner, id, author, tier, key, content, text, tags, source, score, ttl, created_at, updated_at)
SELECT $1, md5(n::text), $1, 'episodic', convert_to('"key-' || n || '"', 'UTF8'), convert_to('"value ' || n || '"', 'UTF8'),
	'value ' || n, '{}', '', 1, 0, now(), now()
FROM generate_series($2::int, $3::int - 1) n ORDER BY md5(n::text) COLLATE "C"`

// filled returns a function that times the retrieval of a random key, in a database of its own with size entries
// in one tier. The statement is planned while the tier is small, as it would be in a store that has grown.
func filled(b *testing.B, size int) func() time.Duration {
	pool, err := db.Open(b.Context(), pgtest.Database(b))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(pool.Close)
	backend, space := pgtiers.New(pool, time.Now), tiers.Space{Ref: tiers.Ref{Project: "shop", ID: "m1"}}
	if err := backend.Init(b.Context(), space); err != nil {
		b.Fatal(err)
	}
	stored, random := 0, rand.New(rand.NewPCG(1, 2))
	lookUp := func() time.Duration {
		filter := tiers.Filter{IDs: []string{fmt.Sprintf("%x", md5.Sum(fmt.Append(nil, random.IntN(stored))))}}
		began := time.Now()
		if found, err := backend.Retrieve(b.Context(), space.Ref, filter, 10); err != nil || len(found) != 1 {
			b.Fatalf("found %d entries: %v", len(found), err)
		}
		return time.Since(began)
	}
	for _, upTo := range []int{100, size} {
		if _, err := pool.Exec(b.Context(), fillTier, space.Owner(tiers.Episodic), stored, upTo); err != nil {
			b.Fatal(err)
		}
		stored = upTo
		for range 20 {
			lookUp()
		}
	}
	return lookUp
}

// The target is a ratio of at most 2. It is taken at the backend, where no fixed cost of HTTP flatters it.
func BenchmarkTargetKeyAmongAMillion(b *testing.B) {
	thousand, million := filled(b, 1000), filled(b, 1_000_000)
	var few, many []time.Duration
	for b.Loop() {
		few, many = append(few, thousand()), append(many, million())
	}
	median := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
	}
	b.ReportMetric(median(few)*1e3, "ms/thousand")
	b.ReportMetric(median(many)*1e3, "ms/million")
	target.AtMost(b, median(many)/median(few), "million/thousand", 2)
}
