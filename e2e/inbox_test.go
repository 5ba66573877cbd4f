package e2e_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// agentSaves stores an unverified lesson, for every type of agent.
func agentSaves(s *servertest.Server, content string) schema.Memory {
	builder := testrig.Must(s.Client.Agent("builder"))
	return testrig.Must(builder.Remember(s.T.Context(), schema.RememberRequest{Content: content, AllTypes: true}))
}

func wantInbox(t *testing.T, s *servertest.Server, query api.ReviewQuery, want ...schema.Memory) {
	t.Helper()
	queue := testrig.Must(api.GetReviewQueue.Call(t.Context(), s.HTTP, query))
	if !slices.EqualFunc(queue.Items, want, func(item schema.ReviewItem, m schema.Memory) bool { return item.Memory.ID == m.ID }) {
		t.Errorf("with %+v the inbox is %+v", query, queue)
	}
}

func TestTheInboxListsNewMemoriesMostUsefulFirstAndIsFiltered(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	old := agentSaves(s, "Icons are drawn on a 24 pixel grid.")
	s.Clock.Advance(10 * 24 * time.Hour)
	unsure, served := agentSaves(s, "The linter skips generated files."), agentSaves(s, "Invoices are numbered without gaps.")
	testrig.Must(s.DB.Exec(ctx, `UPDATE memories SET tentative = true WHERE id = $1`, unsure.ID))
	teamMemory(s.Client, t, "Tabs", "Indent makefiles with tabs.")
	wrong := teamMemory(s.Client, t, "Fridays", "Deploy on Fridays only.")
	testrig.Must(s.Client.ReportWrong(ctx, wrong.ID, ""))
	testrig.Must(s.Client.Cues(ctx, schema.CueRequest{Query: "are invoices numbered without gaps"}))
	testrig.Eventually(t, "the use is counted", func() bool { return testrig.Must(s.Client.Memory(ctx, served.ID)).TimesUsed == 1 })

	wantInbox(t, s, api.ReviewQuery{}, wrong, served, old, unsure)
	wantInbox(t, s, api.ReviewQuery{Offset: 1, Limit: 2}, served, old)
	wantInbox(t, s, api.ReviewQuery{Unverified: true}, served, old, unsure)
	wantInbox(t, s, api.ReviewQuery{Tentative: true}, unsure)
	wantInbox(t, s, api.ReviewQuery{Source: schema.SourceManual}, wrong)
	wantInbox(t, s, api.ReviewQuery{OlderThan: "1w"}, old)
	wantInbox(t, s, api.ReviewQuery{NewerThan: "7d", Reason: schema.ReviewNew}, served, unsure)
	if queue := testrig.Must(api.GetReviewQueue.Call(ctx, s.HTTP, api.ReviewQuery{Reason: "withheld"})); queue.Total != 1 || queue.ByReason["new"] != 3 {
		t.Errorf("the counts are %d and %v", queue.Total, queue.ByReason)
	}

	reviewer := shellOn(s, s.Person("reviewer", auth.Reviewer))
	listed := reviewer.run("review", "--list", "--source", "agent", "--newer-than", "2d")
	mustContain(t, listed, "Invoices", "new, tentative")
	mustNotContain(t, listed, "Icons", "Fridays")
	mustContain(t, reviewer.fail("review", "--older-than", "a month"), "older_than", "90d")
	mustContain(t, reviewer.fail("review", "--reason", "stail"), `"stale"`)
}

func TestAReviewerKeepsEditsRejectsAndUndoesInTheTerminal(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	s.Publish(servertest.Turn("taught", events.ResponsePersisted{SessionID: "teaching", Prompt: "From now on, always deploy from the release branch."}))

	for _, content := range []string{"Icons are drawn on a 24 pixel grid.", "The linter skips generated files.", "Invoices are numbered without gaps."} {
		agentSaves(s, content)
	}
	reviewer := shellOn(s, s.Person("reviewer", auth.Reviewer))
	reviewer.env = append(reviewer.env, `EDITOR=perl -pi -e s/24/32/`)
	review := func(answers ...string) string {
		shown, asked, err := reviewer.try(strings.Join(answers, "\n")+"\n", "review")
		if err != nil {
			t.Fatalf("%v: %s", err, asked)
		}
		return shown + asked
	}

	mustContain(t, review("s", "s", "s", "s"), "session teaching", "> From now on, always deploy", "4 left")
	mustContain(t, review("m", "1-9", "m", "all", "r", "u", "q"), `"1-9" is not`, "Undid", "4 left")
	mustContain(t, review("m", "1, 3-4", "k", "r"), "0 left")
	if active := testrig.Must(s.Client.Memories(ctx, schema.MemoryFilter{Status: "active", Count: true})); *active.Total != 3 {
		t.Errorf("the review left %+v", active.Memories)
	}

	edited := agentSaves(s, "Thumbnails are 24 points wide.")
	mustContain(t, review("e", "u", "q"), "1 left")
	if m := testrig.Must(s.Client.Memory(ctx, edited.ID)); m.Content != edited.Content || m.HumanVerified {
		t.Errorf("an undone edit left %+v", m)
	}
	review("e")
	if m := testrig.Must(s.Client.Memory(ctx, edited.ID)); !strings.Contains(m.Content, "32") || m.Confidence != schema.ConfidenceVerified {
		t.Errorf("the edit left %+v", m)
	}
}

