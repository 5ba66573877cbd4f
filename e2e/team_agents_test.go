package e2e_test

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func teamMember(s *servertest.Server, name string, role auth.Role) *client.Client {
	return s.ClientFor(s.Person(name, role), testrig.Project)
}

func teamError[T any](_ T, err error) error { return err }

// teamRefused requires a refusal with a status, which says each of some words.
func teamRefused(t *testing.T, err error, status int, words ...string) {
	t.Helper()
	problem, refused := errors.AsType[*schema.Problem](err)
	if !refused || problem.Status != status {
		t.Errorf("got %v, want a %d that says %q", err, status, words)
		return
	}
	mustContain(t, problem.Detail, words...)
}

func teamListed(t *testing.T, what string, got schema.Recalled, want ...schema.Memory) {
	t.Helper()
	if !slices.EqualFunc(got.Memories, want, func(a, b schema.Memory) bool { return a.ID == b.ID }) {
		titles := func(memories []schema.Memory) (all []string) {
			for _, m := range memories {
				all = append(all, m.Title)
			}
			return all
		}
		t.Errorf("%s gave %q, want %q", what, titles(got.Memories), titles(want))
	}
}

func teamNear(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 1e-9 {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestAgentsShareRateAndRecallLessons(t *testing.T) {
	s, ctx := servertest.Start(t), t.Context()
	agent := func(kind string) *client.Agent { return testrig.Must(s.Client.Agent(kind)) }
	author, peer, tester := agent("builder"), agent("builder"), agent("tester")

	cents := testrig.Must(author.Remember(ctx, schema.RememberRequest{
		Content: "Always keep money in integer cents. See billing/money.go for the helpers.", Category: "schema", Tags: []string{"Ledger"}, Confidence: new(1.0),
	}))
	if cents.Title != "Always keep money in integer cents" || cents.Type != schema.TypeConvention || cents.HumanVerified || cents.Confidence != 0.9 ||
		cents.AgentType != "builder" || cents.ContributedBy != author.ID || !slices.Equal(cents.AffectedFiles, []string{"billing/money.go"}) {
		t.Errorf("remembered %+v", cents)
	}
	ports := testrig.Must(author.Remember(ctx, schema.RememberRequest{Content: "The mail sandbox silently drops attachments over 5 MB.", AllTypes: true}))
	elsewhere := testrig.Must(s.ClientFor(s.AdminToken, "other").Agent("builder"))
	global := testrig.Must(elsewhere.Remember(ctx, schema.RememberRequest{Content: "Sign release tags with the team key.", Scope: schema.ScopeGlobal, Confidence: new(0.6)}))

	teamListed(t, "recall", testrig.Must(peer.Recall(ctx, schema.RecallRequest{})), cents, ports, global)
	teamListed(t, "another type's recall", testrig.Must(tester.Recall(ctx, schema.RecallRequest{})), ports)
	teamListed(t, "recall without global", testrig.Must(peer.Recall(ctx, schema.RecallRequest{IncludeGlobal: new(false)})), cents, ports)
	teamListed(t, "recall by tag", testrig.Must(peer.Recall(ctx, schema.RecallRequest{Tags: []string{"ledger"}})), cents)
	teamListed(t, "recall by category", testrig.Must(peer.Recall(ctx, schema.RecallRequest{Category: "general", Limit: 1})), ports)
	teamListed(t, "recall by quality", testrig.Must(peer.Recall(ctx, schema.RecallRequest{MinQuality: 0.7})), cents, ports)
	teamListed(t, "search by tag", testrig.Must(peer.Search(ctx, schema.SearchRequest{Query: "ledger"})), cents)
	teamListed(t, "search by meaning", testrig.Must(peer.Search(ctx, schema.SearchRequest{Query: "large email attachments go missing in the sandbox"})), ports)

	validate := func(by *client.Agent, score float64) schema.Memory {
		return testrig.Must(by.Validate(ctx, schema.ValidateRequest{MemoryID: cents.ID, Score: score}))
	}
	validate(peer, 0.1)
	if m := validate(peer, 1); m.ValidationCount != 1 || m.LastValidated == nil {
		t.Errorf("one instance's two validations left %+v", m)
	}
	teamListed(t, "learning after one validation", testrig.Must(peer.LearnFromOthers(ctx, schema.LearnRequest{})))
	teamNear(t, "quality", validate(agent("builder"), 0.8).Quality, 0.3*0.9+0.7*0.9)
	teamListed(t, "learning", testrig.Must(peer.LearnFromOthers(ctx, schema.LearnRequest{Topic: "money"})), cents)
	teamListed(t, "learning on another topic", testrig.Must(peer.LearnFromOthers(ctx, schema.LearnRequest{Topic: "kubernetes ingress"})))
	teamListed(t, "learning from oneself", testrig.Must(author.LearnFromOthers(ctx, schema.LearnRequest{})))
	teamListed(t, "best practices after two", testrig.Must(peer.BestPractices(ctx, schema.BestPracticesRequest{})))
	validate(agent("builder"), 0.9)
	teamListed(t, "best practices", testrig.Must(peer.BestPractices(ctx, schema.BestPracticesRequest{})), cents)

	quality := 0.9
	for outcome, score := range map[schema.Outcome]float64{schema.OutcomeSuccessful: 1, schema.OutcomePartial: 0.5, schema.OutcomeFailed: 0} {
		quality = 0.9*quality + 0.1*score
		teamNear(t, "quality after a use", testrig.Must(peer.Apply(ctx, schema.ApplyRequest{MemoryID: cents.ID, Outcome: outcome})).Quality, quality)
	}
	stats := testrig.Must(s.Client.Stats(ctx, "builder"))
	if stats.Total != 1 || stats.Applications != 3 || stats.SuccessRate != 1.0/3 {
		t.Errorf("the builders' statistics are %+v", stats)
	}

	teamNear(t, "confidence after an echo", testrig.Must(peer.Remember(ctx, schema.RememberRequest{Content: ports.Content})).Confidence, 0.7)
	teamNear(t, "confidence after a sighting", testrig.Must(agent("builder").Remember(ctx, schema.RememberRequest{Content: ports.Content})).Confidence, 0.75)

	teamRefused(t, teamError(author.Validate(ctx, schema.ValidateRequest{MemoryID: cents.ID, Score: 1})), 422, "its own")
	teamRefused(t, teamError(peer.Validate(ctx, schema.ValidateRequest{MemoryID: cents.ID, Score: 1.5})), 422, "score 1.5")
	teamRefused(t, teamError(peer.Apply(ctx, schema.ApplyRequest{MemoryID: cents.ID, Outcome: "partial", Score: new(-0.1)})), 422, "score -0.1")
	teamRefused(t, teamError(peer.Apply(ctx, schema.ApplyRequest{MemoryID: cents.ID, Outcome: "success"})), 422, `"successful"`)
	teamRefused(t, teamError(tester.Apply(ctx, schema.ApplyRequest{MemoryID: cents.ID, Outcome: "failed"})), 404)
	teamRefused(t, teamError(peer.Remember(ctx, schema.RememberRequest{Content: "A rule.", Confidence: new(2.0)})), 422, "confidence 2")
	teamRefused(t, teamError(peer.Remember(ctx, schema.RememberRequest{Content: " "})), 422, "content")
	teamRefused(t, teamError(peer.Recall(ctx, schema.RecallRequest{MinQuality: 7})), 422, "min_quality 7")
	writer := testrig.Must(teamMember(s, "writer", auth.Writer).Agent("builder"))
	teamRefused(t, teamError(writer.Remember(ctx, schema.RememberRequest{Content: "A rule.", Scope: schema.ScopeGlobal})), 403, "memory:global")
}

func TestUnknownAgentTypesAreRefusedUntilAdded(t *testing.T) {
	s, ctx := servertest.Start(t, func(c *config.Settings) { c.IsolateAgentTypes = true }), t.Context()
	if types := testrig.Must(s.Client.AgentTypes(ctx)); len(types) != 14 || types[0].Description == "" {
		t.Errorf("the built-in types are %v", types)
	}
	m := testrig.Must(s.Client.CreateMemory(ctx, schema.NewMemory{Type: "cue", Category: "general", Title: "Docs", Content: "Docs live in site/."}))
	t.Setenv("CAIRN_AGENT_TYPE", "biulder")
	typo := testrig.Must(s.Client.Agent(""))
	if !regexp.MustCompile(`^biulder_[0-9a-f]{8}$`).MatchString(typo.ID) {
		t.Errorf("the instance is named %s", typo.ID)
	}
	for _, err := range []error{
		teamError(typo.Remember(ctx, schema.RememberRequest{Content: "A rule."})),
		teamError(typo.Recall(ctx, schema.RecallRequest{})),
		teamError(typo.Apply(ctx, schema.ApplyRequest{MemoryID: m.ID, Outcome: "failed"})),
		teamError(s.Client.Cues(ctx, schema.CueRequest{Query: "docs"})),
		teamError(s.Client.Briefing(ctx, schema.BriefingRequest{})),
		teamError(s.Client.Entity(ctx, "site", "")),
		teamError(s.Client.Stats(ctx, "biulder")),
		teamError(s.Client.Memories(ctx, schema.MemoryFilter{AgentType: "biulder"})),
		teamError(s.Client.CreateMemory(ctx, schema.NewMemory{Type: "cue", Category: "ui", Title: "T", Content: "C", AgentType: "biulder"})),
		teamError(s.Client.EditMemory(ctx, m.ID, schema.MemoryPatch{AgentType: new("biulder")})),
	} {
		teamRefused(t, err, 422, `did you mean "builder"`)
	}

	s.Publish(servertest.Turn("sub-agent", events.ResponsePersisted{AgentType: "docs-writer", Prompt: "From now on, always write headings in sentence case."}))
	if briefing := testrig.Must(s.Client.Briefing(ctx, schema.BriefingRequest{AgentType: "docs-writer", AgentTypeDetected: true})); len(briefing.Memories) != 2 {
		t.Errorf("a sub-agent of an unknown type is briefed with:\n%s", briefing.Text)
	}
	mustCall[schema.AgentType](s, http.MethodPut, "/v1/agent-types/docs-writer", map[string]string{"description": "Writes the manual"})
	if got := testrig.Must(testrig.Must(s.Client.Agent("docs-writer")).Recall(ctx, schema.RecallRequest{})); len(got.Memories) != 2 {
		t.Errorf("the added type recalls %v", got)
	}
	teamRefused(t, s.HTTP.Do(ctx, http.MethodDelete, "/v1/agent-types/docs-writer", nil, nil), 409, "active memories")
	teamRefused(t, s.HTTP.Do(ctx, http.MethodPut, "/v1/agent-types/builder", nil, nil), 409, "built in")
	teamRefused(t, s.HTTP.Do(ctx, http.MethodPut, "/v1/agent-types/Docs%20Writer", nil, nil), 422, "slug")
}

// Every call adds one to a count, so the replies say in which order they ran. Replaying that order must give each reply.
func TestFiftyConcurrentRatingsHaveASerialOrder(t *testing.T) {
	s, ctx := servertest.Start(t), t.Context()
	m := testrig.Must(testrig.Must(s.Client.Agent("builder")).Remember(ctx, schema.RememberRequest{Content: "Retry webhooks with jitter."}))
	type rating struct {
		score     float64
		validates bool
		reply     schema.Memory
	}
	ratings := make([]rating, 50)
	var group sync.WaitGroup
	for i := range ratings {
		group.Go(func() {
			r, agent := &ratings[i], testrig.Must(s.Client.Agent("builder"))
			var err error
			if r.score, r.validates = float64(i*37%50)/50, i%2 == 0; r.validates {
				r.reply, err = agent.Validate(ctx, schema.ValidateRequest{MemoryID: m.ID, Score: r.score})
			} else {
				outcome := []schema.Outcome{schema.OutcomeFailed, schema.OutcomeSuccessful}[int(2*r.score)]
				r.reply, err = agent.Apply(ctx, schema.ApplyRequest{MemoryID: m.ID, Outcome: outcome, Score: &r.score})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	place := func(r rating) int { return r.reply.ValidationCount + r.reply.ApplicationCount }
	slices.SortFunc(ratings, func(a, b rating) int { return place(a) - place(b) })

	var uses []float64
	var validations, validated, successes float64
	for i, r := range ratings {
		if r.validates {
			validations, validated = validations+1, validated+r.score
		} else {
			uses, successes = append(uses, r.score), successes+math.Floor(2*r.score)
		}
		quality := 0.7
		if validations > 0 {
			quality = 0.3*0.7 + 0.7*validated/validations
		}
		for _, score := range uses {
			quality = 0.9*quality + 0.1*score
		}
		if place(r) != i+1 || r.reply.ApplicationCount != len(uses) {
			t.Fatalf("call %d saw %d validations and %d uses", i+1, r.reply.ValidationCount, r.reply.ApplicationCount)
		}
		teamNear(t, fmt.Sprint("quality after call ", i+1), r.reply.Quality, quality)
	}
	final := testrig.Must(s.Client.Memory(ctx, m.ID))
	teamNear(t, "the stored quality", final.Quality, ratings[49].reply.Quality)
	teamNear(t, "the success rate", final.SuccessRate, successes/25)
}

func TestRememberDerivesATitleAndType(t *testing.T) {
	s := servertest.Start(t)
	agent := testrig.Must(s.Client.Agent("analyzer"))
	for _, c := range []struct{ content, title, kind string }{
		{"# Feature flags\nFlags are defined in config/flags.yaml.", "Feature flags", "cue"},
		{"Pin pillow to 10.4, e.g. in constraints.txt. Later ones drop our codec.", "Pin pillow to 10.4, e.g. in constraints.txt", "dependency"},
		{"The root cause was a stale cache key.", "The root cause was a stale cache key", "mistake"},
		{"Batching the inserts cut the import from 90 s to 4 s", "Batching the inserts cut the import from 90 s to 4 s", "success"},
		{"金額は整数で保存する。丸めは最後に行う。", "金額は整数で保存する", "pattern"},
		{strings.Repeat("Wrap handlers ", 9), strings.TrimSpace(strings.Repeat("Wrap handlers ", 5)) + " Wrap…", "pattern"},
	} {
		if m := testrig.Must(agent.Remember(t.Context(), schema.RememberRequest{Content: c.content})); m.Title != c.title || string(m.Type) != c.kind {
			t.Errorf("%q became the %s %q", c.content, m.Type, m.Title)
		}
	}
}
