package a2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/pkg/tiers"
)

// recorder is a Store that notes what the protocol asks of it. Its replies leave lists nil on purpose.
type recorder struct {
	mu      sync.Mutex
	calls   []string
	revoked atomic.Bool
}

func (r *recorder) note(operation, memoryID string, argument any) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	encoded, _ := json.Marshal(argument)
	r.calls = append(r.calls, fmt.Sprintf("%s %s", operation, encoded))
	if memoryID != "m1" {
		return apierr.NotFound("unknown memory_id %q", memoryID)
	}
	return nil
}

func (r *recorder) log() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.calls, "\n")
}

func (r *recorder) connect(_ context.Context, token string) (Store, error) {
	if token != "good" {
		return nil, apierr.New(http.StatusUnauthorized, "unknown token")
	}
	return r, nil
}

func (r *recorder) Check(context.Context) error {
	if r.revoked.Load() {
		return apierr.New(http.StatusUnauthorized, "revoked")
	}
	return nil
}

func (r *recorder) Open(_ context.Context, request schema.OpenStoreRequest) (schema.OpenedStore, error) {
	return schema.OpenedStore{MemoryID: "m1", Namespace: "default"}, r.note("open", "m1", request)
}

func (r *recorder) Store(_ context.Context, id string, entries []json.RawMessage) (schema.StoredEntries, error) {
	return schema.StoredEntries{Stored: []json.RawMessage{[]byte(`"plain"`)}}, r.note("store", id, entries)
}

func (r *recorder) Retrieve(_ context.Context, id string, query schema.EntryQuery) (schema.FoundEntries, error) {
	entry := tiers.Entry{Key: []byte(`{"n":18446744073709551617}`), Content: []byte("\"é\u0085\u2028🔑\""), UpdatedAt: time.Unix(5, 5e8)}
	return schema.FoundEntries{Entries: []schema.FoundEntry{{Entry: entry}}}, r.note("retrieve", id, query)
}

func (r *recorder) Forget(_ context.Context, id string, filter schema.EntryFilter) (schema.DeletedEntries, error) {
	return schema.DeletedEntries{Deleted: 1}, r.note("forget", id, filter)
}

func (r *recorder) Close(_ context.Context, id string) error { return r.note("close", id, id) }

const handshake = `{"type":"handshake/req","id":"hello","auth_token":"good","agent_caps":["streaming"]}`

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.500s\nlacks %s", text, part)
		}
	}
}

type rig struct {
	*testing.T
	*recorder
	server  *Server
	url     string
	elapsed atomic.Int64
	stop    context.CancelFunc
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, recorder: &recorder{}}
	r.server = NewServer(func(ctx context.Context, _, token string) (Store, error) { return r.connect(ctx, token) },
		func() time.Time { return time.Unix(0, r.elapsed.Load()) })
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.server.Serve(w, request, "shop", path.Base(request.URL.Path))
	}))
	t.Cleanup(web.Close)
	ctx, stop := context.WithCancel(t.Context())
	go r.server.Run(ctx)
	r.url, r.stop = web.URL, stop
	return r
}

func (r *rig) request(method, route, session, body string) *http.Response {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	r.Cleanup(cancel)
	request, _ := http.NewRequestWithContext(ctx, method, r.url+route, strings.NewReader(body))
	request.Header.Set(sessionHeader, session)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { response.Body.Close() })
	return response
}

func (r *rig) session() string {
	var reply map[string]string
	if err := json.NewDecoder(r.request("POST", "/session", "", "").Body).Decode(&reply); err != nil {
		r.Fatal(err)
	}
	return reply["session_id"]
}

func (r *rig) send(session, message string, wantStatus int) {
	r.Helper()
	if got := r.request("POST", "/send", session, message).StatusCode; got != wantStatus {
		r.Fatalf("sending %.80s gave %d, want %d", message, got, wantStatus)
	}
}

// stream opens the session's stream. Its result gives the next message, or "" at the end.
func (r *rig) stream(session string) func() string {
	lines := bufio.NewScanner(r.request("GET", "/stream", session, "").Body)
	return func() string {
		for lines.Scan() {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				return data
			}
		}
		if lines.Err() != nil {
			r.Error(lines.Err())
		}
		return ""
	}
}
