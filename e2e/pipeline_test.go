package e2e_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/nats-io/nats.go"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

const moneyRule = "We always keep money amounts in integer cents, never in floats."

func ruleTurn(id, rule string) event.Event {
	return servertest.Turn(id, events.ResponsePersisted{SessionID: id, Prompt: rule, Text: "Understood."})
}

func gitIn(t testing.TB, dir string, args ...string) string {
	t.Helper()
	output, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return string(output)
}

func connectService(s *servertest.Server, role auth.Role, subscriptions ...string) *events.Conn {
	token := s.Token(auth.Grant{Name: "runtime", Kind: auth.Service, Role: role})
	for _, name := range subscriptions {
		if err := s.ClientFor(token, testrig.Project).CreateSubscription(s.T.Context(), name); err != nil {
			s.T.Fatal(err)
		}
	}
	conn := testrig.Must(events.Connect(s.NATSURL, token))
	s.T.Cleanup(conn.Close)
	return conn
}

func mustFitSchema(t *testing.T, e event.Event) {
	t.Helper()
	document, _ := events.Schema(e.Type())
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", testrig.Must(jsonschema.UnmarshalJSON(bytes.NewReader(document)))); err != nil {
		t.Fatal(err)
	}
	if err := compiler.MustCompile("schema.json").Validate(testrig.Must(jsonschema.UnmarshalJSON(bytes.NewReader(e.Data())))); err != nil {
		t.Errorf("%s does not fit its schema: %v", e.Type(), err)
	}
}

func TestATurnBecomesAMemoryACommitAnAnnouncementAndACue(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	conn := connectService(s, auth.Writer, "indexer")
	const trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	turn := ruleTurn("turn-1", moneyRule)
	turn.SetExtension("traceparent", trace)
	mustFitSchema(t, turn)
	if err := conn.Publish(t.Context(), turn); err != nil {
		t.Fatal(err)
	}
	next := func() (announced event.Event) {
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		err := conn.Subscribe(ctx, testrig.Project, "indexer", func(_ context.Context, e event.Event) error { announced = e; stop(); return nil })
		if err != nil || announced.Context == nil {
			t.Fatalf("no announcement: %v", err)
		}
		mustFitSchema(t, announced)
		return announced
	}

	announced := next()
	stored := testrig.Data[events.MemoryStored]([]event.Event{announced}, events.TypeMemoryStored)[0]
	if m := stored.Memory; stored.Action != "created" || m.Confidence != 0.7 || m.Evidence[0].EventID != "turn-1" || announced.Extensions()["traceparent"] != trace {
		t.Errorf("announced %s", announced)
	}
	mustContain(t, gitIn(t, filepath.Join(s.Settings.ReposDir, testrig.Project), "show", stored.Commit+":"+stored.Memory.Path), "integer cents")

	reply := testrig.Must(conn.Cues(t.Context(), testrig.Project, schema.CueRequest{Query: "Should the refund's money amount be a float?"}))
	if len(reply.Cues) != 1 || reply.Cues[0].ID != stored.Memory.ID {
		t.Errorf("cues: %+v", reply)
	}
	if reply := testrig.Must(conn.Cues(t.Context(), testrig.Project, schema.CueRequest{Query: "Centre the logo on the login page"})); len(reply.Cues) != 0 {
		t.Errorf("an unrelated prompt got %+v", reply.Cues)
	}

	s.Publish(turn, ruleTurn("turn-2", moneyRule))
	if again := testrig.Data[events.MemoryStored]([]event.Event{next()}, events.TypeMemoryStored)[0]; again.Action != "reinforced" || again.Memory.Confidence != 0.75 {
		t.Errorf("a second session gave %+v", again)
	}
	testrig.Must(s.Client.DeleteMemory(t.Context(), stored.Memory.ID[:6]))
	if retired := next(); retired.Type() != events.TypeMemoryRetired {
		t.Errorf("a deletion announced %s", retired.Type())
	}
}

func structuredEvent(id, eventType, data string) string {
	return fmt.Sprintf(`{"specversion":"1.0","source":"/test","id":%q,"type":%q,"data":%s}`, id, eventType, data)
}

