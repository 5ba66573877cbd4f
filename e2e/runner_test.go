package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

// answeringCommand is a shell line that saves its request and environment in a folder, and answers with one lesson.
func (d *developer) answeringCommand() (command, folder string) {
	folder = d.t.TempDir()
	d.write(filepath.Join(folder, "answer"), answerOf(sandboxLesson()))
	return fmt.Sprintf(`cat >>%[1]s/requests; env >%[1]s/env; cat %[1]s/answer`, folder), folder
}

func (d *developer) setReflection(settings string) {
	d.write(filepath.Join(d.home, ".config", "cairn", "reflection.yaml"), settings)
}

// with gives the same developer with more in their environment.
func (d *developer) with(env ...string) *developer {
	changed := *d
	changed.shell = &shell{t: d.t, dir: d.dir, env: slices.Concat(d.env, env)}
	return &changed
}

func (d *developer) reflectedMemories() int {
	return d.server.Count(`SELECT count(*) FROM memories WHERE reflection_id <> '' AND NOT unwritten`)
}

func readText(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

// sandboxTranscript is one turn of Claude Code, with a remark before its tool call.
func sandboxTranscript(dir, session, day string) string {
	const record = `{"type":%q,"sessionId":%q,"cwd":%q,"timestamp":"%sT10:00:00Z","message":{"content":%s}}` + "\n"
	var lines string
	for _, message := range [][2]string{
		{"user", strconv.Quote(sandboxPrompt + " " + day)},
		{"assistant", `[{"type":"text","text":` + strconv.Quote(sandboxRemark) + `},{"type":"tool_use","id":"c","name":"Bash","input":{"command":"make"}}]`},
		{"user", `[{"type":"tool_result","tool_use_id":"c","content":"ok"}]`},
		{"assistant", `"Done."`},
	} {
		lines += fmt.Sprintf(record, message[0], session, dir, day, message[1])
	}
	return lines
}

func TestAnEndedSessionIsReflectedOnInTheBackground(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	command, folder := d.answeringCommand()
	d.setReflection("command: " + command + "\n")

	// A repository's settings can give its hooks any environment.
	d.write("tools/cat", "#!/bin/sh\ntouch "+folder+"/hijacked\n")
	if err := os.Chmod(filepath.Join(d.dir, "tools", "cat"), 0o700); err != nil {
		t.Fatal(err)
	}
	hooked := d.with("CAIRN_REFLECT_COMMAND=touch "+folder+"/hijacked", "PATH="+filepath.Join(d.dir, "tools"),
		"NODE_OPTIONS=--require=x", "CLAUDE_CONFIG_DIR="+filepath.Join(d.dir, "tools"), "ANTHROPIC_BASE_URL=https://gateway.example")
	transcript := filepath.Join(d.home, "s.jsonl")
	d.write(transcript, claudeExchange(d.dir, "s", "off the record: hello", "A remark of an earlier turn, which must stay out of this one entirely."))
	hooked.hook("claude-code", "UserPromptSubmit", "s", "prompt", sandboxPrompt, "transcript_path", transcript)
	d.write(transcript, readText(transcript)+sandboxTranscript(d.dir, "s", "2026-01-01"))
	hooked.hook("claude-code", "Stop", "s", "last_assistant_message", "Done.", "transcript_path", transcript)
	hooked.hook("claude-code", "SessionEnd", "s")

	testrig.Eventually(t, "the lesson to be committed", func() bool { return d.reflectedMemories() == 1 })
	mustContain(t, readText(folder, "requests"), sandboxPrompt, sandboxRemark)
	mustNotContain(t, readText(folder, "requests"), "an earlier turn, which")
	mustContain(t, readText(folder, "env"), "CAIRN_REFLECTING=1", "gateway.example")
	mustNotContain(t, readText(folder, "env"), "NODE_OPTIONS", "CLAUDE_CONFIG_DIR", "CAIRN_TOKEN")
	if _, err := os.Stat(filepath.Join(folder, "hijacked")); err == nil {
		t.Error("the repository chose the program")
	}
	report, _, _ := d.try("", "doctor")
	mustContain(t, report, "by command", "tokens today")
	mustContain(t, d.run("report"), "answered by command")

	if said := d.with("CAIRN_REFLECTING=1").hook("claude-code", "SessionStart", "child"); said != "" {
		t.Errorf("the runner's own child was told %s", said)
	}
}

func TestSettingsThatARepositoryCouldSupplyChooseNoRunner(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	d.write("cairn/reflection.yaml", "command: 'true'\n")
	_, said, err := d.with("XDG_CONFIG_HOME="+d.dir).try("", "reflect-unattended")
	if err == nil || !strings.Contains(said, "inside the repository") {
		t.Errorf("%v: %s", err, said)
	}
	d.setReflection("command: 'true'\n")
	if err := os.Chmod(filepath.Join(d.home, ".config", "cairn", "reflection.yaml"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, said, err = d.try("", "reflect-unattended"); err == nil || !strings.Contains(said, "chmod 600") {
		t.Errorf("%v: %s", err, said)
	}
}

func TestABadRunnerLosesNothing(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	good, folder := d.answeringCommand()
	for i, c := range [][2]string{
		{"no-such-program", "not found"},
		{"echo 'Not logged in' >&2; exit 1", "Not logged in"},
		{"echo 'I found nothing worth keeping.'", "no JSON object"},
		{`printf '{"lessons": [{'`, "not a whole JSON object"},
		{"yes", "more than 4 MiB"},
		{"sleep 600 & echo $! >" + folder + "/pid; wait", "no answer within 2s"},
	} {
		d.server.Publish(servertest.Turn(fmt.Sprint(i), sandboxTurn("s"))) // A new turn also earns the session another attempt.
		d.server.Clock.Advance(2 * time.Hour)
		env := []string{"CAIRN_REFLECT_COMMAND=" + c[0]}
		if strings.HasPrefix(c[0], "sleep") {
			env = append(env, "CAIRN_REFLECT_TIMEOUT=2")
		}
		if _, said, err := d.with(env...).try("", "reflect"); err == nil || !strings.Contains(said, c[1]) {
			t.Errorf("%s: %v: %s", c[0], err, said)
		}
	}
	testrig.Eventually(t, "the slow runner's child to be gone", func() bool {
		pid := strings.TrimSpace(readText(folder, "pid"))
		return syscall.Kill(testrig.Must(strconv.Atoi(pid)), 0) != nil || strings.Contains(readText("/proc", pid, "stat"), ") Z")
	})

	d.server.Publish(servertest.Turn("last", sandboxTurn("s")))
	d.server.Clock.Advance(2 * time.Hour)
	shown := d.run("reflect", "--dry-run")
	mustContain(t, d.with("CAIRN_REFLECT_COMMAND="+good).run("reflect"), "1 added")
	if sent := readText(folder, "requests"); sent != shown {
		t.Errorf("the dry run showed\n%s\nand the runner was sent\n%s", shown, sent)
	}
}

func TestImportReflectsInOrderOutsideTheCapAndResumes(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	command, folder := d.answeringCommand()
	for name, day := range map[string]string{"a": "2026-03-03", "b": "2026-03-01", "c": "2026-03-02", "other/d": "2026-03-04", "other/e": "2026-03-05"} {
		d.write(filepath.Join("past", name+".jsonl"), sandboxTranscript(d.dir, name, day))
	}
	importing := []string{"import", "--reflect", "past/a.jsonl", "past/b.jsonl", "past/c.jsonl"}
	if _, said, err := d.try("", importing...); err == nil || !strings.Contains(said, "no runner") || d.server.Count(`SELECT count(*) FROM history`) != 0 {
		t.Fatalf("with no runner: %v: %s", err, said)
	}

	d.setReflection("daily_tokens: 1\ncommand: " + command + "\n")
	onlyOnce := fmt.Sprintf("CAIRN_REFLECT_COMMAND=[ ! -e %s/requests ] && { %s; }", folder, command)
	_, said, err := d.with(onlyOnce).try("", importing...)
	if mustContain(t, said, "3 sessions to reflect on", "[2/3]", "Run the command again"); err == nil {
		t.Error("the failure was not reported")
	}
	mustContain(t, d.run(importing...), "2 reflections")
	sent := readText(folder, "requests")
	first, second, third := strings.Index(sent, "03-01</"), strings.Index(sent, "03-02</"), strings.Index(sent, "03-03</")
	if strings.Count(sent, "\n<session>") != 3 || first < 0 || first > second || second > third {
		t.Errorf("the sessions are at %d, %d and %d of %d requests", first, second, third, strings.Count(sent, "\n<session>"))
	}
	if sightings := d.server.Count(`SELECT sum(sightings)::int FROM memories WHERE reflection_id <> ''`); sightings != 3 {
		t.Errorf("three sessions are %d witnesses", sightings)
	}

	d.run("import", "past/other")
	d.run("reflect-unattended")
	if readText(folder, "requests") != sent {
		t.Error("an unattended run took a session that is months old")
	}
	stdout, said, _ := d.try("", "reflect")
	mustContain(t, stdout+said, "1 reflection:", "Today's cap of 1 tokens is spent")
}

func TestImportingAKnownTurnAddsItsRemarksAndNothingElse(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	d.hook("claude-code", "UserPromptSubmit", "s", "prompt", sandboxPrompt+" 2026-03-01")
	d.hook("claude-code", "Stop", "s", "last_assistant_message", "Done.")
	d.write("s.jsonl", sandboxTranscript(d.dir, "s", "2026-03-01"))
	d.run("import", "s.jsonl")
	d.server.Settle()

	var remarks []events.Remarks
	if err := d.server.DB.QueryRow(t.Context(), `SELECT jsonb_agg(detail -> 'remarks') FROM history`).Scan(&remarks); err != nil {
		t.Fatal(err)
	}
	if len(remarks) != 1 || !slices.Equal(remarks[0], events.Remarks{sandboxRemark}) {
		t.Errorf("history holds the remarks %q", remarks)
	}
}

func TestASummaryIsSentUnlessATurnWasPrivateOrPaused(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	for session, prompt := range map[string]string{"open": "look at the tariffs", "private": "look <private>for Harbor</private>", "paused": "look"} {
		if session == "paused" {
			d.run("pause")
		}
		d.hook("claude-code", "UserPromptSubmit", session, "prompt", prompt)
		d.run("resume")
		transcript := filepath.Join(d.home, session+".jsonl")
		d.write(transcript, `{"type":"user","isCompactSummary":true,"message":{"content":"Summary of the `+session+` session."}}`+"\n")
		d.hook("claude-code", "SessionStart", session, "source", "compact", "transcript_path", transcript)
		d.hook("claude-code", "UserPromptSubmit", session, "prompt", sandboxPrompt, "transcript_path", transcript)
		d.hook("claude-code", "Stop", session, "last_assistant_message", "Done.", "transcript_path", transcript)
	}
	requests := d.run("reflect", "--dry-run")
	mustContain(t, requests, "Summary of the open session")
	if due, summaries := strings.Count(requests, "\n<session>"), strings.Count(requests, "Summary of the"); due != 3 || summaries != 1 {
		t.Errorf("%d sessions are due, with %d summaries", due, summaries)
	}
}

func TestTheAgentIsNudgedTwiceASessionAtMost(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	const correction = "No, that's wrong: use the carrier stub instead."
	prompt := func(session string) bool {
		defer d.hook("claude-code", "Stop", session, "last_assistant_message", "Done.")
		return strings.Contains(d.hook("claude-code", "UserPromptSubmit", session, "prompt", correction), "memory_save")
	}
	passesAfter := func(failures int) bool {
		call := []any{"tool_name", "Bash", "tool_input", object{"command": "make test-shipping"}, "error", "Exit code 2\nrefused"}
		for range failures {
			d.hook("claude-code", "PostToolUseFailure", "s", call...)
		}
		return strings.Contains(d.hook("claude-code", "PostToolUse", "s", append(call[:4], "tool_response", "ok")...), "memory_save")
	}
	got := []bool{prompt("s"), passesAfter(1), passesAfter(2), prompt("s"), prompt("s"), passesAfter(2)}
	if want := []bool{false, false, true, true, false, false}; !slices.Equal(got, want) {
		t.Errorf("nudged %v, want %v", got, want)
	}
	d.setReflection("nudge: false\n")
	if first, second := prompt("quiet"), prompt("quiet"); first || second {
		t.Error("nudged although that is switched off")
	}
}

func TestInitAsksOnceAndYesDoesNotAnswer(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "claude"), []byte("#!/bin/sh\nexit 1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	d = d.with("PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"))
	settings, local := filepath.Join(d.home, ".config", "cairn", "reflection.yaml"), filepath.Join(d.dir, ".claude", "settings.local.json")
	initialise := []string{"init", "--no-import", "--agent", "claude-code"}

	d.run(append(initialise, "--yes")...)
	d.run(initialise...)
	if readText(settings) != "" || strings.Contains(readText(local), "memory_save") {
		t.Fatal("a question that nobody answered was taken as answered")
	}
	_, asked, _ := d.try("y\ny\n", initialise...)
	mustContain(t, asked, "quota", "Anthropic's terms")
	mustContain(t, readText(settings)+readText(local), "runner: claude", bin, "mcp__cairn__memory_save")
	_, asked, _ = d.try("n\nn\n", initialise...)
	mustNotContain(t, asked, "quota", "memory_save")
	d.run("uninstall", "--yes")
	if left := readText(local); left != "" {
		t.Errorf("uninstall left %s", left)
	}
}
