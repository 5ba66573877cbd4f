package e2e_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func teamMemory(c *client.Client, t *testing.T, title, content string) schema.Memory {
	return testrig.Must(c.CreateMemory(t.Context(), schema.NewMemory{Type: "convention", Category: "general", Title: title, Content: content}))
}

func TestDownVotesLowerAMemoryAndCountOncePerPerson(t *testing.T) {
	s, ctx := servertest.Start(t), t.Context()
	teamMemory(s.Client, t, "Webhook retries are logged", "Webhook retries are written to the delivery log.")
	teamMemory(s.Client, t, "Webhook retries are signed", "Webhook retries are signed with the current secret.")
	voter, other := teamMember(s, "voter", auth.Reader), teamMember(s, "other", auth.Reader)
	ask := func(c *client.Client) schema.CueReply {
		return testrig.Must(c.Cues(ctx, schema.CueRequest{Query: "how do webhook retries work"}))
	}
	before := ask(voter)
	if len(before.Cues) != 2 {
		t.Fatalf("got %d cues, want both", len(before.Cues))
	}
	top := before.Cues[0]
	score := func() float64 {
		cues := ask(s.Client).Cues
		return cues[slices.IndexFunc(cues, func(c schema.Cue) bool { return c.ID == top.ID })].Score
	}
	dislike := func(c *client.Client) schema.Vote {
		return testrig.Must(c.Vote(ctx, schema.NewVote{RetrievalID: ask(c).RetrievalID, MemoryID: top.ID, VoteType: schema.VoteDislike}))
	}

	dislike(voter)
	once := score()
	for range 5 {
		dislike(voter)
	}
	if repeated := score(); once >= top.Score || repeated != once {
		t.Errorf("the score went from %v to %v after one vote, and to %v after six by the same person", top.Score, once, repeated)
	}
	second := dislike(other)
	if twice, order := score(), ask(s.Client).Cues; twice >= once || order[0].ID == top.ID {
		t.Errorf("after a second person's vote it scores %v against the other memory's %v", twice, before.Cues[1].Score)
	}
	if briefing := testrig.Must(voter.Briefing(ctx, schema.BriefingRequest{})); briefing.Memories[1].ID != top.ID {
		t.Errorf("the down-voted memory leads the briefing:\n%s", briefing.Text)
	}

	if err := other.RetractVote(ctx, second.VoteID); err != nil || score() != once {
		t.Errorf("retracting gave %v, and left the score at %v, not %v", err, score(), once)
	}
	testrig.Must(voter.Vote(ctx, schema.NewVote{MemoryID: top.Path, VoteType: schema.VoteLike}))
	if why := testrig.Must(voter.Why(ctx, top.ID)); why.Likes != 1 || why.Dislikes != 0 || score() <= top.Score {
		t.Errorf("a change of mind left %d likes and %d dislikes", why.Likes, why.Dislikes)
	}

	unserved := teamMemory(s.Client, t, "Icons", "Icons are drawn on a 24 pixel grid.")
	teamRefused(t, teamError(voter.Vote(ctx, schema.NewVote{RetrievalID: before.RetrievalID, MemoryID: unserved.ID, VoteType: "like"})), 422, "never served", "retrieval_id")
	teamRefused(t, teamError(voter.Vote(ctx, schema.NewVote{MemoryID: unserved.ID, VoteType: "like"})), 422, "never served")
	teamRefused(t, teamError(voter.Vote(ctx, schema.NewVote{RetrievalID: "made-up", MemoryID: top.ID, VoteType: "like"})), 422, "made-up")
	teamRefused(t, teamError(voter.Vote(ctx, schema.NewVote{MemoryID: top.ID, VoteType: "dislik"})), 422, `"dislike"`)
	teamRefused(t, teamError(voter.Vote(ctx, schema.NewVote{MemoryID: top.ID, VoteType: "like", RequestReview: true})), 422, "request_review")
}

