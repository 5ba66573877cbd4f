package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	centsRule   = "Never keep money as a float; use integer cents."
	centsPrompt = "Should the invoice total be a float or integer cents?"
)

// developer is a shell in a new repository of the server's project, whose hooks wait for a loaded machine.
type developer struct {
	*shell
	server *servertest.Server
	home   string
}

func newDeveloper(t *testing.T, server *servertest.Server) *developer {
	d := &developer{server: server, home: t.TempDir()}
	d.shell = newShell(t, "HOME="+d.home, "CAIRN_URL="+server.HTTP.URL, "CAIRN_TOKEN="+server.HTTP.Token, "CAIRN_HOOK_TIMEOUT=1m")
	d.git("init", "--initial-branch=main")
	d.git("remote", "add", "origin", "https://example.com/"+server.HTTP.Project)
	return d
}

func (d *developer) git(args ...string) string {
	d.t.Helper()
	out, err := exec.Command("git", append([]string{"-C", d.dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		d.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (d *developer) write(path, content string) {
	d.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(d.dir, path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		d.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

func (d *developer) commit() {
	d.git("add", "--all")
	d.git("commit", "--message=Change")
}

// hook runs one hook, which must succeed and leave stderr empty. Fields are pairs of a name and a value.
func (d *developer) hook(agent, event, session string, fields ...any) string {
	d.t.Helper()
	payload := map[string]any{"hook_event_name": event, "session_id": session, "cwd": d.dir}
	for pair := range slices.Chunk(fields, 2) {
		payload[pair[0].(string)] = pair[1]
	}
	stdout, stderr, err := d.try(string(testrig.Must(json.Marshal(payload))), "hook", agent)
	if err != nil || stderr != "" {
		d.t.Fatalf("the %s hook: %v\n%s", event, err, stderr)
	}
	return stdout
}

func (d *developer) turnsAbout(query string) int {
	d.server.Settle()
	var reply schema.HistoryReply
	if err := d.server.HTTP.Do(context.Background(), http.MethodPost, "/history/search", schema.HistoryRequest{Query: query}, &reply); err != nil {
		d.t.Fatal(err)
	}
	return len(slices.DeleteFunc(reply.Results, func(r schema.HistoryResult) bool { return !strings.Contains(r.Text, query) }))
}

func claudeExchange(dir, session, prompt, response string) string {
	const record = `{"type":%q,"sessionId":%q,"cwd":%q,"message":{"content":%q}}` + "\n"
	return fmt.Sprintf(record, "user", session, dir, prompt) + fmt.Sprintf(record, "assistant", session, dir, response)
}

func TestAgentsFromInitToUninstall(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	d.write("AGENTS.md", "- "+centsRule+"\n")
	d.write("CLAUDE.md", "@AGENTS.md\n")
	d.write("tax/.cursor/rules/rates.mdc", "---\nglobs: *.go\n---\nAlways look a rate up by the invoice date.\n")
	d.write(".gemini/settings.json", "{\n  // Ours\n  \"theme\": \"dark\"\n}\n")
	d.commit()
	d.write(filepath.Join(d.home, ".claude/projects/a/s1.jsonl"), claudeExchange(d.dir, "s1", "Rename the zeppelin module", "Renamed."))
	d.write(filepath.Join(d.home, ".claude/projects/b/s2.jsonl"), claudeExchange(t.TempDir(), "s2", "Another zeppelin project", "Done."))

	mustContain(t, d.run("init", "--dry-run"), ".claude/settings.json", "1 turn", centsRule[:20])
	mustContain(t, d.fail("init"), "--yes")
	if changed := d.git("status", "--porcelain"); changed != "" {
		t.Fatalf("a dry run or a refusal changed\n%s", changed)
	}
	mustContain(t, d.run("init", "--yes", "--agent", "claude-code,cursor,gemini"), "2 new", "from AGENTS.md")
	mustContain(t, d.run("init", "--yes", "--agent", "claude-code,cursor,gemini"), "No file needs to change", "0 new, 2 already known")
	if report := d.run("doctor"); strings.Count(report, "its turn was accepted") != 3 {
		t.Errorf("doctor said\n%s", report)
	}

	for agent, readsTheFile := range map[string]bool{"claude-code": true, "codex": true, "gemini": false} {
		if told := d.hook(agent, "UserPromptSubmit", agent, "prompt", centsPrompt); strings.Contains(told, centsRule) == readsTheFile {
			t.Errorf("%s was told %q", agent, told)
		}
	}
	mustContain(t, d.hook("claude-code", "PostToolUse", "s3", "tool_name", "Read", "tool_input", map[string]string{"file_path": d.dir + "/tax/eu/vat.go"}), "invoice date")

	d.hook("claude-code", "UserPromptSubmit", "s1", "prompt", "Rename the zeppelin module")
	d.hook("claude-code", "Stop", "s1", "last_assistant_message", "Renamed.")
	if turns := d.turnsAbout("zeppelin"); turns != 1 {
		t.Errorf("a turn that was imported twice and hooked counts %d times", turns)
	}
	d.run("uninstall", "--yes")
	if changed := d.git("status", "--porcelain"); changed != "" {
		t.Errorf("uninstall left\n%s", changed)
	}
}

func TestAgentsTurnsOutlastAFailingServer(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	healthy := d.env
	for name, handler := range map[string]http.HandlerFunc{
		"refusing": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"a page":   func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in") },
		"down":     nil,
	} {
		stub := httptest.NewServer(handler)
		if handler == nil {
			stub.Close()
		}
		d.env = append(slices.Clone(healthy), "CAIRN_URL="+stub.URL)
		if told := d.hook("codex", "UserPromptSubmit", name, "prompt", "Moor the zeppelin") + d.hook("codex", "Stop", name, "last_assistant_message", name); told != "" {
			t.Errorf("%s: the agent was told %q", name, told)
		}
		stub.Close()
	}
	for _, args := range [][]string{{"hook"}, {"hook", "codex"}, {"hook", "nobody", "--unknown"}, {"--json", "hook", "codex"}} {
		if stdout, stderr, err := d.try("\x00not JSON", args...); err != nil || stdout+stderr != "" {
			t.Errorf("%v: %v %s%s", args, err, stdout, stderr)
		}
	}
	d.env = healthy
	d.hook("codex", "SessionStart", "next")
	testrig.Eventually(t, "the spool to be sent", func() bool { return d.turnsAbout("zeppelin") == 3 })
}

func TestACheckFromAnOldCheckoutChangesNothing(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	d := newDeveloper(t, s)
	d.write("README.md", "A shop.\n")
	d.commit()
	remote := gittest.Bare(t)
	d.git("branch", "--move", "main")
	d.git("remote", "add", "team", remote.Dir)
	d.git("push", "--set-upstream", "team", "main")
	teammate := remote.CloneTo(t.TempDir())
	teammate.Write("pay/refund.go", "package pay\n")
	teammate.Publish("Add refunds")
	testrig.Must(s.Client.CreateMemory(t.Context(), schema.NewMemory{
		Type: schema.TypeGotcha, Category: "api", Title: "Refunds are slow", Content: "A refund takes a day.", AffectedFiles: []string{"pay/refund.go"},
	}))

	mustContain(t, d.fail("check"), "nothing was changed", "behind team/main", "git pull")
	mustContain(t, d.run("list", "--status", "active"), "Refunds are slow")
	d.git("pull")
	mustContain(t, d.run("check"), "0 stale, 0 confirmed", "1 whose code is as it was")
}

func TestAgentsCheckAndPromote(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	d.write("pay/retry.go", "package pay\n\nfunc retryCharge() {}\n")
	d.write("notes.md", "- Always load the rates in `tax/rates.go` before the first invoice.\n")
	d.write("tax/rates.go", "package tax\n")
	d.commit()
	d.run("import", "notes.md")
	retry := testrig.Must(d.server.Client.CreateMemory(t.Context(), schema.NewMemory{
		Type: schema.TypeGotcha, Category: "api", Title: "Retries charge twice", Content: "`retryCharge` needs an idempotency key.",
	}))
	mustContain(t, d.run("promote", retry.ID[:8]), "+++ b/AGENTS.md", "+- **Retries charge twice.** `retryCharge` needs")

	d.git("mv", "tax/rates.go", "tax/table.go")
	d.write("pay/retry.go", "package pay\n")
	d.commit()
	mustContain(t, d.run("check"), "1 stale, 1 confirmed by a rule file", "tax/rates.go → tax/table.go")
	mustContain(t, d.run("list", "--status", "stale"), "Retries charge twice")
	mustContain(t, d.run("list", "--status", "active", "--json"), "`tax/table.go` before")

	d.git("revert", "--no-edit", "HEAD")
	mustContain(t, d.run("check"), "restored", "0 stale, 1 confirmed by a rule file")
	d.run("promote", retry.ID, "--write")
	d.commit()
	d.run("check")
	for agent, readsTheFile := range map[string]bool{"codex": true, "gemini": false} {
		if told := d.hook(agent, "SessionStart", agent); strings.Contains(told, "idempotency") == readsTheFile {
			t.Errorf("after the promotion, %s was told %q", agent, told)
		}
	}
}
