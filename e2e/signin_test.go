package e2e_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

func TestLinksAndCookiesLastTheirTimeAndNoLongerThanTheirToken(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	const margin = 10 * time.Minute
	newLink := func(token string) string {
		made := testrig.Must(api.CreateSignInLink.Call(t.Context(), s.HTTPFor(token, testrig.Project), nil))
		_, code, _ := strings.Cut(made.Path, "=")
		return code
	}
	open := func(code string) *http.Response {
		return sendRequest(t, http.MethodPost, s.URL+"/v1/sign-in", `{"code":"`+code+`"}`, "Cairn-Dashboard", "1")
	}
	with := func(cookie *http.Cookie, path string) *http.Response {
		return sendRequest(t, http.MethodGet, s.URL+path, "", "Cookie", cookie.Name+"="+cookie.Value)
	}
	want := func(what string, response *http.Response, status int) {
		t.Helper()
		if response.StatusCode != status {
			t.Fatalf("%s gave %d, want %d", what, response.StatusCode, status)
		}
	}

	lasting := s.Person("lasting", auth.Reader)
	brief := s.Token(auth.Grant{Name: "brief", Kind: auth.Person, Role: auth.Admin, ExpiresAt: new(s.Clock.Now().Add(time.Hour))})
	inTime, late, briefLink, briefCookie := newLink(lasting), newLink(lasting), newLink(brief), dashboardCookie(t, s, brief)
	want("a new cookie", with(briefCookie, "/v1/me"), http.StatusOK)

	s.Clock.Advance(auth.Link.Lifetime - margin)
	want("an expired token's link", open(briefLink), http.StatusUnauthorized)
	want("an expired token's cookie", with(briefCookie, "/v1/me"), http.StatusUnauthorized)
	opened := open(inTime)
	want("a link in its last minutes", opened, http.StatusOK)
	cookie := opened.Cookies()[0]
	if lifetime := time.Duration(cookie.MaxAge) * time.Second; lifetime != auth.Cookie.Lifetime {
		t.Errorf("the browser would keep the cookie for %v", lifetime)
	}

	s.Clock.Advance(2 * margin)
	refused := open(late)
	want("a link past its time", refused, http.StatusUnauthorized)
	mustContain(t, string(testrig.Must(io.ReadAll(refused.Body))), "expired", "cairn dashboard")

	s.Clock.Advance(auth.Cookie.Lifetime - 3*margin)
	stream := with(cookie, dashboardProject+"/activity")
	want("a cookie in its last minutes", stream, http.StatusOK)
	s.Clock.Advance(2 * margin)
	want("a cookie past its time", with(cookie, "/v1/me"), http.StatusUnauthorized)
	if _, err := io.ReadAll(stream.Body); err != nil {
		t.Errorf("the expired cookie's stream did not end: %v", err)
	}
}