func TestReportsAreListedEditedDismissedAndDeleted(t *testing.T) {
	s, ctx := servertest.Start(t), t.Context()
	npm, tabs := teamMemory(s.Client, t, "Use npm", "Install packages with npm."), teamMemory(s.Client, t, "Tabs", "Indent makefiles with tabs.")
	first, second := teamMember(s, "first", auth.Reader), teamMember(s, "second", auth.Reader)
	reviewer := s.ClientFor(s.Token(auth.Grant{Name: "triager", Kind: auth.Person, Role: auth.Reader, Permissions: []auth.Permission{auth.ReviewFeedback}}), testrig.Project)
	report := func(c *client.Client, m schema.Memory, vote schema.NewVote) schema.Vote {
		vote.RetrievalID = testrig.Must(c.Cues(ctx, schema.CueRequest{Query: m.Content, SessionID: "about-" + m.ID})).RetrievalID
		vote.MemoryID, vote.VoteType = m.ID, schema.VoteDislike
		return testrig.Must(c.Vote(ctx, vote))
	}
	counts := func(unhelpful, requested, total int) {
		t.Helper()
		want := schema.ReportCounts{UnhelpfulCount: unhelpful, ReviewRequestedCount: requested, TotalFeedbackCount: total}
		summary, page := testrig.Must(reviewer.ReportsSummary(ctx)), testrig.Must(reviewer.Reports(ctx, ""))
		if summary.ReportCounts != want || summary.OwnReportsOnly || len(page.Entries) != total || testrig.Must(reviewer.PendingSummary(ctx)).ReportCounts != want {
			t.Errorf("the summary is %+v with %d entries, want %+v", summary, len(page.Entries), want)
		}
	}
	bad := report(first, npm, schema.NewVote{IsGenerallyBad: true, Reason: "We use pnpm."})
	report(second, npm, schema.NewVote{IsGenerallyBad: true, RequestReview: true})
	plain := report(first, tabs, schema.NewVote{})
	counts(2, 1, 2)

	mine := testrig.Must(first.MyReports(ctx, ""))
	if len(mine.Entries) != 1 || !mine.OwnReportsOnly || testrig.Must(first.MyReportsSummary(ctx)).TotalFeedbackCount != 1 {
		t.Fatalf("the caller's own reports are %+v", mine)
	}
	if v := mine.Entries[0]; v.VoteID != bad.VoteID || v.UserID != "first" || v.UserDisplayName != "first" || v.Query != npm.Content || v.FilePath != npm.Path ||
		v.EventID != v.RetrievalID || v.ConversationID != "about-"+npm.ID || !strings.Contains(v.FileText, "title: Use npm") {
		t.Errorf("the report is %+v", v)
	}
	teamRefused(t, teamError(second.EditReport(ctx, bad.VoteID, schema.ReportPatch{Reason: new("mine now")})), 404)
	teamRefused(t, s.Client.RetractVote(ctx, bad.VoteID), 404)
	teamRefused(t, teamError(reviewer.IgnoreReport(ctx, plain.VoteID)), 404)
	testrig.Must(first.EditReport(ctx, plain.VoteID, schema.ReportPatch{RequestReview: new(true)}))
	counts(2, 2, 3)
	if pending := testrig.Must(reviewer.PendingReviews(ctx)); pending.FileCount != 2 || pending.Files[0].FilePath != npm.Path || len(pending.Files[0].Entries) != 2 {
		t.Errorf("the pending reviews are %+v", pending)
	}

	testrig.Must(reviewer.IgnoreReport(ctx, plain.VoteID))
	counts(2, 1, 2)
	if after := testrig.Must(s.Client.Memory(ctx, tabs.ID)); after.Revision != tabs.Revision || after.Status != schema.StatusActive {
		t.Errorf("dismissing a report changed the memory to %+v", after)
	}
	s.Settle()
	mustCall[schema.FileRemoval](s, http.MethodDelete, "/memory/"+testrig.Project+"/"+npm.Path, nil)
	counts(0, 0, 0)
	if left := s.Count(`SELECT count(*) FROM votes WHERE memory_id = $1`, npm.ID); left != 0 {
		t.Errorf("%d votes outlived their file", left)
	}
}

