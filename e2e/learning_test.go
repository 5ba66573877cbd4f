package e2e_test

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

const learningDiagnosis = "The root cause is that the proxy strips the session cookie on redirects, so the login page silently loops."

func learningMemories(s *servertest.Server, project string, status schema.Status) []schema.Memory {
	return testrig.Must(s.ClientFor(s.AdminToken, project).Memories(s.T.Context(), schema.MemoryFilter{Status: status, Limit: 100})).Memories
}

func TestLearningIgnoresItsOwnCues(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Publish(
		servertest.Turn("claim", events.ResponsePersisted{SessionID: "a", Prompt: "why does login loop?", Text: learningDiagnosis}),
		servertest.Turn("rule", events.ResponsePersisted{SessionID: "b", Prompt: "Never store the session cookie in local storage, because scripts can read it."}),
	)
	testrig.Must(s.Client.CreateMemory(t.Context(), schema.NewMemory{
		Type: schema.TypeGotcha, Category: "auth", Title: "Safari drops the login cookie",
		Content: "Safari silently drops the session cookie on login, because it requires SameSite=Lax. The proxy must set it.",
	}))
	standing := func() map[string][3]any {
		all := map[string][3]any{}
		for _, status := range []schema.Status{schema.StatusActive, schema.StatusSuperseded, schema.StatusWithheld} {
			for _, m := range learningMemories(s, testrig.Project, status) {
				all[m.Content] = [3]any{m.Status, m.Confidence, len(m.Evidence)}
			}
		}
		return all
	}
	before := standing()

	for round := range 10 {
		session := fmt.Sprint("round-", round)
		reply := mustCall[schema.CueReply](s, http.MethodPost, "/cues", schema.CueRequest{Query: "the login loops and the session cookie is lost", SessionID: session})
		if len(reply.Cues) != 3 {
			t.Fatalf("served %d cues of %d memories, want 3", len(reply.Cues), len(before))
		}
		unmarked := strings.NewReplacer("<cairn-memory>", "", "</cairn-memory>", "").Replace(reply.Text)
		echoes := []events.ResponsePersisted{
			{SessionID: session + "-marked", Prompt: reply.Text, Text: reply.Text + "\nDone."},
			{SessionID: session + "-unmarked", Text: unmarked},
			{SessionID: session, Text: "The bug happens because redirects through the proxy lose the session cookie, so signing in silently goes round in circles."},
		}
		for _, cue := range reply.Cues {
			echoes = append(echoes,
				events.ResponsePersisted{SessionID: session, Text: "Root cause: " + cue.Content},
				events.ResponsePersisted{SessionID: session + "-told", Text: cue.Content, Served: []string{cue.ID}})
		}
		var batch []event.Event
		for i, echo := range echoes {
			batch = append(batch, servertest.Turn(fmt.Sprint(session, "-", i), echo))
		}
		s.Publish(batch...)
	}
	if after := standing(); !reflect.DeepEqual(before, after) {
		t.Errorf("echoes changed the memories:\nbefore %v\nafter  %v", before, after)
	}

	s.Publish(servertest.Turn("independent", events.ResponsePersisted{SessionID: "never-shown", Text: learningDiagnosis}))
	if after := standing(); len(after) != len(before) || reflect.DeepEqual(before, after) {
		t.Errorf("an independent sighting should reinforce:\nbefore %v\nafter  %v", before, after)
	}
}

func TestLearningMergesAndCorrects(t *testing.T) {
	t.Parallel()
	const reinforced, superseded, conflict, apart = "reinforced", "superseded", "in conflict", "apart"
	cases := []struct{ first, second, want string }{
		{"Always use pnpm to install dependencies.", "We always install dependencies with pnpm.", reinforced},
		{"Never commit directly to the main branch.", "Please never commit straight to main.", reinforced},
		{"We use Jest for unit tests.", "We no longer use Jest for unit tests, we use Vitest.", superseded},
		{"Always keep the request timeout at 30 seconds.", "Correction: always keep the request timeout at 60 seconds.", superseded},
		{"Always deploy from the release branch.", "Scratch that. Always deploy from the main branch.", superseded},
		{"In this project, uploads are limited to 20 MB.", "Correction: uploads are limited to 50 MB, not 20 MB.", superseded},
		{"We use npm in this repo.", "From now on we use pnpm instead of npm in this repo.", superseded},
		{"Always use the ORM for reports.", "Never use the ORM for reports.", conflict},
		{"Always keep the request timeout at 30 seconds.", "Always keep the request timeout at 60 seconds.", conflict},
		{"Always run the linter before committing.", "From now on, always run the tests before pushing.", apart},
		{"Never log customer emails.", "Correction: the upload limit is 50 MB, not 20 MB.", apart},
	}
	s := servertest.Start(t)
	var first, second []event.Event
	for i, c := range cases {
		project := fmt.Sprint("case-", i)
		first = append(first, servertest.Turn("1", events.ResponsePersisted{Project: project, SessionID: "one", Prompt: c.first, Text: "Understood."}))
		second = append(second, servertest.Turn("2", events.ResponsePersisted{Project: project, SessionID: "two", Prompt: c.second, Text: "Understood."}))
	}
	s.Publish(slices.Concat(first, second)...)

	for i, c := range cases {
		project := fmt.Sprint("case-", i)
		active, retired := learningMemories(s, project, schema.StatusActive), learningMemories(s, project, schema.StatusSuperseded)
		got := fmt.Sprintf("%d active and %d retired", len(active), len(retired))
		switch {
		case len(active) == 1 && len(active[0].Evidence) == 2 && len(retired) == 0:
			got = reinforced
		case len(active) == 1 && len(retired) == 1 && active[0].Evidence[0].EventID == "2":
			got = superseded
		case len(active) == 2 && len(active[0].ConflictsWith) == 1:
			got = conflict
		case len(active) == 2:
			got = apart
		}
		if got != c.want {
			t.Errorf("%q then %q: %s, want %s", c.first, c.second, got, c.want)
		}
	}
}