func TestBadEventsAreRefusedByNameAndBlockNothing(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	response := events.TypeResponsePersisted
	cases := []struct {
		body, cause string
		status      int
	}{
		{`{"specversion":`, "malformed JSON", 400},
		{`{"specversion":"1.0","type":"cairn.response.persisted","id":"1"}`, "source", 400},
		{structuredEvent("2", "cairn.response.persist", `{}`), `did you mean "cairn.response.persisted"`, 422},
		{structuredEvent("3", response, `{"project":"shop"}`), "text, prompt and steps", 422},
		{structuredEvent("4", response, `{"project":"shop","text":7}`), "data.text cannot be a JSON number", 422},
		{structuredEvent("5", response, `{"project":"../shop","text":"x"}`), "not a slug", 422},
		{structuredEvent("6", response, `{"project":"shop","text":"`+strings.Repeat("x", 1<<20+1)+`"}`), "1 MiB", 413},
		{structuredEvent("7", response, `{"project":"shop","steps":[`+strings.Repeat(`{"tool":"x"},`, 200)+`{"tool":"x"}]}`), "limit is 200", 413},
		{structuredEvent("8", events.TypeRunCompleted, `{"project":"shop","run_id":"1","status":"failed"}`), `did you mean "failure"`, 422},
	}
	publish := func(body string) {
		if err := s.Bus.Publish(t.Context(), &nats.Msg{Subject: events.Subject(testrig.Project, response), Data: []byte(body)})[0]; err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range cases {
		_, err := s.HTTP.Send(t.Context(), "POST", "/v1/events", "application/cloudevents+json", strings.NewReader(c.body))
		if problem, _ := err.(*schema.Problem); problem == nil || problem.Status != c.status || !strings.Contains(problem.Detail, c.cause) {
			t.Errorf("over HTTP, want %d naming %q; got %#v", c.status, c.cause, err)
		}
		publish(c.body)
	}
	publish(structuredEvent("9", response, `{"project":"other","text":"x"}`))
	publish(structuredEvent("dirty", response, `{"project":"shop","session_id":"a\u0000b","prompt":"`+moneyRule+`","text":"nul\u0000 and `+"\xff\xfe"+`"}`))
	s.Settle()

	var reasons []string
	for _, letter := range testrig.Must(s.Bus.DeadLetters(t.Context(), 0, 100)) {
		reasons = append(reasons, letter.Reason)
	}
	if len(reasons) != len(cases)+1 {
		t.Errorf("dead letters: %q", reasons)
	}
	for _, c := range cases {
		mustContain(t, strings.Join(reasons, "\n"), c.cause, "the subject's project")
	}
	if stats := testrig.Must(s.Client.Stats(t.Context(), "")); stats.Total != 1 {
		t.Errorf("the event behind the bad ones left %d memories", stats.Total)
	}
}

func TestABatchWithOneBadEventPublishesNone(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	err := s.Client.Publish(t.Context(), ruleTurn("good", moneyRule), servertest.Turn("empty", events.ResponsePersisted{}))
	mustContain(t, fmt.Sprint(err), "event 2 of 2")
	tooMany := make([]event.Event, events.MaxBatchEvents+1)
	for i := range tooMany {
		tooMany[i] = ruleTurn(fmt.Sprint(i), moneyRule)
	}
	mustContain(t, fmt.Sprint(s.Client.Publish(t.Context(), tooMany...)), "1000 events")
	if s.Settle(); s.Count(`SELECT count(*) FROM history`) != 0 {
		t.Error("part of a refused batch was stored")
	}
}

func TestAProjectThatIsOffIsSkippedAndAnAliasKeepsItsMemory(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(settings *config.Settings) {
		off := settings.Project
		off.Enabled = false
		settings.Projects["off"] = off
	})
	if err := s.HTTP.Do(t.Context(), "PUT", "/aliases/renamed", nil, nil); err != nil {
		t.Fatal(err)
	}
	s.Publish(servertest.Turn("1", events.ResponsePersisted{Project: "off", Prompt: moneyRule}),
		servertest.Turn("2", events.ResponsePersisted{Project: "renamed", Prompt: moneyRule}))
	page := testrig.Must(s.ClientFor(s.AdminToken, "renamed").Memories(t.Context(), schema.MemoryFilter{}))
	if len(page.Memories) != 1 || page.Memories[0].Project != testrig.Project || s.Count(`SELECT count(*) FROM history`) != 1 {
		t.Errorf("got %+v", page.Memories)
	}
}

