package committer_test

import (
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer"
)

const (
	oldLimit = "The upload timeout is 30 seconds."
	newLimit = "The upload timeout is now 60 seconds, no longer 30 seconds."
)

type mergeRig struct {
	*testrig.Rig
	reviewer auth.Caller
}

func newMergeRig(t *testing.T) mergeRig {
	t.Parallel()
	rig := testrig.New(t)
	rig.Start(testrig.Must(committer.New(committer.Config{Env: rig.Env})))
	return mergeRig{rig, testrig.Caller("reviewer", auth.Reviewer)}
}

func stated(session, content string) lesson.Candidate {
	return lesson.Candidate{
		Memory:   schema.Memory{Type: schema.TypeConvention, Title: content, Content: content, Confidence: 0.7, Source: schema.SourceAgent, Basis: schema.BasisStated},
		Evidence: schema.Evidence{SessionID: session, EventID: session + content},
	}
}

func (r mergeRig) learn(candidate lesson.Candidate, served ...string) lesson.Result {
	return testrig.Must(ops.Learn.Call(r.T.Context(), r.Bus.Conn, r.reviewer, lesson.Classified{Candidates: []lesson.Candidate{candidate}, Served: served}))[0]
}

func (r mergeRig) now(m schema.Memory) schema.Memory {
	return testrig.Must(memories.Find(r.T.Context(), r.DB, testrig.Project, "", m.ID)).View(r.Now())
}

func TestALessonIsReinforcedOnceForEachIndependentSession(t *testing.T) {
	r := newMergeRig(t)
	first := r.learn(stated("a", "Money is kept in integer cents.")).Memory
	r.learn(stated("a", "Money is kept in integer cents."))
	r.learn(stated("b", "Money is always kept in integer cents."))
	r.learn(stated("c", "Money is kept in integer cents."), first.ID)
	for range 2 {
		r.Deliver(bus.Candidates, r.Origin("late"), lesson.Classified{Candidates: []lesson.Candidate{stated("d", "Money is kept in  integer cents.")}})
	}
	r.Drain()
	if m := r.now(first); m.Confidence != 0.79 || len(m.Evidence) != 3 || r.Count(`SELECT count(*) FROM memories`) != 1 {
		t.Fatalf("want one memory seen three times, at 0.79; got %+v", m)
	}
	r.Clock.Advance(120 * 24 * time.Hour)
	if decayed := r.now(first).Confidence; math.Abs(decayed-0.395) > 0.001 {
		t.Errorf("after 120 days, confidence is %v", decayed)
	}
	if stats := testrig.Must(memories.Stats(t.Context(), r.DB, testrig.Project, "", "", r.Now())); math.Abs(stats.MeanQuality-0.395) > 0.001 {
		t.Errorf("SQL's quality is %v", stats.MeanQuality)
	}
}

func TestACorrectionSupersedesInEitherOrderOfArrival(t *testing.T) {
	for _, lateArrival := range []bool{false, true} {
		t.Run(fmt.Sprint(lateArrival), func(t *testing.T) {
			r := newMergeRig(t)
			older, newer := stated("a", oldLimit), stated("b", newLimit)
			older.Time, newer.Corrects = r.Now().Add(-time.Hour), true
			var was, is schema.Memory
			if lateArrival {
				is, was = r.learn(newer).Memory, r.learn(older).Memory
			} else {
				was, is = r.learn(older).Memory, r.learn(newer).Memory
			}
			if was, is := r.now(was), r.now(is); was.Status != schema.StatusSuperseded || was.SupersededBy != is.ID || is.Status != schema.StatusActive {
				t.Fatalf("older is %s by %q, newer is %s", was.Status, was.SupersededBy, is.Status)
			}
			if older.Evidence.SessionID = "c"; r.learn(older).Action != lesson.Skipped {
				t.Error("replaying the older lesson brought it back")
			}
		})
	}
}

func TestDoubtGoesToReview(t *testing.T) {
	for name, arrange := range map[string]func(mergeRig, schema.Memory) lesson.Candidate{
		"mere disagreement": func(mergeRig, schema.Memory) lesson.Candidate {
			return stated("b", "The upload timeout is 60 seconds.")
		},
		"the older is verified": func(r mergeRig, m schema.Memory) lesson.Candidate {
			testrig.Must(ops.VerifyMemory.Call(r.T.Context(), r.Bus.Conn, r.reviewer, m.ID))
			return stated("b", newLimit)
		},
		"an agent contradicts a person": func(mergeRig, schema.Memory) lesson.Candidate {
			claim := stated("b", newLimit)
			claim.Memory.Basis = schema.BasisClaimed
			return claim
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newMergeRig(t)
			older := r.learn(stated("a", oldLimit)).Memory
			newer := r.learn(arrange(r, older)).Memory
			if m := r.now(older); m.Status != schema.StatusActive || !slices.Equal(m.ConflictsWith, []string{newer.ID}) || !slices.Equal(newer.ConflictsWith, []string{m.ID}) {
				t.Fatalf("older: %+v\nnewer: %+v", m, newer)
			}
			testrig.Must(ops.DeleteMemory.Call(t.Context(), r.Bus.Conn, r.reviewer, newer.ID))
			if m := r.now(older); len(m.ConflictsWith) != 0 {
				t.Errorf("the conflict outlived its other side: %v", m.ConflictsWith)
			}
		})
	}
}

