// Package mockmodel stands in for a coding agent's model. It speaks enough of the Anthropic Messages, OpenAI Responses,
// Chat Completions and Gemini APIs to play a script, and records what it was sent.
package mockmodel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Reply is one answer of the model: some text, a tool call, or both.
type Reply struct {
	Text string
	// Shell runs a command with whichever shell tool the agent declares.
	Shell string
	// Tool calls the declared tool whose name ends like this, so "set_goal" finds it under any agent's prefix.
	Tool  string
	Input map[string]any
}

// Request is one call to the model.
type Request struct {
	// Body is the JSON as it was sent, and Text every string in it, unescaped, one to a line.
	Body, Text string
	// Tools are the tools that it declares. An agent's side requests, such as for a title, declare none.
	Tools []string
}

// Model is a running mock.
type Model struct {
	// URL is its address. Each API is under its usual path.
	URL string

	t        testing.TB
	mu       sync.Mutex
	script   []Reply
	answer   func(Request) Reply
	requests []Request
	onFirst  func()
}

// Start serves on loopback until the test ends.
func Start(t testing.TB) *Model {
	m := &Model{t: t, answer: func(Request) Reply { return Reply{Text: "Done."} }}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Script forgets the requests so far, and gives the replies to the next ones that declare tools.
func (m *Model) Script(replies ...Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script, m.requests = replies, nil
}

// Otherwise answers side requests, and those after the end of the script. The default says "Done.".
func (m *Model) Otherwise(answer func(Request) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answer = answer
}

// OnFirstRequest runs a function before the next reply of the script is given, while the agent waits for it.
func (m *Model) OnFirstRequest(run func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.onFirst = run
}

// Requests gives every request since the script began.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Conversation gives the requests that declare tools: the nth is the one that the script's nth reply answered.
func (m *Model) Conversation() []Request {
	return slices.DeleteFunc(m.Requests(), func(r Request) bool { return len(r.Tools) == 0 })
}

// An api writes a reply in one vendor's form.
type api func(out stream, reply answer)

// An answer is a Reply with its tool found among those declared.
type answer struct {
	id, text string
	// call has no name if no tool is called.
	call  tool
	input map[string]any
}

func (a answer) arguments() string {
	encoded, _ := json.Marshal(a.input) // A script holds plain values.
	return string(encoded)
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	var write api
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		write = anthropicMessages
	case strings.HasSuffix(path, "/responses"):
		write = openAIResponses
	case strings.HasSuffix(path, "/chat/completions"):
		write = chatCompletions
	case strings.HasSuffix(strings.ToLower(path), "generatecontent"):
		write = geminiContent
	}
	if write == nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return // The agent has gone.
	}
	body := gjson.ParseBytes(data)
	out := stream{w, body.Get("stream").Bool() || strings.Contains(r.URL.Path, ":stream")}
	write(out, m.next(body))
}

func (m *Model) next(body gjson.Result) answer {
	tools := declaredTools(body)
	request := Request{Body: body.Raw, Text: strings.Join(stringsIn(body), "\n")}
	for _, declared := range tools {
		request.Tools = append(request.Tools, declared.name)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	var reply Reply
	if len(tools) > 0 && len(m.script) > 0 {
		if m.onFirst != nil {
			m.onFirst()
			m.onFirst = nil
		}
		reply, m.script = m.script[0], m.script[1:]
	} else {
		reply = m.answer(request)
	}
	a := answer{id: newID(), text: reply.Text}
	var err error
	if a.call, a.input, err = reply.toolCall(tools); err != nil {
		m.t.Errorf("mock model: %v among %v", err, request.Tools)
		a.text = "The script cannot go on."
	}
	return a
}

func stringsIn(value gjson.Result) []string {
	if value.Type == gjson.String {
		return []string{value.Str}
	}
	var found []string
	if value.Type == gjson.JSON {
		for _, member := range value.ForEach {
			found = append(found, stringsIn(member)...)
		}
	}
	return found
}

// A stream sends server-sent events, or one JSON body if the agent did not ask for a stream.
type stream struct {
	w         http.ResponseWriter
	streaming bool
}

type object = map[string]any

func (s stream) send(value object) {
	encoded, _ := json.Marshal(value) // A script holds plain values.
	if !s.streaming {
		s.w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(s.w, "%s", encoded)
		return
	}
	s.w.Header().Set("Content-Type", "text/event-stream")
	if name, named := value["type"]; named {
		fmt.Fprintf(s.w, "event: %s\n", name)
	}
	fmt.Fprintf(s.w, "data: %s\n\n", encoded)
}
