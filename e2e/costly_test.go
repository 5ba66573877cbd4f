package e2e_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

const turnEnvelope = `{"specversion":"1.0","type":"cairn.response.persisted","source":"/test","id":"1",`

// upload is a request whose body has been announced, and of which only the start has been sent.
type upload struct {
	t *testing.T
	net.Conn
}

func beginUpload(s *servertest.Server, t *testing.T, token, path, contentType string, length int, start string) upload {
	conn := testrig.Must(net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")))
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(2 * time.Minute))
	const head = "POST %s HTTP/1.1\r\nHost: cairn\r\nAuthorization: Bearer %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s"
	testrig.Must(fmt.Fprintf(conn, head, path, token, contentType, length, start))
	return upload{t, conn}
}

func (u upload) want(status int, words string) *http.Response {
	u.t.Helper()
	response := testrig.Must(http.ReadResponse(bufio.NewReader(u), nil))
	defer response.Body.Close()
	if body := string(testrig.Must(io.ReadAll(response.Body))); response.StatusCode != status || !strings.Contains(body, words) {
		u.t.Errorf("got %d %.300s, want %d with %q", response.StatusCode, body, status, words)
	}
	return response
}

// Each body is refused on its first kilobytes, with the rest unsent. That is what caps the server's memory and time.
func TestCostlyBodiesAreRefusedBeforeTheyHaveArrived(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	const memories = "/v1/projects/shop/memories"
	for _, costly := range []struct{ path, contentType, start, limit string }{
		{"/v1/events", cloudevent.Structured, turnEnvelope + `"data":{"steps":[` + strings.Repeat("{},", 300), "200 steps"},
		{"/v1/events", cloudevent.Structured, turnEnvelope + `"data":{"files":[` + strings.Repeat(`"",`, 200_001), "200000 values"},
		{"/v1/events", cloudevent.Batch, "[" + strings.Repeat("0,", 1001), "1000 events"},
		{memories, "application/json", `{"metadata":` + strings.Repeat(`{"a":`, 300), "200 levels"},
		{memories, "application/json", `{"tags":[` + strings.Repeat("{},", 100_001), "100000 objects"},
		{"/v1/projects/shop/stores/a/store", "application/json", `{"entries":[` + strings.Repeat("0,", schema.MaxEntries), "entries"},
	} {
		const length = 6 << 20
		u := beginUpload(s, t, s.AdminToken, costly.path, costly.contentType, length, costly.start)
		u.want(http.StatusRequestEntityTooLarge, costly.limit)
		// A client that reads nothing until it has sent everything must not find the connection broken.
		if _, err := u.Write(make([]byte, length-len(costly.start))); err != nil {
			t.Errorf("sending the rest after %q: %v", costly.limit, err)
		}
	}
	ancient := turnEnvelope + `"time":"0000-06-01T00:00:00Z","data":{"project":"shop","text":"Done."}}`
	beginUpload(s, t, s.AdminToken, "/v1/events", cloudevent.Structured, len(ancient), ancient).want(http.StatusUnprocessableEntity, "year 1")
}

func TestStalledBodiesEndAndKeepOutOnlyLargeRequests(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	stranger := beginUpload(s, t, "", "/v1/events", cloudevent.Structured, 1000, "{")
	answers := make(chan *http.Response, 3)
	for range cap(answers) {
		u := beginUpload(s, t, s.AdminToken, "/v1/events", cloudevent.Structured, 64<<20, turnEnvelope)
		go func() {
			response, _ := http.ReadResponse(bufio.NewReader(u), nil) // a nil one fails the test below
			answers <- response
		}()
	}
	if third := <-answers; third.StatusCode != http.StatusServiceUnavailable || third.Header.Get("Retry-After") == "" {
		t.Errorf("the third large request got %s, %v", third.Status, third.Header)
	}
	s.Publish(servertest.Turn("small", events.ResponsePersisted{Text: "Done."}))
	for range 2 {
		if stalled := <-answers; stalled.StatusCode != http.StatusRequestTimeout {
			t.Errorf("a stalled request got %s", stalled.Status)
		}
	}
	if _, err := io.ReadAll(stranger); err != nil {
		t.Errorf("the connection without a token was not closed: %v", err)
	}
}