func TestASecretPublishedStraightToNATSIsErased(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	secret := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	data := `{"project":"shop","prompt":"` + moneyRule + `","text":"I used ` + secret + `"}`
	encoded := base64.StdEncoding.EncodeToString([]byte(data))
	subject := events.Subject(testrig.Project, events.TypeResponsePersisted)
	s.Bus.Publish(t.Context(),
		&nats.Msg{Subject: subject, Data: []byte(structuredEvent("plain", events.TypeResponsePersisted, data))},
		&nats.Msg{Subject: subject, Data: []byte(structuredEvent(secret, events.TypeResponsePersisted, `{"project":"shop","text":"Done."}`))},
		&nats.Msg{Subject: subject, Data: []byte(structuredEvent("unknown-field", events.TypeResponsePersisted, `{"project":"shop","text":"Done.","extra":"`+secret+`"}`))},
		&nats.Msg{Subject: subject, Data: []byte(`{"broken": "` + secret)},
		&nats.Msg{Subject: subject, Data: []byte(`{"specversion":"1.0","source":"/t","id":"b","type":"wrong","data_base64":"` + encoded + `"}`)},
		&nats.Msg{Subject: subject, Data: []byte(data), Header: nats.Header{
			"Ce-Specversion": {"1.0"}, "ce-id": {"binary"}, "ce-source": {"/test"}, "ce-type": {events.TypeResponsePersisted},
		}})
	s.Settle()
	if turns, dead := s.Count(`SELECT count(*) FROM history`), s.Count(`SELECT count(*) FROM dead_letters`); turns != 4 || dead != 2 {
		t.Fatalf("%d turns and %d dead letters, want 4 and 2", turns, dead)
	}
	var rows string
	if err := s.DB.QueryRow(t.Context(), `SELECT (SELECT json_agg(h)::text FROM history h)`).Scan(&rows); err != nil {
		t.Fatal(err)
	}
	letters, _ := json.Marshal(testrig.Must(s.Bus.DeadLetters(t.Context(), 0, 10)))
	mustNotContain(t, rows+string(letters), secret, encoded)
	s.Stop()
	_ = filepath.WalkDir(s.Settings.DataDir, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(secret)) || bytes.Contains(content, []byte(encoded)) {
			t.Errorf("the secret is in %s", path)
		}
		return nil
	})
}

func TestAReplySubjectCannotReachAnotherProject(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Publish(ruleTurn("1", moneyRule))
	token := s.Token(auth.Grant{Name: "runtime", Kind: auth.Service, Role: auth.Writer})
	conn := testrig.Must(nats.Connect(s.NATSURL, nats.Token(token)))
	defer conn.Close()
	overheard := testrig.Must(s.Bus.Conn.SubscribeSync("cairn.events.other.>"))
	_ = s.Bus.Conn.Flush()

	_ = conn.PublishRequest("cairn.rpc.shop.cues", "cairn.events.other.memory.stored", []byte(`{"query":"money in integer cents"}`))
	_ = conn.PublishRequest("cairn.rpc.shop.cues", "cairn.in.other.response.persisted", []byte(`not JSON`))
	_ = conn.PublishRequest("cairn.in.shop.response.persisted", "cairn.in.other.response.persisted", testrig.Must(json.Marshal(ruleTurn("2", moneyRule))))
	testrig.Eventually(t, "the last event is stored", func() bool { return s.Count(`SELECT count(*) FROM history`) == 2 })
	s.Settle()
	if heard, _, _ := overheard.Pending(); heard != 0 || s.Count(`SELECT count(*) FROM dead_letters`) != 0 {
		t.Errorf("the other project heard %d messages, or has dead letters", heard)
	}
}