func TestAReviewerWalksTheQueueAndTracesAWrongLesson(t *testing.T) {
	s, ctx := servertest.Start(t), t.Context()
	writerToken := s.Person("writer", auth.Writer)
	writerClient, writer, reviewer := s.ClientFor(writerToken, testrig.Project), shellOn(s, writerToken), shellOn(s, s.Person("reviewer", auth.Reviewer))
	s.Publish(servertest.Turn("taught", events.ResponsePersisted{SessionID: "teaching", Prompt: "From now on, always deploy from the release branch."}))
	deploy := testrig.Must(s.Client.Memories(ctx, schema.MemoryFilter{})).Memories[0]
	icons := teamMemory(s.Client, t, "Icons", "Icons are drawn on a 24 pixel grid.")
	for _, content := range []string{"The API request timeout is 30 seconds.", "The API request timeout is 90 seconds."} {
		testrig.Must(testrig.Must(s.Client.Agent("builder")).Remember(ctx, schema.RememberRequest{Content: content}))
	}
	for _, session := range []string{"monday", "tuesday"} {
		testrig.Must(writerClient.Cues(ctx, schema.CueRequest{Query: "which branch do we deploy from", SessionID: session}))
	}
	testrig.Must(writerClient.Cues(ctx, schema.CueRequest{Query: "what grid are icons drawn on"}))
	testrig.Must(writerClient.Vote(ctx, schema.NewVote{MemoryID: icons.ID, VoteType: "dislike", RequestReview: true, Reason: "Is it not 20?"}))

	mustContain(t, writer.run("wrong", deploy.ID[:8], "We deploy from main."), "Withheld")
	if cues := testrig.Must(s.Client.Cues(ctx, schema.CueRequest{Query: "which branch do we deploy from"})).Cues; len(cues) != 0 {
		t.Errorf("a withheld memory is served: %v", cues)
	}
	mustContain(t, writer.fail("restore", deploy.ID), "reviewer")
	mustContain(t, writer.fail("review"), "memory_feedback:review")
	why := writer.run("why", deploy.ID[:8])
	t.Log(why)
	mustContain(t, why, "70%", "created", "writer withheld: reported wrong: We deploy from main.", "session teaching", "session monday", "session tuesday", "asked: which branch")

	testrig.Eventually(t, "uses are counted", func() bool { return s.Count(`SELECT coalesce(sum(times_used), 0) FROM use_counts`) == 3 })
	var order []string
	for _, item := range testrig.Must(s.Client.ReviewQueue(ctx, 0)).Items {
		order = append(order, item.Reasons...)
	}
	if !slices.Equal(order, []string{"withheld", "reported", "conflicting", "conflicting"}) {
		t.Fatalf("the queue is %v", order)
	}
	shown, asked, err := reviewer.try("what?\nd\nkeep\no\n", "review")
	t.Log(shown, asked)
	mustContain(t, shown, "Is it not 20?", "Disagrees with", "Deleted "+deploy.ID[:8], "Verified "+icons.ID[:8])
	if mustContain(t, asked, "0 left"); err != nil {
		t.Error(err)
	}
	if active := testrig.Must(s.Client.Memories(ctx, schema.MemoryFilter{Status: schema.StatusActive})).Memories; len(active) != 2 || !active[0].HumanVerified {
		t.Errorf("the review left %+v", active)
	}
	mustContain(t, writer.run("why", deploy.ID), "reviewer deleted")
	mustContain(t, writer.run("why", icons.ID), "95%  reviewer verified")
}
