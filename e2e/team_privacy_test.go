package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// Each of these words is in one kind of private text, and in no request that looks for it.
const (
	inTurn     = "turnword"
	inQuery    = "queryword"
	inGoal     = "goalword"
	inPersonal = "personalword"
	inTyped    = "typedword"

	privateTopic = "ledger export rounding in billing/ledger.go"
)

// privateWorld has one person's turn, query, goal and personal memory, a tester's memory, and a shared one, all on one topic.
type privateWorld struct {
	*servertest.Server
	t                       *testing.T
	owner                   string
	shared, personal, typed schema.Memory
}

func newPrivateWorld(t *testing.T, tweaks ...func(*config.Settings)) *privateWorld {
	w, ctx := &privateWorld{Server: servertest.Start(t, tweaks...), t: t}, t.Context()
	w.owner = w.Person("owner", auth.Writer)
	c := w.ClientFor(w.owner, testrig.Project)
	save := func(title, content string, scope schema.Scope, agentType string) schema.Memory {
		return testrig.Must(c.CreateMemory(ctx, schema.NewMemory{
			Type: "pattern", Category: "general", Title: title, Content: content, Scope: scope, AgentType: agentType,
			Triggers: schema.Triggers{Paths: []string{"billing/**"}},
		}))
	}
	w.shared = save("Ledger rounding", "The ledger export in billing/ledger.go does its rounding last.", "", "")
	w.personal = save(inPersonal, "I debug ledger export rounding in billing/ledger.go with scratch/"+inPersonal+".go open beside it.", schema.ScopePersonal, "")
	w.typed = save(inTyped, "Tests of ledger export rounding in billing/ledger.go take their fixtures from fixtures/"+inTyped+".json.", "", "tester")
	if err := c.Publish(ctx, servertest.Turn("private", events.ResponsePersisted{
		SessionID: "private", UserID: "someone-else", Prompt: "Look at " + privateTopic + " " + inTurn, Text: "I have read it.",
	})); err != nil {
		t.Fatal(err)
	}
	w.Settle()
	testrig.Must(c.SetGoal(ctx, "private", "Understand "+inGoal))
	testrig.Must(c.Cues(ctx, schema.CueRequest{Query: privateTopic + " " + inQuery, Files: []string{"billing/ledger.go"}, SessionID: "private"}))
	testrig.Must(c.Vote(ctx, schema.NewVote{MemoryID: w.shared.ID, VoteType: "like"}))
	testrig.Must(c.Vote(ctx, schema.NewVote{MemoryID: w.personal.ID, VoteType: "dislike", RequestReview: true}))
	return w
}

