// Package llmtest serves scripted replies in the wire formats of OpenAI's Chat Completions and Anthropic's Messages,
// and fails the test on a request that the real API would refuse.
package llmtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/platform/config"
)

// What the server expects, and the usage that it reports for each reply.
const (
	Key          = "key-of-the-test"
	Model        = "test-model"
	OutputTokens = 20
)

type object = map[string]any

// Reply is one scripted answer: Text, or a refusal; or an error with Status; or a Raw body.
type Reply struct {
	Text       string
	Refused    bool
	Status     int
	RetryAfter string
	Raw        string
	// Reads is the most input tokens that the reply reports, as from a server that cuts a request to its context.
	Reads int
}

// Request is what the server received.
type Request struct {
	Body string
	Time time.Time
}

// Server is a model's API on loopback.
type Server struct {
	t        testing.TB
	provider string
	url      string

	mu       sync.Mutex
	script   []Reply
	requests []Request
}

// EachProvider runs test once for each API.
func EachProvider(t *testing.T, test func(*testing.T, *Server)) {
	for _, provider := range []string{"openai", "anthropic"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			s := &Server{t: t, provider: provider}
			listener := httptest.NewServer(s)
			t.Cleanup(listener.Close)
			s.url = listener.URL
			test(t, s)
		})
	}
}

// Provider is "openai" or "anthropic".
func (s *Server) Provider() string { return s.provider }

// Configure points settings at the server.
func (s *Server) Configure(settings *config.Settings) {
	settings.LLM = config.LLM{Provider: s.provider, Model: Model, BaseURL: s.url + "/v1", APIKey: Key}
}

// Script forgets earlier requests, and sets the next replies. The last one repeats.
func (s *Server) Script(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.requests = replies, nil
}

// Requests returns those received since Script.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	check, encode := checkOpenAI, encodeOpenAI
	if s.provider == "anthropic" {
		check, encode = checkAnthropic, encodeAnthropic
	}
	var parsed request
	err := json.Unmarshal(body, &parsed)
	if err == nil {
		err = check(r, parsed)
	}
	if err != nil || parsed.Model != Model || len(s.script) == 0 {
		s.t.Errorf("unexpected request (%v): %s", err, body)
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	reply := s.script[min(len(s.requests), len(s.script)-1)]
	s.requests = append(s.requests, Request{Body: string(body), Time: time.Now()})

	w.Header().Set("Content-Type", "application/json")
	if reply.RetryAfter != "" {
		w.Header().Set("Retry-After", reply.RetryAfter)
	}
	w.WriteHeader(max(reply.Status, http.StatusOK))
	if reply.Raw != "" {
		fmt.Fprint(w, reply.Raw)
	} else if err := json.NewEncoder(w).Encode(encode(reply, min(len(body)/4, cmp.Or(reply.Reads, len(body))))); err != nil {
		s.t.Error(err)
	}
}
