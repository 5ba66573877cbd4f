package e2e_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/internal/server/postgres"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/pgtest"
	"github.com/cairn/cairn/internal/testkit/redacttest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

type secretsObject = map[string]any

const secretsSurvivors = "Since 3f786850e387550fdab836ed7e6dc881de23001b, tenant 123e4567-e89b-12d3-a456-426614174000 uses password = os.Getenv(\"DB_PASSWORD\")."

// secretsPlanter gives each field credentials of its own, so that a leak names its field.
type secretsPlanter struct {
	random  *rand.Rand
	planted map[string]string // where each secret's last bytes went
}

func (p *secretsPlanter) plant(field string, keep func(redacttest.Credential) bool) string {
	var lines []string
	for _, c := range redacttest.Credentials(p.random) {
		if keep(c) {
			p.planted[c.Secret[max(0, len(c.Secret)-10):]] = c.Kind + " in " + field
			lines = append(lines, c.String())
		}
	}
	return strings.Join(lines, "\n")
}

// all returns every kind, for a field of free text.
func (p *secretsPlanter) all(field string) string {
	return "\n" + p.plant(field, func(redacttest.Credential) bool { return true }) + "\n"
}

// one returns a single token, for a short field.
func (p *secretsPlanter) one(field string) string {
	return p.plant(field, func(c redacttest.Credential) bool { return c.Kind == "GitHub" })
}

func (p *secretsPlanter) event(via, eventType string, data secretsObject) secretsObject {
	return secretsObject{
		"specversion": "1.0", "type": eventType, "id": via + eventType + ":" + p.one(via+" id"), "source": "/agent/" + p.one(via+" source"),
		"subject": p.one(via + " subject"), "custom": p.one(via + " extension"), "datacontenttype": "application/json", "data": data,
	}
}

func (p *secretsPlanter) turn(via string) secretsObject {
	data := secretsObject{
		"project": testrig.Project,
		"prompt":  "From now on, never deploy " + via + " builds on a Friday. My own key is " + p.one(via+" rule") + ".",
		"text":    "Understood.",
		"steps": []secretsObject{{
			"tool": "Bash", "command": "deploy " + p.one(via+" command"), "exit_code": 1,
			"files": []string{p.one(via + " step file")}, "output": "error: refused " + p.one(via+" output"),
		}},
		"facets": secretsObject{p.one(via + " facet key"): p.one(via + " facet")}, "files": []string{p.one(via + " file")},
	}
	for _, field := range []string{"session_id", "run_id", "agent_id", "branch", "unknown"} {
		data[field] = p.one(via + " " + field)
	}
	return p.event(via, events.TypeResponsePersisted, data)
}

// pasted is a turn whose prompt and response hold every kind.
func (p *secretsPlanter) pasted() secretsObject {
	return p.event("pasted", events.TypeResponsePersisted, secretsObject{"project": testrig.Project, "prompt": p.all("prompt"), "text": p.all("text")})
}

func (p *secretsPlanter) run(via string) secretsObject {
	data := secretsObject{
		"project": testrig.Project, "status": "failure", "log": "Error: Cannot find module './" + p.one(via+" error") + "'" + p.all(via+" log"),
		"files_added": []string{p.one(via + " added")}, "files_changed": []string{p.one(via + " changed")},
		"merged_pr": secretsObject{"number": 1, "title": p.one(via + " title"), "body": p.all(via + " body")},
	}
	for _, field := range []string{"run_id", "workflow", "job", "branch", "commit_message"} {
		data[field] = p.one(via + " run's " + field)
	}
	return p.event(via, events.TypeRunCompleted, data)
}

// requests returns a body for each route that stores what it is sent.
func (p *secretsPlanter) requests() map[string]secretsObject {
	return map[string]secretsObject{
		"/memories": {
			"type": "gotcha", "category": "auth", "title": "Rotate " + p.one("title"), "content": secretsSurvivors + p.all("content"),
			"code_example": p.all("code_example"), "tags": []string{p.one("tag")}, "affected_files": []string{p.one("affected file")},
			"metadata": secretsObject{p.one("metadata key"): []string{p.all("metadata")}},
			"triggers": secretsObject{"commands": []string{p.one("command trigger")}, "errors": []string{p.one("error trigger")}},
		},
		"/cues": {"query": "rotate" + p.all("query"), "command": p.one("cue command"), "session_id": p.one("cue session")},
		"/sessions/" + p.one("session in a path") + "/set_goal": {"goal": "Rotate " + p.one("goal")},
		"/sessions/s/remember":    {"content": "The key is " + p.one("fact")},
		"/sessions/s/task_create": {"subject": "Revoke " + p.one("task"), "description": p.one("task description")},
	}
}

// secretsModel is a language model that finds no lesson, and keeps what it was sent.
type secretsModel struct {
	mu       sync.Mutex
	received bytes.Buffer
}