// served returns the reply of each way in by which an agent of a type is told things, when it asks as userID.
func (w *privateWorld) served(token, agentType, userID string) map[string]string {
	replies := map[string]string{}
	query := "?project=" + testrig.Project + "&session_id=private&agent_type=" + agentType + "&user_id=" + userID
	ask := func(name, method, path, body string) {
		if !strings.HasPrefix(path, "/") {
			path = "/v1/projects/" + testrig.Project + "/" + path
		}
		status, text := requestAs(w.t, method, w.URL+path+query, token, strings.NewReplacer("TOPIC", privateTopic, "TYPE", agentType).Replace(body))
		if replies[name] = text; status != http.StatusOK {
			w.t.Errorf("%s gave %d: %s", name, status, text)
		}
	}
	ask("cues", http.MethodPost, "cues", `{"query": "TOPIC", "agent_type": "TYPE", "limit": 10}`)
	ask("triggers", http.MethodPost, "cues", `{"files": ["billing/ledger.go"], "agent_type": "TYPE", "limit": 10}`)
	ask("briefing", http.MethodPost, "briefing", `{"agent_type": "TYPE"}`)
	ask("context", http.MethodPost, "context", `{"session_id": "private", "query": "TOPIC", "agent_type": "TYPE"}`)
	ask("entity", http.MethodGet, "entities/billing%2Fledger.go", "")
	ask("MCP search", http.MethodPost, "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "memory_search", "arguments": {"query": "TOPIC"}}}`)
	if agentType != "" {
		ask("recall", http.MethodPost, "agents/"+agentType+"/recall", `{}`)
		ask("search", http.MethodPost, "agents/"+agentType+"/search", `{"query": "ledger"}`)
	}
	ask("history", http.MethodPost, "history/search", `{"query": "TOPIC"}`)
	ask("MCP history", http.MethodPost, "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "history_search", "arguments": {"query": "TOPIC"}}}`)
	return replies
}

// browsed returns everything that a token can GET, for each of the ids that it might try.
func (w *privateWorld) browsed(token string) string {
	var all strings.Builder
	for _, route := range teamRoutes(w.t, w.Server) {
		// The backup is the administrator's copy of the whole database.
		if strings.HasPrefix(route, "GET ") && route != "GET /v1/backup" && route != "GET /v1/openapi.json" {
			for _, id := range []string{w.shared.ID, w.personal.ID, w.personal.ID[:4], "private"} {
				method, url := teamAddress(w.Server, route, testrig.Project, id)
				_, text := requestAs(w.t, method, url, token, "")
				fmt.Fprintln(&all, route, text)
			}
		}
	}
	return all.String()
}

func TestPrivateThingsLeakByNoWayIn(t *testing.T) {
	w, ctx := newPrivateWorld(t), t.Context()
	private := []string{inTurn, inQuery, inGoal, inPersonal}

	// Their owner finds them by every way in, so finding nothing below means something.
	for way, reply := range w.served(w.owner, "tester", "") {
		want := []string{inPersonal, inTyped}
		if strings.HasSuffix(way, "history") {
			want = []string{inTurn}
		}
		mustContain(t, way+": "+reply, want...)
	}
	mustContain(t, w.browsed(w.owner), inQuery, inGoal, inPersonal)

	service := w.Token(auth.Grant{Name: "runtime", Kind: auth.Service, Role: auth.Reviewer})
	for name, token := range map[string]string{"reviewer": w.Person("reviewer", auth.Reviewer), "administrator": w.AdminToken, "service": service} {
		// Naming the owner, as only a service may, gets a person nothing.
		userID := map[bool]string{true: "someone-else", false: "owner"}[name == "service"]
		for _, agentType := range []string{"", "builder"} {
			for way, reply := range w.served(token, agentType, userID) {
				mustNotContain(t, name+" by "+way+": "+reply, append(private, inTyped, w.personal.ID, w.typed.ID)...)
			}
		}
		mustNotContain(t, w.browsed(token), private...)

		c := w.ClientFor(token, testrig.Project)
		counts := []int{
			testrig.Must(c.Stats(ctx, "")).Total, testrig.Must(c.Briefing(ctx, schema.BriefingRequest{Limit: 1})).Omitted,
			testrig.Must(c.RecordUsage(ctx, w.personal.ID)).Recorded, testrig.Must(c.ReportsSummary(ctx)).TotalFeedbackCount,
			testrig.Must(c.ReviewQueue(ctx, 0)).Total, testrig.Must(c.PurgeSession(ctx, "no-such-session")).Turns,
		}
		if !slices.Equal(counts, []int{2, 0, 0, 0, 0, 0}) {
			t.Errorf("the %s's counts are %v", name, counts)
		}
		builder := testrig.Must(c.Agent("builder"))
		teamListed(t, "learning", testrig.Must(builder.LearnFromOthers(ctx, schema.LearnRequest{MinQuality: new(0.0), MinValidations: new(0)})))
		for _, err := range []error{
			teamError(c.EditMemory(ctx, w.personal.ID, schema.MemoryPatch{})), teamError(c.DeleteMemory(ctx, w.personal.ID)),
			teamError(c.ReportWrong(ctx, w.personal.ID, "")), teamError(c.Vote(ctx, schema.NewVote{MemoryID: w.personal.ID, VoteType: "like"})),
			teamError(builder.Apply(ctx, schema.ApplyRequest{MemoryID: w.personal.ID, Outcome: "failed"})),
			teamError(builder.Validate(ctx, schema.ValidateRequest{MemoryID: w.typed.ID, Score: 1})),
		} {
			teamRefused(t, err, http.StatusNotFound)
		}
	}

	conn := testrig.Must(events.Connect(w.NATSURL, service))
	defer conn.Close()
	overNATS := func(userID, agentType string) string {
		return string(testrig.Must(json.Marshal([]any{
			testrig.Must(conn.Cues(ctx, testrig.Project, schema.CueRequest{Query: privateTopic, UserID: userID, AgentType: agentType})),
			testrig.Must(conn.Briefing(ctx, testrig.Project, schema.BriefingRequest{UserID: userID, AgentType: agentType})),
			testrig.Must(conn.History(ctx, testrig.Project, schema.HistoryRequest{Query: privateTopic, UserID: userID})),
		})))
	}
	mustContain(t, overNATS("owner", "tester"), inTurn, inPersonal, inTyped)
	mustNotContain(t, overNATS("", "")+overNATS("someone-else", "builder"), append(private, inTyped)...)

	// Writing the same words must not merge with, and so return, someone's personal memory.
	twin := testrig.Must(testrig.Must(w.Client.Agent("builder")).Remember(ctx, schema.RememberRequest{Content: w.personal.Content, Scope: schema.ScopePersonal}))
	if twin.ID == w.personal.ID || len(twin.ConflictsWith) > 0 {
		t.Errorf("another person's lesson met the personal one: %+v", twin)
	}
	w.Settle()
	published := fmt.Sprint(w.Events(events.StreamEvents)) + string(testrig.Must(exec.Command("git", "-C", filepath.Join(w.Settings.ReposDir, testrig.Project), "log", "--patch").Output()))
	mustContain(t, published, w.shared.Title)
	mustNotContain(t, published, private...)
}

func TestAProjectCanShareItsHistoryButNotPersonalMemories(t *testing.T) {
	w := newPrivateWorld(t, func(c *config.Settings) { c.HistoryVisibility = "project" })
	reader := w.Person("reader", auth.Reader)
	everything := fmt.Sprint(w.served(reader, "builder", "")) + w.browsed(reader)
	mustContain(t, everything, inTurn, inQuery)
	mustNotContain(t, everything, inGoal, inPersonal)
}

func TestAGlobalMemoryCarriesNothingElseAcrossProjects(t *testing.T) {
	s, ctx := servertest.Start(t), t.Context()
	home := s.ClientFor(s.Token(auth.Grant{Name: "home-runtime", Kind: auth.Service, Role: auth.Writer, Permissions: []auth.Permission{auth.WriteGlobal}}), testrig.Project)
	m := testrig.Must(testrig.Must(home.Agent("builder")).Remember(ctx, schema.RememberRequest{
		Content: "Sign release tags with the team key.", Scope: schema.ScopeGlobal, AllTypes: true, SessionID: "home-session",
	}))
	testrig.Must(home.Cues(ctx, schema.CueRequest{Query: "how are release tags signed " + inQuery, SessionID: "home-session"}))
	testrig.Must(home.Vote(ctx, schema.NewVote{MemoryID: m.ID, VoteType: "dislike", RequestReview: true, Reason: "home-reason"}))

	away := s.ClientFor(s.Token(auth.Grant{Name: "away", Kind: auth.Person, Role: auth.Reviewer, Projects: []string{"other"}}), "other")
	cues := testrig.Must(away.Cues(ctx, schema.CueRequest{Query: "how are release tags signed"}))
	testrig.Must(away.Vote(ctx, schema.NewVote{MemoryID: m.ID, VoteType: "dislike", IsGenerallyBad: true}))
	seen := string(testrig.Must(json.Marshal([]any{cues, testrig.Must(away.Why(ctx, m.ID)), testrig.Must(away.Reports(ctx, "")), testrig.Must(away.ReviewQueue(ctx, 0))})))
	mustContain(t, seen, m.Content)
	mustNotContain(t, seen, inQuery, "home-")
	teamRefused(t, teamError(away.ReportWrong(ctx, m.ID, "")), http.StatusForbidden, "memory:global")
}

// teamDatabase returns every row of every table as text, with bytes decoded where they are a message.
func teamDatabase(t *testing.T, s *servertest.Server) string {
	column := func(query string) []string {
		rows, _ := s.DB.Query(t.Context(), query)
		return testrig.Must(pgx.CollectRows(rows, pgx.RowTo[string]))
	}
	all := column(`SELECT convert_from(payload, 'UTF8') FROM dead_letters`)
	for _, table := range column(`SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = 'public'`) {
		all = append(all, column(`SELECT t::text FROM `+table+` t`)...)
	}
	return strings.Join(all, "\n")
}

func TestPurgeErasesASessionAndNamesWhatRemains(t *testing.T) {
	w, ctx := newPrivateWorld(t), t.Context()
	owner := w.ClientFor(w.owner, testrig.Project)
	if err := owner.Publish(ctx, servertest.Turn("rule", events.ResponsePersisted{SessionID: "private", Prompt: "From now on, always deploy from the release branch."})); err != nil {
		t.Fatal(err)
	}
	w.Publish(servertest.Turn("namesake", events.ResponsePersisted{SessionID: "private", Prompt: "Look at the administrator's keptword", Text: "I have read it."}))
	testrig.Must(owner.Cues(ctx, schema.CueRequest{Query: privateTopic + " " + inQuery, SessionID: "private/sub-agent"}))
	invalid := structuredEvent("dead", events.TypeResponsePersisted, `{"project": "`+testrig.Project+`", "session_id": "private", "user_id": "owner", "text": "deadword", "steps": 7}`)
	testrig.Must(w.Bus.JetStream.Publish(ctx, events.Subject(testrig.Project, events.TypeResponsePersisted), []byte(invalid)))
	w.Settle()
	words := []string{inTurn, inQuery, inGoal, "deadword"}
	mustContain(t, teamDatabase(t, w.Server), words...)

	if p := testrig.Must(teamMember(w.Server, "reviewer", auth.Reviewer).PurgeSession(ctx, "private")); p.Turns+p.Quotes+p.Queries+p.Events+p.WorkingMemories+len(p.Commits) > 0 {
		t.Errorf("someone else's purge gave %+v", p)
	}
	p := testrig.Must(owner.PurgeSession(ctx, "private"))
	if p.Turns != 2 || p.Quotes != 1 || p.Queries != 2 || p.WorkingMemories != 1 || p.Events != 2 || len(p.Memories) != 1 || len(p.Commits) == 0 {
		t.Fatalf("the purge gave %+v", p)
	}
	w.Settle()
	database := teamDatabase(t, w.Server)
	mustNotContain(t, database+fmt.Sprint(w.served(w.owner, "", "")), words...)
	mustContain(t, database, "keptword")
	repo := filepath.Join(w.Settings.ReposDir, testrig.Project)
	if holding := strings.Fields(gitIn(t, repo, "log", "--format=%H", "-S", "from the release branch")); !slices.Equal(holding, p.Commits) {
		t.Errorf("the purge names the commits %v, and git %v", p.Commits, holding)
	}
	announced := slices.DeleteFunc(testrig.Data[events.MemoryStored](w.Events(events.StreamEvents), events.TypeMemoryStored),
		func(e events.MemoryStored) bool { return e.Memory.ID != p.Memories[0].ID })
	if len(announced) != 1 || announced[0].Memory.Evidence[0].Quote != "" {
		t.Errorf("a subscriber can still replay %+v", announced)
	}

	mustContain(t, shellOn(w.Server, w.AdminToken).run("purge", "private"), "turns 1", p.Commits[0], "cairn forget")
	mustNotContain(t, teamDatabase(t, w.Server), "keptword")
}

func TestWhyListsTheSessionsThatContextTold(t *testing.T) {
	s, ctx := servertest.Start(t), t.Context()
	m := testrig.Must(s.Client.CreateMemory(ctx, schema.NewMemory{Type: "pattern", Category: "ui", Title: "Icons", Content: "Icons are drawn on a 24 pixel grid."}))
	mustCall[schema.ContextReply](s, http.MethodPost, "/context", schema.ContextRequest{SessionID: "unasked", Query: "speed up the nightly database backup"})
	if served := testrig.Must(s.Client.Why(ctx, m.ID)).Served; len(served) != 1 || served[0].SessionID != "unasked" {
		t.Errorf("it was shown to %+v", served)
	}
}
