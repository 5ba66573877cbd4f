package e2e_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

const dashboardProject = "/v1/projects/" + testrig.Project

func dashboardCookie(t testing.TB, s *servertest.Server, token string) *http.Cookie {
	return sendRequest(t, http.MethodPost, s.URL+"/v1/sign-in", `{"token":"`+token+`"}`, "Cairn-Dashboard", "1").Cookies()[0]
}

// activityUntil reads a new stream up to the first line that holds end.
func activityUntil(t *testing.T, s *servertest.Server, token, end string, headers ...string) string {
	t.Helper()
	response := sendRequest(t, http.MethodGet, s.URL+dashboardProject+"/activity", "", append(headers, "Authorization", "Bearer "+token)...)
	var read strings.Builder
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if read.WriteString(lines.Text() + "\n"); strings.Contains(lines.Text(), end) {
			return read.String()
		}
	}
	t.Fatalf("the stream ended without %q:\n%s", end, &read)
	return ""
}

func TestDashboardActivityKeepsWhatIsPrivate(t *testing.T) {
	t.Parallel()
	for _, visibility := range []string{config.Defaults().HistoryVisibility, "project"} {
		s := servertest.Start(t, func(settings *config.Settings) { settings.HistoryVisibility, settings.UI.Enabled = visibility, false })
		author := s.Person("author", auth.Writer)
		s.Bus.Progress("elsewhere", events.TypeStorageStarted, events.Progress{EventGroupID: "another project"})
		s.Bus.Progress(testrig.Project, events.TypeStorageFailed, events.Progress{
			EventGroupID: "turn", UserID: "author", SessionID: "one", Query: "the prompt", Reasoning: "the reasoning", Error: "the cause",
			Cues: []events.ProgressItem{{Title: "shared lesson", Scope: schema.ScopeProject}, {Title: "personal lesson", Scope: schema.ScopePersonal}},
		})
		s.Bus.Progress(testrig.Project, events.TypeStorageStarted, events.Progress{EventGroupID: "last"})

		own, others := activityUntil(t, s, author, `"last"`), activityUntil(t, s, s.AdminToken, `"last"`)
		mustContain(t, own, "the prompt", "the reasoning", "the cause", "personal lesson")
		for text, want := range map[string]bool{
			"shared lesson": true, "personal lesson": false, "another project": false,
			"the prompt": visibility == "project", "the reasoning": visibility == "project", "the cause": visibility == "project",
		} {
			if strings.Contains(others, text) != want {
				t.Errorf("with visibility %s, whether another person sees %q should be %v", visibility, text, want)
			}
		}
		_, first, _ := strings.Cut(own, "id: ")
		if resumed := activityUntil(t, s, author, `"last"`, "Last-Event-ID", strings.Fields(first)[0]); strings.Contains(resumed, "the prompt") {
			t.Errorf("a resumed stream began again:\n%s", resumed)
		}
		testrig.Must(s.ClientFor(author, testrig.Project).PurgeSession(t.Context(), "one"))
		testrig.Eventually(t, "the purged session is not replayed", func() bool {
			return !strings.Contains(activityUntil(t, s, author, `"last"`), "the prompt")
		})
		for _, path := range []string{"/", "/ui/", "/ui/app.js", "/v1/sign-in"} {
			if status := sendRequest(t, http.MethodGet, s.URL+path, "").StatusCode; status != http.StatusNotFound {
				t.Errorf("with the dashboard off, %s gave %d", path, status)
			}
		}

		stream := sendRequest(t, http.MethodGet, s.URL+dashboardProject+"/activity", "", "Authorization", "Bearer "+author)
		if err := s.HTTP.Do(t.Context(), http.MethodDelete, "/v1/tokens/"+cloudevent.TokenID(author), nil, nil); err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadAll(stream.Body); err != nil {
			t.Errorf("a revoked token's stream did not end: %v", err)
		}
		s.Stop()
	}
}

func TestDashboardCookiesCannotBeForgedAndEnd(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	token := s.Person("writer", auth.Writer)
	cookie := dashboardCookie(t, s, token)
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || strings.Contains(cookie.Value, token) {
		t.Errorf("the cookie is %v", cookie)
	}
	want := func(status int, method, path, body string, headers ...string) {
		t.Helper()
		if got := sendRequest(t, method, s.URL+path, body, append(headers, "Cookie", cookie.Name+"="+cookie.Value)...).StatusCode; got != status {
			t.Errorf("%s %s with %q gave %d, want %d", method, path, headers, got, status)
		}
	}
	const entry = `{"type":"pattern","category":"api","title":"Paging","content":"Page by cursor."}`
	want(403, "POST", dashboardProject+"/memories", entry)
	want(403, "POST", dashboardProject+"/memories", entry, "Cairn-Dashboard", "1", "Sec-Fetch-Site", "same-site")
	want(403, "POST", dashboardProject+"/memories", entry, "Cairn-Dashboard", "1", "Origin", "http://127.0.0.1:1")
	want(403, "POST", "/v1/sign-in", `{"token":"`+token+`"}`)
	want(201, "POST", dashboardProject+"/memories", entry, "Cairn-Dashboard", "1", "Sec-Fetch-Site", "same-origin")
	want(403, "GET", "/v1/tokens", "")
	want(401, "POST", "/mcp", "{}", "Cairn-Dashboard", "1")
	want(200, "DELETE", "/v1/sign-in", "", "Cairn-Dashboard", "1")
	want(401, "GET", "/v1/me", "")

	link := func() string {
		made := testrig.Must(httpcall.Call[struct{ Path string }](t.Context(), s.HTTP, http.MethodPost, "/v1/sign-in-links", nil))
		_, code, _ := strings.Cut(made.Path, "=")
		return `{"code":"` + code + `"}`
	}
	used, old := link(), link()
	want(200, "POST", "/v1/sign-in", used, "Cairn-Dashboard", "1")
	want(401, "POST", "/v1/sign-in", used, "Cairn-Dashboard", "1")
	cookie = dashboardCookie(t, s, token)
	s.Clock.Advance(auth.Link.Lifetime)
	want(401, "POST", "/v1/sign-in", old, "Cairn-Dashboard", "1")
	want(200, "GET", "/v1/me", "")
	s.Clock.Advance(auth.Cookie.Lifetime)
	want(401, "GET", "/v1/me", "")
	mustContain(t, sendRequest(t, http.MethodGet, s.URL+"/", "").Header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';")
}

func TestDashboardCountsByTheReadersDay(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	now := s.Clock.Now()
	lateEvening := now.Truncate(24 * time.Hour).Add(47 * time.Hour)
	s.Clock.Advance(lateEvening.Sub(now))
	testrig.Must(s.Client.CreateMemory(t.Context(), schema.NewMemory{Type: schema.TypeConvention, Category: "api", Title: "Money", Content: "Money is kept in integer cents."}))
	s.Clock.Advance(2 * time.Hour)
	testrig.Must(s.Client.Cues(t.Context(), schema.CueRequest{Query: "Is money kept in integer cents?"}))

	type day struct{ Lessons, Cues int }
	for offset, want := range map[string][2]day{"0": {{1, 0}, {0, 1}}, "-300": {{0, 0}, {1, 1}}} {
		got := testrig.Must(httpcall.Call[struct{ Days [2]day }](t.Context(), s.HTTP, http.MethodGet, "/stats/daily?days=2&utc_offset="+offset, nil))
		if got.Days != want {
			t.Errorf("at offset %s: %v, want %v", offset, got.Days, want)
		}
	}
}