func TestALargeLogIsRedactedInPiecesAndArrivesWhole(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	const password = "otter417creek"
	line := "é \"ok\"\t\x1b[36mpassword\x1b[0m=" + password + "\n"
	log := strings.Repeat(line, 3<<20/len(line)) + "Error: the ledger is closed\n"
	run := func(id, log string) events.RunCompleted {
		return events.RunCompleted{Project: testrig.Project, RunID: id, Status: events.RunFailure, Log: log}
	}
	s.Publish(testrig.Must(events.New(events.TypeRunCompleted, "/ci", "small", run("small", "Error: no lint rules"))),
		testrig.Must(events.New(events.TypeRunCompleted, "/ci", "large", run("large", log))))
	var stored []byte
	if err := s.DB.QueryRow(t.Context(), `SELECT log FROM runs WHERE event_id = 'large'`).Scan(&stored); err != nil {
		t.Fatal(err)
	}
	if got := string(testrig.Must(io.ReadAll(s2.NewReader(bytes.NewReader(stored))))); got != strings.ReplaceAll(log, password, "[REDACTED]") {
		t.Errorf("the stored log is %d bytes, and begins %.100q", len(got), got)
	}
}

func TestCostlyMemoriesAreRefusedAndStoredOnesBreakNothing(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	costlyGlob := strings.Repeat("{*,*}", 40) + "x"
	entry := schema.NewMemory{Type: schema.TypeCue, Title: "Ledger", Content: "Amounts are integer cents."}
	var m schema.Memory
	if err := s.HTTP.Do(t.Context(), http.MethodPost, "/memories", entry, &m); err != nil {
		t.Fatal(err)
	}
	withGlob := map[string]any{"triggers": schema.Triggers{Paths: []string{costlyGlob}}}
	if err := s.HTTP.Do(t.Context(), http.MethodPatch, "/memories/"+m.ID, withGlob, nil); err == nil || !strings.Contains(err.Error(), "256 alternatives") {
		t.Errorf("a costly trigger gave %v", err)
	}

	s.Settle()
	deep := strings.Repeat(`{"a":`, 9998) + "1" + strings.Repeat("}", 9998)
	testrig.Must(s.DB.Exec(t.Context(), `UPDATE memories SET metadata = $1, triggers = $2`, []byte(deep), withGlob["triggers"]))
	s.Restart()
	for _, call := range []struct {
		method, path string
		body         any
	}{
		{http.MethodGet, "/memories", nil},
		{http.MethodPost, "/briefing", map[string]any{}},
		{http.MethodPost, "/cues", map[string]any{"query": "Are amounts integer cents?", "files": []string{"services/billing/invoice.go"}}},
		{http.MethodPatch, "/memories/" + m.ID, map[string]any{"tags": []string{"money"}}},
	} {
		var reply json.RawMessage
		if err := s.HTTP.Do(t.Context(), call.method, call.path, call.body, &reply); err != nil || !bytes.Contains(reply, []byte("integer cents")) {
			t.Errorf("%s %s: %v, %.200s", call.method, call.path, err, reply)
		}
	}
	s.Settle()
}

func TestNATSRequestsHaveARateLimit(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(settings *config.Settings) { settings.RateLimit = 1 })
	conn := testrig.Must(nats.Connect(s.NATSURL, nats.Token(s.AdminToken)))
	defer conn.Close()
	ask := func(project string) string {
		return testrig.Must(conn.Request("cairn.rpc."+project+".briefing", nil, time.Minute)).Header.Get(micro.ErrorCodeHeader)
	}
	testrig.Eventually(t, "a request is refused", func() bool { return ask("shop") == "429" })
	if code := ask("other"); code != "" {
		t.Errorf("another project's request gave %s", code)
	}
}

func TestConfigChecksTheRulesFile(t *testing.T) {
	t.Parallel()
	user := newShell(t, "CAIRN_DISTILL_RULES=rules.yaml")
	if err := os.WriteFile(filepath.Join(user.dir, "rules.yaml"), []byte("rules: [unclosed"), 0o600); err != nil {
		t.Fatal(err)
	}
	mustContain(t, user.fail("config"), "rules.yaml")
}

func TestPublishTakesTheProjectFromItsEvents(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	user := newShell(t, "CAIRN_URL="+s.URL, "CAIRN_TOKEN="+s.AdminToken)
	user.dir = "/" // no project can be named after it
	stdout, stderr, err := user.try(turnEnvelope+`"data":{"project":"billing","text":"Done."}}`, "publish", "--wait")
	if err != nil || s.Count(`SELECT count(*) FROM history WHERE project = 'billing'`) != 1 {
		t.Errorf("%v: %s%s", err, stdout, stderr)
	}
}
