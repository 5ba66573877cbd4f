package e2e_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

// Besides the least role, a route's rule may be one of these.
const (
	// accessOpen needs no token.
	accessOpen = "open"
	// accessOwnProof takes no bearer token either: a handshake, a signature or a sign-in stands in, and is tested with its protocol.
	accessOwnProof = "own proof"
	// accessFeedback is a reviewer, or anyone who was granted memory_feedback:review.
	accessFeedback = "feedback"
)

// accessRules says who may call each route. A route that does not start with / is under a project.
// It is written by hand, and not read from the server, so that a new route fails the test until someone has decided.
func accessRules() map[string][]string {
	return map[string][]string{
		accessOpen: {"GET /healthz", "GET /readyz", "GET /v1/openapi.json", "GET /v1/schemas/{type}", "GET /a2e/health", "GET a2e/health"},
		accessOwnProof: {
			"GET /a2e", "POST /a2e", "POST /a2e/session", "POST /a2e/send", "GET /a2e/stream", "POST a2e/session", "POST a2e/send", "GET a2e/stream",
			"POST webhooks/github", "GET /v1/sign-in", "POST /v1/sign-in", "DELETE /v1/sign-in",
		},
		"reader": {
			"GET /v1/me", "GET /v1/status", "GET /v1/projects", "GET /v1/agent-types", "POST /v1/logs/explain", "POST /mcp",
			"POST cues", "POST briefing", "POST context", "POST history/search", "DELETE history/sessions/{id}", "POST usage", "GET entities/{name}",
			"GET memories", "GET memories/{id}", "GET memories/{id}/why", "GET memories/{id}/file", "GET memories/{id}/commits",
			"GET reflections", "GET activity", "GET stats/daily", "GET memories/{id}/rendered", "POST /v1/sign-in-links",
			"GET stats", "GET report", "GET failures", "GET repo/status", "PUT subscriptions/{name}", "DELETE subscriptions/{name}",
			"POST agents/{agent_type}/recall", "POST agents/{agent_type}/search", "POST agents/{agent_type}/learn_from_others", "POST agents/{agent_type}/best_practices",
			"POST votes", "GET votes", "GET votes/my-reports", "GET votes/my-reports-summary", "PUT votes/report/{vote_id}", "DELETE votes/report/{vote_id}",
			"GET sessions", "GET sessions/{id}", "POST sessions/{id}/resume", "POST stores", "POST stores/{memory_id}/retrieve", "POST stores/{memory_id}/close",
		},
		"writer": {
			"POST /v1/events", "POST memories", "PATCH memories/{id}", "POST memories/{id}/wrong", "POST memories/{id}/undo", "POST rules", "POST checks", "POST distill", "POST repo/sync",
			"POST agents/{agent_type}/remember", "POST agents/{agent_type}/apply", "POST agents/{agent_type}/validate",
			"POST reflections/plan", "POST reflections/claim", "POST reflections/{id}/answer", "POST reflections/{id}/undo",
			"DELETE sessions/{id}", "POST sessions/{id}/end", "POST sessions/{id}/remember", "POST sessions/{id}/set_goal",
			"POST sessions/{id}/task_create", "POST sessions/{id}/task_update",
			"POST stores/{memory_id}/store", "POST stores/{memory_id}/forget", "POST stores/{memory_id}/save", "POST stores/{memory_id}/restore", "POST stores/{memory_id}/clear",
		},
		"reviewer": {
			"POST memories/{id}/verify", "DELETE memories/{id}", "POST memories/{id}/restore", "POST repo/verify",
			"POST relearn", "POST memories/{id}/approve", "POST memories/{id}/reject",
		},
		accessFeedback: {
			"GET review", "GET votes/review-summary", "GET votes/feedback-entries", "GET votes/pending-reviews", "GET votes/pending-reviews/summary",
			"POST votes/{vote_id}/ignore", "DELETE memory/{file_path...}",
		},
		"admin": {
			"GET /v1/tokens", "POST /v1/tokens", "DELETE /v1/tokens/{id}", "PUT /v1/agent-types/{agent_type}", "DELETE /v1/agent-types/{agent_type}",
			"GET settings", "PATCH settings",
			"PUT aliases/{alias}", "DELETE /v1/aliases/{alias}", "GET /v1/backup", "POST repo/rebuild", "POST repo/resume",
			"POST /v1/secrets/purge", "GET /v1/dead-letters", "POST /v1/dead-letters/{id}/retry", "DELETE /v1/dead-letters/{id}",
		},
	}
}

// teamRoutes lists the OpenAPI document's routes, as accessRules writes them.
func teamRoutes(t *testing.T, s *servertest.Server) (routes []string) {
	var document struct {
		Paths map[string]map[string]json.RawMessage
	}
	if _, text := requestAs(t, http.MethodGet, s.URL+"/v1/openapi.json", "", ""); json.Unmarshal([]byte(text), &document) != nil {
		t.Fatalf("the OpenAPI document is %.200s", text)
	}
	for path, operations := range document.Paths {
		for method := range operations {
			routes = append(routes, strings.ToUpper(method)+" "+strings.TrimPrefix(path, "/v1/projects/{project}/"))
		}
	}
	slices.Sort(routes)
	return routes
}