func (m *secretsModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, _ = io.Copy(&m.received, r.Body)
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, `{"choices": [{"finish_reason": "stop", "message": {"content": "{\"lessons\": []}"}}]}`)
}

func (m *secretsModel) wasAsked() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.received.Len() > 0
}

func TestPlantedCredentialsAreNowhere(t *testing.T) {
	t.Parallel()
	model := &secretsModel{}
	modelServer := httptest.NewServer(model)
	defer modelServer.Close()
	dir, database := datadir.Dir(t.TempDir()), pgtest.Database(t)
	user := newShell(t, "CAIRN_DATA_DIR="+string(dir), "CAIRN_DATABASE_URL="+database, "CAIRN_MODEL_DIR="+embedtest.Dir(t), "CAIRN_LOG_LEVELS=debug",
		"CAIRN_LLM_PROVIDER=openai", "CAIRN_LLM_MODEL=any", "CAIRN_LLM_BASE_URL="+modelServer.URL)
	user.run("up", "--detach", "--http", "127.0.0.1:0", "--nats", "127.0.0.1:0")
	t.Cleanup(func() { _, _, _ = user.try("", "down") })
	running, token := testrig.Must(dir.Running()), testrig.Must(dir.AdminToken())
	api := httpcall.New(httpcall.Endpoint{URL: running.URL, Token: token}, testrig.Project)
	post := func(path string, body, reply any) {
		t.Helper()
		if err := api.Do(t.Context(), http.MethodPost, path, body, reply); err != nil {
			t.Errorf("POST %s: %v", path, err)
		}
	}
	p := &secretsPlanter{random: rand.New(rand.NewPCG(5, 6)), planted: map[string]string{}}

	batch := testrig.Must(api.Encode([]secretsObject{p.turn("http"), p.pasted(), p.run("http")}))
	if err := api.Publish(t.Context(), "application/cloudevents-batch+json", batch); err != nil {
		t.Errorf("publish: %v", err)
	}
	conn := testrig.Must(nats.Connect(running.NATSURL, nats.Token(token)))
	defer conn.Close()
	for _, message := range [][2]string{
		{"response.persisted", string(testrig.Must(json.Marshal(p.turn("nats"))))},
		{"run.completed", string(testrig.Must(json.Marshal(p.run("nats"))))},
		{"response.persisted", "not JSON" + p.all("dead letter")},
	} {
		testrig.Must(conn.RequestWithContext(t.Context(), "cairn.in."+testrig.Project+"."+message[0], []byte(message[1])))
	}
	for path, body := range p.requests() {
		post(path, body, nil)
	}
	var store struct {
		ID string `json:"memory_id"`
	}
	post("/stores", secretsObject{"namespace": "n", "metadata": secretsObject{"a": p.one("store metadata")}}, &store)
	post("/stores/"+store.ID+"/store", secretsObject{"entries": []secretsObject{
		{"key": "k", "tier": "semantic", "content": secretsObject{"a": p.all("entry")}, "tags": []string{p.one("entry tag")}},
	}}, nil)
	settled := func() bool {
		var status struct{ Pending, Unwritten int }
		return api.Do(t.Context(), http.MethodGet, "/v1/status", nil, &status) == nil && status.Pending+status.Unwritten == 0
	}
	testrig.Eventually(t, "events to settle", settled)
	post("/distill", secretsObject{}, nil)
	testrig.Eventually(t, "distilled lessons to settle", settled)
	testrig.Eventually(t, "the turn with no session to reach the model", model.wasAsked)
	user.run("down")

	repository := filepath.Join(string(dir), "repos", testrig.Project)
	places := map[string][]byte{
		"the database":          testrig.Must(exec.Command(testrig.Must(postgres.Program("pg_dump")), database).Output()),
		"git history":           testrig.Must(exec.Command("git", "-C", repository, "log", "--all", "--patch").Output()),
		"requests to the model": model.received.Bytes(),
	}
	for place, content := range places {
		if !bytes.Contains(content, []byte("[REDACTED]")) {
			t.Errorf("nothing that was planted reached %s", place)
		}
	}
	mustContain(t, string(places["git history"]), secretsSurvivors, "builds on a Friday")
	err := filepath.WalkDir(string(dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			places[path], err = os.ReadFile(path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for place, content := range places {
		var leaks []string
		content = bytes.ToLower(content) // file names are in lower case
		for secret, origin := range p.planted {
			if bytes.Contains(content, []byte(strings.ToLower(secret))) {
				leaks = append(leaks, origin)
			}
		}
		if slices.Sort(leaks); len(leaks) > 0 {
			t.Errorf("%s holds %d secrets: %.600s", place, len(leaks), strings.Join(leaks, ", "))
		}
	}
}
