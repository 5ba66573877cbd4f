//go:build upgrade

package upgrade

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// A checkout is a developer's repository, with a server that is already running.
type checkout struct {
	gittest.Clone
	t   *testing.T
	env []string
}

// connectedCheckout has settings of the team's own, which are committed, and those that binary's `init` added, which are staged.
func connectedCheckout(t *testing.T, server *servertest.Server, binary string) checkout {
	c := checkout{Clone: gittest.At(t, t.TempDir()), t: t, env: []string{
		"HOME=" + t.TempDir(), "CAIRN_URL=" + server.URL, "CAIRN_TOKEN=" + server.AdminToken, "CAIRN_HOOK_TIMEOUT=1m",
	}}
	c.Git("init")
	c.Write(".claude/settings.json", "{\n  \"model\": \"ours\"\n}\n")
	c.Write(".codex/config.toml", "# Ours\nmodel = \"ours\"\n")
	c.CommitAll("Add our settings")
	c.shell(binary, "", "cairn init --yes --no-import --agent claude-code,codex,cursor,gemini --project "+testrig.Project)
	c.Git("add", "--all")
	return c
}

// shell runs a command line with binary as the cairn on its PATH.
func (c checkout) shell(binary, stdin, line string) string {
	c.t.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Stdin = c.Dir, strings.NewReader(stdin)
	cmd.Env = append([]string{"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")}, c.env...)
	return output(c.t, cmd)
}

// hook runs the command that a settings file names, as its agent would.
func (c checkout) hook(binary, file string, payload map[string]string) string {
	c.t.Helper()
	var line string
	quoted := regexp.MustCompile(`"[^"]*cairn hook [^"]*"`).FindString(c.Read(file))
	if err := json.Unmarshal([]byte(quoted), &line); err != nil {
		c.t.Fatalf("%s names no hook: %v", file, err)
	}
	payload["cwd"], payload["session_id"] = c.Dir, file
	return c.shell(binary, string(testrig.Must(json.Marshal(payload))), line)
}

func (c checkout) wantNothingLeft(binary string) {
	c.t.Helper()
	c.shell(binary, "", "cairn uninstall --yes")
	c.Git("add", "--all")
	if left := c.Git("status", "--porcelain", "--ignored"); left != "" {
		c.t.Errorf("uninstall left\n%s\n%s", left, c.Git("diff", "HEAD"))
	}
}

func TestAnEarlierCommitsAgentSettings(t *testing.T) {
	const lesson = "Write every changelog entry in the past tense."
	earlier, current, server := testrig.BuildRelease(t), testrig.BuildCairn(t), servertest.Start(t)
	testrig.Must(server.Client.CreateMemory(t.Context(), schema.NewMemory{
		Type: schema.TypeConvention, Category: "docs", Title: "Changelog tense", Content: lesson, Always: true,
	}))
	server.Settle()

	t.Run("work untouched", func(t *testing.T) {
		c := connectedCheckout(t, server, earlier)
		for file, event := range map[string]struct{ start, prompt, response, textField string }{
			".claude/settings.json": {"SessionStart", "UserPromptSubmit", "Stop", "last_assistant_message"},
			".codex/hooks.json":     {"SessionStart", "UserPromptSubmit", "Stop", "last_assistant_message"},
			".cursor/hooks.json":    {"sessionStart", "beforeSubmitPrompt", "afterAgentResponse", "text"},
			".gemini/settings.json": {"SessionStart", "BeforeAgent", "AfterAgent", "prompt_response"},
		} {
			if told := c.hook(current, file, map[string]string{"hook_event_name": event.start}); !strings.Contains(told, lesson) {
				t.Errorf("through %s, the briefing is %q", file, told)
			}
			c.hook(current, file, map[string]string{"hook_event_name": event.prompt, "prompt": "Rename the module"})
			c.hook(current, file, map[string]string{"hook_event_name": event.response, event.textField: "Renamed."})
			server.Settle()
			if turns := server.Count(`SELECT count(*) FROM history WHERE session_id = $1`, file); turns != 1 {
				t.Errorf("through %s, %d turns were captured", file, turns)
			}
		}
		if changed := c.Git("diff"); changed != "" {
			t.Errorf("the hooks changed\n%s", changed)
		}
		c.wantNothingLeft(current)
	})

	for name, mend := range map[string]string{"are mended by doctor": "cairn doctor", "are mended by init": "cairn init --yes --no-import"} {
		t.Run(name, func(t *testing.T) {
			c := connectedCheckout(t, server, earlier)
			c.shell(current, "", mend+" || true") // doctor also fails for what only a person can do, such as trusting Codex's hooks.
			c.Git("add", "--all")
			if commands := c.Git("ls-files", ".claude/commands"); commands != ".claude/commands/cairn-goal.md" {
				t.Errorf("Claude Code's commands are %q", commands)
			}
			if report := c.shell(current, "", "cairn doctor || true"); strings.Count(report, "its turn was accepted") != 4 {
				t.Errorf("doctor said\n%s", report)
			}
			c.wantNothingLeft(current)
		})
	}
}
