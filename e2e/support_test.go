package e2e_test

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

// shellOn is a user's shell that is signed in to a server, in testrig.Project.
func shellOn(s *servertest.Server, token string, env ...string) *shell {
	return newShell(s.T, append(env, "CAIRN_URL="+s.URL, "CAIRN_TOKEN="+token, "CAIRN_PROJECT="+testrig.Project)...)
}

// mustCall calls a route as the administrator.
func mustCall[Out any](s *servertest.Server, method, path string, in any) (out Out) {
	s.T.Helper()
	if err := s.HTTP.Do(s.T.Context(), method, path, in, &out); err != nil {
		s.T.Fatal(err)
	}
	return out
}

// sendRequest takes headers as name, value, name, value. The reply is closed when the test ends.
func sendRequest(t testing.TB, method, url, body string, headers ...string) *http.Response {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	request := testrig.Must(http.NewRequestWithContext(ctx, method, url, strings.NewReader(body)))
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response := testrig.Must(http.DefaultClient.Do(request))
	t.Cleanup(func() { response.Body.Close() })
	return response
}

// requestAs sends JSON with a token, which may be empty. It returns the reply's status and body, or of a stream only the status.
func requestAs(t testing.TB, method, url, token, body string) (int, string) {
	t.Helper()
	contentType := "application/json"
	if strings.Contains(body, "specversion") {
		contentType = cloudevent.Structured
	}
	headers := []string{"Content-Type", contentType, "Accept", "application/json, text/event-stream"}
	if token != "" {
		headers = append(headers, "Authorization", "Bearer "+token)
	}
	response := sendRequest(t, method, url, body, headers...)
	defer response.Body.Close()
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return response.StatusCode, ""
	}
	return response.StatusCode, string(testrig.Must(io.ReadAll(response.Body)))
}