func TestLearningRetiresWhatItsAgentTakesBack(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	const takenBack = "I was wrong about the proxy stripping the session cookie. It arrives intact."
	claim := func(project, session string) event.Event {
		return servertest.Turn("claim-"+session, events.ResponsePersisted{Project: project, SessionID: session, Text: learningDiagnosis})
	}
	retraction := func(project, session string) event.Event {
		return servertest.Turn("retraction", events.ResponsePersisted{Project: project, SessionID: session, Text: takenBack})
	}
	s.Publish(claim("later", "s"), claim("confirmed", "s"), claim("confirmed", "other"), claim("stranger", "s"), claim("at-once", "s"), retraction("at-once", "s"))
	s.Publish(retraction("later", "s"), retraction("confirmed", "s"), retraction("stranger", "other"))

	for project, want := range map[string]schema.Status{
		"later": schema.StatusSuperseded, "at-once": schema.StatusSuperseded, "confirmed": schema.StatusActive, "stranger": schema.StatusActive,
	} {
		if !slices.ContainsFunc(learningMemories(s, project, want), func(m schema.Memory) bool { return m.Content == learningDiagnosis }) {
			t.Errorf("%s: the claim is not %s", project, want)
		}
	}
}

func TestLearningBriefsTheThirdSessionOnACommandAndReportsIt(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	stumble := func(session string) {
		s.Publish(servertest.Turn(session, events.ResponsePersisted{SessionID: session, Text: "All tests pass.", Steps: []events.Step{
			{Tool: "Bash", Command: "quiet just test | tail", ExitCode: new(0), Output: "error: unrecognized subcommand 'just'"},
			{Tool: "Bash", Command: "just test | tail", ExitCode: new(0), Output: "42 passed"},
		}}))
	}
	stumble("first")
	stumble("second")
	if briefing := mustCall[schema.Briefing](s, http.MethodPost, "/briefing", schema.BriefingRequest{SessionID: "third"}); !strings.Contains(briefing.Text, "Use `just test`") {
		t.Errorf("briefing = %q", briefing.Text)
	}
	for command, want := range map[string]int{"quiet just test --all": 1, "just test": 0} {
		if reply := mustCall[schema.CueReply](s, http.MethodPost, "/cues", schema.CueRequest{Command: command}); len(reply.Cues) != want {
			t.Errorf("%q called up %d cues, want %d", command, len(reply.Cues), want)
		}
	}
	stumble("third")

	report := mustCall[api.Report](s, http.MethodGet, "/report", nil)
	if report.Turns.Seen != 3 || report.Turns.Kept != 2 || len(report.Turns.Skipped) != 1 || report.Turns.Skipped[0].Reason != "progress" ||
		report.Memories.Created != 1 || report.Served.Cues != 1 || report.Served.Briefings != 1 || report.Served.Tokens == 0 ||
		len(report.Recurrences) != 1 || report.Recurrences[0].Times != 1 {
		t.Errorf("report = %+v", report)
	}
	if err := s.HTTP.Do(t.Context(), http.MethodGet, "/report?days=0", nil, nil); err == nil || !strings.Contains(err.Error(), "from 1 to") {
		t.Errorf("zero days gave %v", err)
	}
}

func TestLearningServesAnAmendmentBeforeItsRule(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	for _, talk := range []struct{ session, opening, recap string }{
		{"rule", "Shoppers see coupons stack into negative totals.",
			"Settled: apply_coupons takes one coupon an order, and the larger discount wins when two are entered."},
		{"amendment", "Marketing wants to change the coupon rule: loyalty members complain that they lose free shipping.",
			"Amended rule: a free-shipping coupon may be combined with one discount coupon; otherwise the larger discount still wins."},
	} {
		s.Publish(
			servertest.Turn(talk.session+"-1", events.ResponsePersisted{SessionID: talk.session, Prompt: talk.opening, Text: "Which should apply?"}),
			servertest.Turn(talk.session+"-2", events.ResponsePersisted{SessionID: talk.session, Prompt: "Right.", Text: talk.recap}),
		)
	}
	reply := mustCall[schema.CueReply](s, http.MethodPost, "/cues", schema.CueRequest{Query: "apply_coupons gives a negative total when they stack"})
	var sessions []string
	for _, cue := range reply.Cues {
		sessions = append(sessions, cue.Evidence[0].SessionID)
	}
	if !slices.Equal(sessions, []string{"amendment", "rule"}) {
		t.Errorf("cues came from %v", sessions)
	}
}
