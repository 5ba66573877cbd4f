package tierstest

import (
	"errors"
	"time"

	"github.com/cairn/cairn/pkg/tiers"
)

func unknownStoresAreRefused(r *rig) {
	ref := r.open("builder")
	r.store(ref, record("working/a"))
	r.wantUnknown(tiers.Ref{Project: ref.Project, User: ref.User, ID: "never-opened"})
	r.wantUnknown(tiers.Ref{Project: "other", User: ref.User, ID: ref.ID})
	r.wantUnknown(tiers.Ref{Project: ref.Project, User: "other", ID: ref.ID})
	r.wantAll(ref, "working/a")
	r.must(r.backend.Teardown(r.Context(), ref))
	r.wantUnknown(ref)
}

func expiredRecordsAreGone(r *rig) {
	ref := r.open("builder")
	r.store(ref, lasting(10, record("working/short")), lasting(10, record("episodic/renewed")),
		lasting(10, record("semantic/reborn")), record("episodic/lasting"))
	r.counts(4)(r.backend.Save(r.Context(), ref, "before"))
	r.advance(9 * time.Second)
	r.wantAll(ref, "working/short", "episodic/renewed", "semantic/reborn", "episodic/lasting")
	r.store(ref, lasting(10, record("episodic/renewed")))
	r.advance(time.Second)
	r.wantAll(ref, "episodic/renewed", "episodic/lasting")
	r.want(ref, tiers.Filter{IDs: []string{"short"}})
	r.counts(0)(r.backend.Forget(r.Context(), ref, tiers.Filter{IDs: []string{"short"}}))
	r.counts(2)(r.backend.Save(r.Context(), ref, "after"))

	r.store(ref, record("semantic/reborn"))
	if got := r.retrieve(ref, tiers.Filter{IDs: []string{"reborn"}}, 1); len(got) != 1 || !got[0].CreatedAt.Equal(r.now()) {
		r.Errorf("got %+v, want a record created now", got)
	}
	r.counts(1)(r.backend.Restore(r.Context(), ref, "before"))
	r.wantAll(ref, "episodic/lasting")
}

func idleStoresLoseTheirWorkingTier(r *rig) {
	idle, busy := r.open("builder"), r.open("reviewer")
	r.store(idle, record("working/w"), record("episodic/e"))
	r.store(busy, record("working/w"))
	for range 2 {
		r.advance(tiers.WorkingIdle / 2)
		r.wantAll(busy, "working/w")
	}
	r.wantAll(idle, "episodic/e")
	r.advance(tiers.StoreIdle)
	r.wantUnknown(idle)
	r.wantAll(r.open("builder"), "episodic/e")
}

func collectFreesOnlyWhatIsGone(r *rig) {
	idle := r.open("builder")
	r.store(idle, record("working/idle"), lasting(5, record("semantic/expired")), record("episodic/kept"))
	r.counts(0)(r.backend.Collect(r.Context()))
	r.advance(tiers.WorkingIdle)
	fresh := r.open("builder")
	r.store(fresh, lasting(5, record("working/fresh")))
	r.counts(2)(r.backend.Collect(r.Context()))
	r.counts(0)(r.backend.Collect(r.Context()))
	r.wantAll(fresh, "working/fresh", "episodic/kept")
	r.wantAll(idle, "episodic/kept")
}

func snapshotsRestoreOwnRecords(r *rig) {
	ref := r.open("builder")
	r.counts(0)(r.backend.Save(r.Context(), ref, "empty"))
	r.store(ref, record("working/replaced"))
	r.counts(1)(r.backend.Save(r.Context(), ref, "plan"))
	r.counts(1)(r.backend.Clear(r.Context(), ref))
	r.store(ref, record("working/w=1"), record("episodic/e=1"), record("semantic/s=1"))
	r.counts(3)(r.backend.Save(r.Context(), ref, "plan"))
	for range 2 {
		r.store(ref, record("working/w=2"), record("episodic/later"), record("semantic/s=2"), record("semantic/later"))
		r.counts(3)(r.backend.Restore(r.Context(), ref, "plan"))
		r.wantAll(ref, "working/w=1", "episodic/e=1", "semantic/s=1")
	}
	r.wantNoSnapshot(ref, "missing")
	r.wantAll(ref, "working/w=1", "episodic/e=1", "semantic/s=1")
	r.counts(0)(r.backend.Restore(r.Context(), ref, "empty"))
	r.wantAll(ref)
}

func snapshotsOutlastTheStore(r *rig) {
	first := r.open("builder")
	r.store(first, record("working/w"))
	r.counts(1)(r.backend.Save(r.Context(), first, "plan"))
	r.must(r.backend.Teardown(r.Context(), first))
	second := r.open("builder")
	r.counts(1)(r.backend.Restore(r.Context(), second, "plan"))
	r.wantAll(second, "working/w")
	r.wantNoSnapshot(r.open("reviewer"), "plan")
	r.wantNoSnapshot(r.open("builder", func(s *tiers.Space) { s.User = "other" }), "plan")
}

func otherAgentsRecordsSurvive(r *rig) {
	builder, reviewer := r.open("builder"), r.open("reviewer")
	r.store(builder, record("semantic/contested=builder"), record("semantic/mine"))
	r.counts(2)(r.backend.Save(r.Context(), builder, "plan"))
	r.store(reviewer, record("semantic/contested=reviewer"), record("semantic/theirs"))
	r.counts(1)(r.backend.Restore(r.Context(), builder, "plan"))
	r.wantAll(reviewer, "semantic/contested=reviewer", "semantic/theirs", "semantic/mine")
	r.counts(1)(r.backend.Clear(r.Context(), builder))
	r.wantAll(reviewer, "semantic/contested=reviewer", "semantic/theirs")
}

func (r *rig) wantNoSnapshot(ref tiers.Ref, name string) {
	r.Helper()
	if _, err := r.backend.Restore(r.Context(), ref, name); !errors.Is(err, tiers.ErrUnknownSnapshot) {
		r.Errorf("Restore(%q) = %v, want ErrUnknownSnapshot", name, err)
	}
}