// teamAddress puts a route in a project, with one id for each of its parameters.
func teamAddress(s *servertest.Server, route, project, id string) (method, url string) {
	method, path, _ := strings.Cut(route, " ")
	if !strings.HasPrefix(path, "/") {
		path = "/v1/projects/" + project + "/" + path
	}
	path = strings.NewReplacer("{agent_type}", "builder", "{$}", "", "{project}", project).Replace(path)
	return method, s.URL + regexp.MustCompile(`\{.*?\}`).ReplaceAllString(path, id) + "?project=" + project
}

// accessLapsed returns tokens that were an administrator's, or never were anyone's.
func accessLapsed(t *testing.T, s *servertest.Server) map[string]string {
	grant := auth.Grant{Name: "former", Kind: auth.Service, Role: auth.Admin}
	expired, revoked := s.Token(grant), s.Token(grant)
	testrig.Must(s.DB.Exec(t.Context(), `UPDATE tokens SET expires_at = now() WHERE id = $1`, cloudevent.TokenID(expired)))
	testrig.Must(s.ClientFor(revoked, testrig.Project).Status(t.Context())) // so that it is cached
	if err := s.HTTP.Do(t.Context(), http.MethodDelete, "/v1/tokens/"+cloudevent.TokenID(revoked), nil, nil); err != nil {
		t.Fatal(err)
	}
	return map[string]string{"missing": "", "unknown": auth.NewSecret(), "expired": expired, "revoked": revoked}
}

func TestEveryRouteKeepsItsAccessRule(t *testing.T) {
	s := servertest.Start(t)
	rules := map[string]string{}
	for rule, routes := range accessRules() {
		for _, route := range routes {
			rules[route] = rule
		}
	}
	memory := teamMemory(s.Client, t, "Money", "Money is kept in integer cents.")
	turn := string(testrig.Must(json.Marshal(servertest.Turn("access", events.ResponsePersisted{Text: "Done."}))))
	lapsed := accessLapsed(t, s)
	foreign := s.Token(auth.Grant{
		Name: "outsider", Kind: auth.Service, Role: auth.Reviewer, Projects: []string{"other"}, Permissions: []auth.Permission{auth.WriteGlobal},
	})
	type holder struct {
		name, token string
		role        auth.Role
		feedback    bool
	}
	holders := []holder{{"a reader who reviews feedback", s.Token(auth.Grant{
		Name: "triager", Kind: auth.Person, Role: auth.Reader, Permissions: []auth.Permission{auth.ReviewFeedback},
	}), auth.Reader, true}}
	for rank, role := range auth.Roles() {
		for _, kind := range []string{auth.Person, auth.Service} {
			holders = append(holders, holder{kind + " " + string(role), s.Token(auth.Grant{Name: string(role), Kind: kind, Role: role}), role, rank >= 2})
		}
	}

	routes := teamRoutes(t, s)
	for _, route := range routes {
		rule, decided := rules[route]
		if delete(rules, route); !decided {
			t.Errorf("%s has no rule: add it to accessRules", route)
			continue
		}
		call := func(token, id string) (int, string) {
			method, url := teamAddress(s, route, testrig.Project, id)
			return requestAs(t, method, url, token, cmp.Or(map[string]string{"POST /v1/events": turn}[route], "{}"))
		}
		if rule == accessOpen || rule == accessOwnProof {
			status, text := call("", memory.ID)
			if mustNotContain(t, text, "integer cents"); rule == accessOpen && (status == 401 || status == 403) {
				t.Errorf("%s should need no token, and gave %d", route, status)
			}
			continue
		}
		refuses := func(who, token string, want int) {
			status, text := call(token, memory.ID)
			if _, ofNothing := call(token, "0000000000000000"); status != want || text != ofNothing {
				t.Errorf("%s gave %s %d, want %d and one reply whether or not the id exists:\n%s%s", route, who, status, want, text, ofNothing)
			}
		}
		for name, token := range lapsed {
			refuses("a token that is "+name, token, http.StatusUnauthorized)
		}
		if serverWide := strings.Contains(route, " /v1/") && route != "POST /v1/events"; !serverWide || rule == "admin" {
			refuses("another project's token", foreign, http.StatusForbidden)
		} else {
			_, text := call(foreign, memory.ID)
			mustNotContain(t, text, `"`+testrig.Project+`"`)
		}
		for _, h := range holders {
			allowed := slices.Index(auth.Roles(), h.role) >= slices.Index(auth.Roles(), auth.Role(rule))
			if rule == accessFeedback {
				allowed = h.feedback
			}
			if status, text := call(h.token, memory.ID); allowed == (status == 403) || status == 401 || status >= 500 {
				t.Errorf("%s is for %s, and gave a %s %d: %.200s", route, rule, h.name, status, text)
			}
		}
	}
	if len(rules) > 0 {
		t.Errorf("these rules have no route: %v", slices.Sorted(maps.Keys(rules)))
	}
	t.Logf("%d routes, %d tokens", len(routes), len(holders)+len(lapsed)+1)
}
