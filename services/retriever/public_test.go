package retriever

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func (r *rig) request(subject, body string) *nats.Msg {
	return testrig.Must(r.Bus.Conn.Request(subject, []byte(body), time.Minute))
}

func TestPublicEndpoints(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.ExtraSensitivePatterns = []string{`ACCT\d+`} })
	m := r.add(cents, func(m *memories.Record) { m.Scope = schema.ScopePersonal })
	r.addTurn("turn-1", "s", "the checkout page is slow", r.Now())
	if err := r.Aliases.Add(t.Context(), "old-name", testrig.Project); err != nil {
		t.Fatal(err)
	}
	progress := testrig.Must(r.Bus.Conn.SubscribeSync(bus.ProgressSubject(testrig.Project)))

	var reply schema.CueReply
	answer := r.request("cairn.rpc.old-name.cues", `{"query": "`+aboutCents+`\u0000 ACCT42", "user_id": "builder"}`)
	if err := json.Unmarshal(answer.Data, &reply); err != nil || len(reply.Cues) != 1 {
		t.Fatalf("got %s", answer.Data)
	}
	event := string(testrig.Must(progress.NextMsg(time.Minute)).Data)
	if !strings.Contains(event, m.ID) || strings.Contains(event, "ACCT42") || r.Count(`SELECT count(*) FROM retrievals WHERE query NOT LIKE '%ACCT42%'`) != 1 {
		t.Errorf("want a redacted record and progress event, got %s", event)
	}

	for _, c := range []struct{ subject, body, status, want string }{
		{"shop.cues", `{"query": "` + aboutCents + `"}`, "", `"cues":[]`},
		{"shop.briefing", ``, "", `"memories":[]`},
		{"shop.briefing", `{"user_id": "builder"}`, "", m.ID},
		{"shop.history", `{"query": "checkout", "user_id": "builder"}`, "", "turn-1"},
		{"shop.history", `{"query": "checkout"}`, "", `"results":[]`},
		{"shop.history", `{}`, "422", "query is required"},
		{"shop.cues", `{"query": `, "422", "JSON"},
		{"shop.cues", `{"query": 7}`, "422", "query"},
		{"shop.cues", `{"limit": 201}`, "422", "200"},
		{"shop.cues", `{"type": "gotcah"}`, "422", "gotcha"},
		{"shop.cues", `{"query": "` + strings.Repeat("a ", 1<<19-1) + `"}`, "", `"cues":[]`},
		{"shop.cues", `{"query": "` + strings.Repeat("a ", 1<<19+1) + `"}`, "413", "1 MiB"},
		{"Shop.cues", `{}`, "422", "slug"},
	} {
		got := r.request("cairn.rpc."+c.subject, c.body)
		if status := got.Header.Get(micro.ErrorCodeHeader); status != c.status || !strings.Contains(string(got.Data), c.want) {
			t.Errorf("%s %.60s: got %s %s, want %s with %q", c.subject, c.body, status, got.Data, c.status, c.want)
		}
	}
}

func TestAReplyGoesOnlyToAnInbox(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	elsewhere := testrig.Must(r.Bus.Conn.SubscribeSync("elsewhere"))
	if err := r.Bus.Conn.PublishRequest("cairn.rpc.shop.briefing", "elsewhere", []byte(`{"session_id": "s"}`)); err != nil {
		t.Fatal(err)
	}
	for range 3 {
		r.request("cairn.rpc.shop.briefing", `{"session_id": "s"}`)
	}
	if pending, _, _ := elsewhere.Pending(); pending != 0 || r.Count(`SELECT count(*) FROM retrievals`) != 3 {
		t.Error("a request was answered outside the inboxes")
	}
}
