package e2e_test

import (
	"bufio"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// teamOpen makes a request with one header, and returns the lines of its reply.
func teamOpen(t *testing.T, method, url, header, value, body string) *bufio.Scanner {
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	request := testrig.Must(http.NewRequestWithContext(ctx, method, url, strings.NewReader(body)))
	request.Header.Set(header, value)
	response := testrig.Must(http.DefaultClient.Do(request))
	t.Cleanup(func() { _ = response.Body.Close(); cancel() })
	return bufio.NewScanner(response.Body)
}

// teamReadUntil returns the lines up to the first that holds a text.
func teamReadUntil(t *testing.T, lines *bufio.Scanner, text string) (read string) {
	t.Helper()
	for lines.Scan() {
		if read += lines.Text() + "\n"; strings.Contains(lines.Text(), text) {
			return read
		}
	}
	t.Fatalf("the stream ended without %q: %v\n%s", text, lines.Err(), read)
	return read
}

func TestActivityKeepsPromptsAndPersonalMemoriesToTheirOwner(t *testing.T) {
	w, ctx := newPrivateWorld(t), t.Context()
	// replay reads the feed as far as a query of the viewer's own, which comes after everything else.
	replay := func(token, marker string) (string, *bufio.Scanner) {
		lines := teamOpen(t, http.MethodGet, w.URL+"/v1/projects/"+testrig.Project+"/activity", "Authorization", "Bearer "+token, "")
		testrig.Must(w.ClientFor(token, testrig.Project).Cues(ctx, schema.CueRequest{Query: marker}))
		return teamReadUntil(t, lines, marker), lines
	}
	own, _ := replay(w.owner, "first-marker")
	mustContain(t, own, inQuery, inPersonal)

	admin := w.Person("another-admin", auth.Admin)
	others, lines := replay(admin, "second-marker")
	mustContain(t, others, w.shared.ID)
	mustNotContain(t, others, inTurn, inQuery, inPersonal, w.personal.ID)

	if err := w.HTTP.Do(ctx, http.MethodDelete, "/v1/tokens/"+cloudevent.TokenID(admin), nil, nil); err != nil {
		t.Fatal(err)
	}
	for lines.Scan() {
		mustNotContain(t, lines.Text(), "data:")
	}
	if lines.Err() != nil {
		t.Errorf("the revoked token's stream did not end: %v", lines.Err())
	}

	testrig.Must(w.ClientFor(w.owner, testrig.Project).PurgeSession(ctx, "private"))
	purged, _ := replay(w.owner, "third-marker")
	mustNotContain(t, purged, inTurn, inQuery)
}

func TestA2EShakesHandsOnlyWithTheProjectsTokens(t *testing.T) {
	s := servertest.Start(t)
	tokens := accessLapsed(t, s)
	tokens["foreign"] = s.Token(auth.Grant{Name: "outsider", Kind: auth.Service, Role: auth.Reviewer, Projects: []string{"other"}})
	tokens["good"] = s.Person("reader", auth.Reader)
	for _, address := range []string{"/v1/projects/" + testrig.Project + "/a2e/ROUTE", "/a2e/ROUTE?project=" + testrig.Project, "/a2e?project=" + testrig.Project + "/ROUTE"} {
		url := func(route string) string { return s.URL + strings.Replace(address, "ROUTE", route, 1) }
		for name, token := range tokens {
			var opened map[string]string
			if _, text := requestAs(t, http.MethodPost, url("session"), "", ""); json.Unmarshal([]byte(text), &opened) != nil {
				t.Fatalf("%s gave %s", url("session"), text)
			}
			replies := teamOpen(t, http.MethodGet, url("stream"), "X-Session-Id", opened["session_id"], "")
			teamOpen(t, http.MethodPost, url("send"), "X-Session-Id", opened["session_id"], `{"type": "handshake/req", "id": "hello", "auth_token": "`+token+`"}`)
			if reply := teamReadUntil(t, replies, `"hello"`); strings.Contains(reply, `"ok":true`) != (name == "good") {
				t.Errorf("at %s, a token that is %s got %s", address, name, reply)
			}
		}
	}
}