func TestADeletedMemoryStaysDeletedUntilAPersonRestatesIt(t *testing.T) {
	r := newMergeRig(t)
	m := r.learn(stated("a", oldLimit)).Memory
	if _, err := ops.DeleteMemory.Call(t.Context(), r.Bus.Conn, testrig.Caller("writer", auth.Writer), m.ID); apierr.Status(err) != http.StatusForbidden {
		t.Errorf("a writer's delete gave %v", err)
	}
	testrig.Must(ops.DeleteMemory.Call(t.Context(), r.Bus.Conn, r.reviewer, m.ID))
	if result := r.learn(stated("b", oldLimit)); result.Action != lesson.Skipped || r.now(m).Status != schema.StatusDeleted {
		t.Fatalf("got %+v", result)
	}
	restated := testrig.Must(ops.CreateMemory.Call(t.Context(), r.Bus.Conn, r.reviewer, schema.NewMemory{Type: m.Type, Title: m.Title, Content: m.Content}))
	if restated.ID != m.ID || restated.Status != schema.StatusActive || restated.Confidence != 0.9 || !restated.HumanVerified {
		t.Fatalf("got %+v", restated)
	}
	entry := schema.NewMemory{Type: m.Type, Title: m.Title, Content: m.Content, Category: "api", Tags: []string{"money"}, Triggers: schema.Triggers{Paths: []string{"billing/**"}}}
	for range 2 {
		got := testrig.Must(ops.CreateMemory.Call(t.Context(), r.Bus.Conn, r.reviewer, entry))
		if got.Revision != restated.Revision+1 || got.Category != "api" || !slices.Contains(got.Tags, "money") || !slices.Contains(got.Triggers.Paths, "billing/**") {
			t.Errorf("restating it with details gave %+v", got)
		}
	}
}

func TestARetractionRetiresOnlyWhatNobodyElseHasSeen(t *testing.T) {
	r := newMergeRig(t)
	const confirmed = "Invoices are numbered without gaps."
	alone, shared := r.learn(stated("a", oldLimit)).Memory, r.learn(stated("a", confirmed)).Memory
	r.learn(stated("b", confirmed))
	testrig.Must(ops.Learn.Call(t.Context(), r.Bus.Conn, r.reviewer, lesson.Classified{Retractions: []lesson.Retraction{
		{SessionID: "a", Content: oldLimit, Reason: "I was wrong"}, {SessionID: "a", Content: confirmed, Reason: "I was wrong"},
	}}))
	if r.now(alone).Status != schema.StatusSuperseded || r.now(shared).Status != schema.StatusActive {
		t.Fatalf("alone is %s, shared is %s", r.now(alone).Status, r.now(shared).Status)
	}
}

func TestAnyTitleGivesASafePathOfItsOwn(t *testing.T) {
	r := newMergeRig(t)
	var paths []string
	for i, title := range []string{"../../x", "🚨🚨", "🎉", strings.Repeat("long ", 100), "Same", "same"} {
		entry := schema.NewMemory{Type: schema.TypeGotcha, Title: title, Content: fmt.Sprint("Text ", i)}
		path := testrig.Must(ops.CreateMemory.Call(t.Context(), r.Bus.Conn, r.reviewer, entry)).Path
		if filepath.Dir(path) != "knowledge/gotchas/general" || len(filepath.Base(path)) > 120 || slices.Contains(paths, path) {
			t.Errorf("%.20q gave %s", title, path)
		}
		paths = append(paths, path)
	}
	_, err := ops.CreateMemory.Call(t.Context(), r.Bus.Conn, r.reviewer, schema.NewMemory{Type: schema.TypeGotcha, Title: "Big", Content: strings.Repeat("x", 64<<10)})
	if apierr.Status(err) != http.StatusRequestEntityTooLarge || !strings.Contains(err.Error(), "64 KiB") {
		t.Errorf("an oversize memory gave %v", err)
	}
}
