// Package tierstest is the conformance suite for implementations of [tiers.Backend].
package tierstest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/pkg/tiers"
)

// Run checks a backend against everything that [tiers.Backend] promises. For each check, open returns an
// empty backend that reads the time from now, which the suite moves forward instead of sleeping.
func Run(t *testing.T, open func(t *testing.T, now func() time.Time) tiers.Backend) {
	for _, check := range []struct {
		name string
		run  func(*rig)
	}{
		{"RecordsComeBackExactly", recordsComeBackExactly},
		{"StoreReplacesByTierAndID", storeReplacesByTierAndID},
		{"TiersHaveTheirOwners", tiersHaveTheirOwners},
		{"FiltersCombine", filtersCombine},
		{"RetrieveOrdersAndLimits", retrieveOrdersAndLimits},
		{"ForgetDeletesOnlyMatches", forgetDeletesOnlyMatches},
		{"VectorsFollowText", vectorsFollowText},
		{"ConcurrentBatchesAreAtomic", concurrentBatchesAreAtomic},
		{"UnknownStoresAreRefused", unknownStoresAreRefused},
		{"ExpiredRecordsAreGone", expiredRecordsAreGone},
		{"IdleStoresLoseTheirWorkingTier", idleStoresLoseTheirWorkingTier},
		{"CollectFreesOnlyWhatIsGone", collectFreesOnlyWhatIsGone},
		{"SnapshotsRestoreOwnRecords", snapshotsRestoreOwnRecords},
		{"SnapshotsOutlastTheStore", snapshotsOutlastTheStore},
		{"OtherAgentsRecordsSurvive", otherAgentsRecordsSurvive},
	} {
		t.Run(check.name, func(t *testing.T) {
			r := &rig{T: t}
			r.backend = open(t, r.now)
			check.run(r)
		})
	}
}

type rig struct {
	*testing.T
	backend tiers.Backend
	elapsed atomic.Int64
	opened  int
}

func (r *rig) now() time.Time {
	return time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(r.elapsed.Load()))
}

func (r *rig) advance(d time.Duration) { r.elapsed.Add(int64(d)) }

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// open opens a store whose scope names an agent, after any changes to the usual space.
func (r *rig) open(agent string, changes ...func(*tiers.Space)) tiers.Ref {
	r.Helper()
	r.opened++
	space := tiers.Space{
		Ref:       tiers.Ref{Project: "shop", User: "runtime", ID: fmt.Sprint("store-", r.opened)},
		Namespace: "default", Scope: map[string]string{"agent": agent}, Metadata: json.RawMessage(`{}`),
	}
	for _, change := range changes {
		change(&space)
	}
	r.must(r.backend.Init(r.Context(), space))
	return space.Ref
}

// record makes a record from "tier/id" or "tier/id=content", the form that want compares.
func record(spec string, tags ...string) tiers.Record {
	tier, rest, _ := strings.Cut(spec, "/")
	id, content, _ := strings.Cut(rest, "=")
	return tiers.Record{ID: id, Text: content, Entry: tiers.Entry{
		Key: fmt.Appendf(nil, "%q", id), Content: fmt.Appendf(nil, "%q", content), Tier: tiers.Tier(tier), Tags: tags, Score: 1,
	}}
}

func scored(score float64, r tiers.Record) tiers.Record {
	r.Score = score
	return r
}

func lasting(seconds int64, r tiers.Record) tiers.Record {
	r.TTL = seconds
	return r
}

func (r *rig) store(ref tiers.Ref, records ...tiers.Record) {
	r.Helper()
	r.must(r.backend.Store(r.Context(), ref, records))
}

func (r *rig) retrieve(ref tiers.Ref, filter tiers.Filter, limit int) []tiers.Record {
	r.Helper()
	records, err := r.backend.Retrieve(r.Context(), ref, filter, limit)
	r.must(err)
	return records
}

func (r *rig) scan(ref tiers.Ref, filter tiers.Filter) (digests []tiers.Digest) {
	r.Helper()
	r.must(r.backend.Scan(r.Context(), ref, filter, func(d tiers.Digest) { digests = append(digests, d) }))
	return digests
}

func describe(records []tiers.Record) (specs []string) {
	for _, r := range records {
		specs = append(specs, spec(r.Tier, r.ID, strings.Trim(string(r.Content), `"`)))
	}
	return specs
}

func spec(tier tiers.Tier, id, content string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s/%s=%s", tier, id, content), "=")
}

// want checks that Retrieve and Scan both find exactly these records, in any order.
func (r *rig) want(ref tiers.Ref, filter tiers.Filter, specs ...string) {
	r.Helper()
	var scanned []string
	for _, digest := range r.scan(ref, filter) {
		scanned = append(scanned, spec(digest.Tier, digest.ID, digest.Text))
	}
	slices.Sort(specs)
	for method, got := range map[string][]string{"Retrieve": describe(r.retrieve(ref, filter, 1000)), "Scan": scanned} {
		if slices.Sort(got); !slices.Equal(got, specs) {
			r.Errorf("%s(%+v) = %v, want %v", method, filter, got, specs)
		}
	}
}

func (r *rig) wantAll(ref tiers.Ref, specs ...string) {
	r.Helper()
	r.want(ref, tiers.Filter{}, specs...)
}

// counts returns a check on the results of a call that counts records.
func (r *rig) counts(want int) func(int, error) {
	return func(got int, err error) {
		r.Helper()
		r.must(err)
		if got != want {
			r.Errorf("counted %d records, want %d", got, want)
		}
	}
}

func (r *rig) wantUnknown(ref tiers.Ref) {
	r.Helper()
	ctx, b := r.Context(), r.backend
	second := func(_ any, err error) error { return err }
	for method, err := range map[string]error{
		"Store":    b.Store(ctx, ref, []tiers.Record{record("semantic/stray")}),
		"Retrieve": second(b.Retrieve(ctx, ref, tiers.Filter{}, 1)),
		"Scan":     b.Scan(ctx, ref, tiers.Filter{}, func(tiers.Digest) {}),
		"Index":    b.Index(ctx, ref, nil),
		"Forget":   second(b.Forget(ctx, ref, tiers.Filter{})),
		"Save":     second(b.Save(ctx, ref, "name")),
		"Restore":  second(b.Restore(ctx, ref, "name")),
		"Clear":    second(b.Clear(ctx, ref)),
		"Teardown": b.Teardown(ctx, ref),
	} {
		if !errors.Is(err, tiers.ErrUnknownStore) {
			r.Errorf("%s(%+v) = %v, want ErrUnknownStore", method, ref, err)
		}
	}
}