func TestOnlyTheVerifiedSideOfAConflictIsServed(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	reviewer := shellOn(s, s.Person("reviewer", auth.Reviewer))
	small, large := agentSaves(s, "The attachment size limit is 10 MB."), agentSaves(s, "The attachment size limit is 25 MB.")
	_, said, _ := reviewer.try("", "verify", small.ID[:8])
	mustContain(t, said, "supersedes "+large.ID[:8])
	if cues := testrig.Must(s.Client.Cues(ctx, schema.CueRequest{Query: large.Content})).Cues; len(cues) != 1 || cues[0].ID != small.ID {
		t.Errorf("the cues are %+v", cues)
	}

	reviewer.run("restore", large.ID)
	wantInbox(t, s, api.ReviewQuery{Reason: schema.ReviewConflicting}, small, large)
	reviewer.run("verify", large.ID[:8], small.ID[:8])
	wantInbox(t, s, api.ReviewQuery{})
	if total := testrig.Must(s.Client.Stats(ctx, "")).Total; total != 2 {
		t.Errorf("verifying both sides left %d active", total)
	}
}

func TestForgetPreviewsWhatItsFiltersMatch(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	reviewer, writer := shellOn(s, s.Person("reviewer", auth.Reviewer)), shellOn(s, s.Person("writer", auth.Writer))
	old := agentSaves(s, "Icons are drawn on a 24 pixel grid.")
	writer.run("remember", "Indent makefiles with tabs.")
	mustContain(t, reviewer.run("remember", "Indent makefiles with tabs."), "Merged")
	s.Clock.Advance(40 * 24 * time.Hour)
	agentSaves(s, "The linter skips generated files.")
	active := func() int { return testrig.Must(s.Client.Stats(ctx, "")).Total }

	mustContain(t, reviewer.fail("forget"), "ids or filters")
	mustContain(t, reviewer.fail("forget", old.ID, "--unverified"), "ids or filters")
	preview, said, err := reviewer.try("y\n", "forget", "--unverified", "--older-than", "30d")
	mustContain(t, preview+said, "Icons", "Nothing was deleted")
	if mustNotContain(t, preview, "makefiles", "linter"); err != nil || active() != 3 {
		t.Fatalf("the preview gave %v, and left %d memories", err, active())
	}

	mustContain(t, writer.fail("forget", "--older-than", "30d", "--yes"), "Deleted 1 of 2", "reviewer role")
	var outcome struct{ Deleted []string }
	if err := json.Unmarshal([]byte(reviewer.run("forget", "--older-than", "30d", "--yes", "--json")), &outcome); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(outcome.Deleted, []string{old.ID}) || active() != 1 {
		t.Errorf("it deleted %v, and left %d memories", outcome.Deleted, active())
	}
}

func TestAReportThatIsMadeAgainOrWronglyClosedReachesAReviewer(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	m, token := agentSaves(s, "Icons are drawn on a 24 pixel grid."), s.Person("voter", auth.Reader)
	voter := s.ClientFor(token, testrig.Project)
	testrig.Must(voter.Cues(ctx, schema.CueRequest{Query: m.Content}))
	report := schema.NewVote{MemoryID: m.ID, VoteType: schema.VoteDislike, Reason: "It is 20.", RequestReview: true}
	wantOpen := func(want int) {
		t.Helper()
		if open := testrig.Must(s.Client.ReportsSummary(ctx)).TotalFeedbackCount; open != want {
			t.Fatalf("%d reports are open, want %d", open, want)
		}
	}

	vote := testrig.Must(voter.Vote(ctx, report))
	testrig.Must(s.Client.IgnoreReport(ctx, vote.VoteID))
	wantOpen(0)
	testrig.Must(voter.Vote(ctx, report))
	wantOpen(1)
	testrig.Must(s.Client.VerifyMemory(ctx, m.ID))
	wantOpen(0)
	testrig.Must(api.UndoChange.Call(ctx, s.HTTP, nil, m.ID))
	wantOpen(1)

	query := api.VotesQuery{MemoryIDs: "unknown," + m.ID}
	own := testrig.Must(api.ListOwnVotes.Call(ctx, s.HTTPFor(token, testrig.Project), query)).Votes
	if others := testrig.Must(api.ListOwnVotes.Call(ctx, s.HTTP, query)).Votes; len(own) != 1 || own[0].Reason != report.Reason || len(others) != 0 {
		t.Errorf("the voter lists %+v, and an administrator %+v", own, others)
	}
}
