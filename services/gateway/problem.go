package gateway

import (
	"encoding/json"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/pkg/schema"
)

// serve routes a request, and answers one that fits no route with a problem in place of the mux's plain text.
func (s *Service) serve(w http.ResponseWriter, request *http.Request) {
	defer s.meter(w, request).release()
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if allowEmbedding(w, request) {
		return
	}
	// The mux would redirect to the cleaned path, and a client that followed would delete something that it did not name.
	if escaped := request.URL.EscapedPath(); request.Method == http.MethodDelete && path.Clean(escaped) != strings.TrimSuffix(escaped, "/") {
		s.writeProblem(w, apierr.Invalid("the path %.200q must not have an empty, . or .. part", escaped))
		return
	}
	fallback, pattern := s.mux.Handler(request)
	if pattern != "" {
		s.mux.ServeHTTP(w, request)
		return
	}
	verdict := &statusOnly{ResponseWriter: w}
	fallback.ServeHTTP(verdict, request)
	s.writeProblem(w, apierr.New(verdict.status, "no route for %s %.200s: /v1/openapi.json lists them", request.Method, request.URL.EscapedPath()))
}

// statusOnly keeps a handler's headers and status, and drops its body.
type statusOnly struct {
	http.ResponseWriter
	status int
}

func (w *statusOnly) WriteHeader(status int)      { w.status = status }
func (w *statusOnly) Write(p []byte) (int, error) { return len(p), nil }

func (s *Service) writeProblem(w http.ResponseWriter, err error) {
	shown := rpc.Public(err, s.env.Logger)
	if shown.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	switch shown.Status {
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "2")
	}
	problem, _ := json.Marshal(schema.Problem{Status: shown.Status, Title: http.StatusText(shown.Status), Detail: shown.Detail})
	problem = append(problem, '\n')
	w.Header().Set("Content-Type", "application/problem+json")
	// With its length, the answer is complete for the client even while the rest of a refused body is being read.
	w.Header().Set("Content-Length", strconv.Itoa(len(problem)))
	w.WriteHeader(shown.Status)
	_, _ = w.Write(problem) // the client has gone
}

// writeJSON answers a raw route. A failed write means that the client has gone, so there is no one to tell.
func writeJSON(w http.ResponseWriter, status int, value any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
	return nil
}
