package agent

import (
	"cmp"
	"strconv"

	"github.com/tidwall/gjson"

	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/cairn/cairn/internal/client/rulefile"
	"github.com/cairn/cairn/internal/client/transcript"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/lib/textfile"
)

const codexNextStep = "Trust this folder, then run /hooks and trust Cairn's: until then Codex skips them."

func codex() Agent {
	return Agent{
		Name: turn.Codex, Title: "Codex", Programs: []string{"codex"},
		Home: ".codex", HomeVariable: "CODEX_HOME",
		Events: []Event{
			{Name: "SessionStart", Moment: Started, TakesContext: true},
			{Name: "SubagentStart", Moment: Started, TakesContext: true},
			{Name: "UserPromptSubmit", Moment: Prompted, TakesContext: true},
			{Name: "PreToolUse", Moment: AboutToRun, TakesContext: true, Matcher: "Bash"},
			{Name: "PostToolUse", Moment: UsedTool, TakesContext: true, NoExitCode: true},
			{Name: "Stop", Moment: Responded},
			{Name: "SubagentStop", Moment: Responded},
			{Name: "SessionEnd", Moment: Ended},
		},
		Settings: Settings{
			Folder:   ".codex",
			Hooks:    Hooks{File: ".codex/hooks.json", Personal: "hooks.json", Entry: groupedEntry(hookSeconds)},
			Servers:  Servers{File: ".codex/config.toml"},
			NextStep: codexNextStep,
			Check:    codexTrust,
		},
		CompleteSteps: codexExitCodes,
		Says:          codexSays,
		Headless: &Headless{
			Args: codexHeadless, Read: codexAnswer,
			Terms: "OpenAI documents scripting Codex, but prefers an API key for automation; its terms do not speak of this use.",
		},
		Transcripts: []string{"sessions", "archived_sessions"},
		Rules:       func(l *rulefile.Loader) { l.FirstInEachFolderToStart("AGENTS.override.md", "AGENTS.md") },
	}
}

// codexExitCodes fills in what Codex leaves out of its hooks, from the end of its transcript.
func codexExitCodes(p Payload, steps []turn.Step) {
	const bytesPerStep = 128 << 10 // A generous guess at the room that one tool call takes in a transcript.
	isUnknown := func(s turn.Step) bool { return s.Command != "" && s.ExitCode == nil }
	if !slices.ContainsFunc(steps, isUnknown) {
		return
	}
	codes := transcript.RecentExitCodes(p.Transcript(), int64(len(steps))*bytesPerStep)
	for i, step := range steps {
		if code, ok := codes[step.CallID]; ok && isUnknown(step) {
			steps[i].ExitCode = &code
		}
	}
}

// codexTrust reads the trust that Codex records in the person's own config.toml.
func codexTrust(root, homeFolder, hooksFile string) []Problem {
	var config struct {
		Features struct{ Hooks *bool }
		Projects map[string]struct {
			TrustLevel string `toml:"trust_level"`
		}
		Hooks struct {
			State map[string]struct {
				TrustedHash string `toml:"trusted_hash"`
			}
		}
	}
	file := filepath.Join(homeFolder, "config.toml")
	data, _ := os.ReadFile(file) // With no file, nothing is trusted.
	if err := toml.Unmarshal([]byte(textfile.Decode(data)), &config); err != nil {
		return []Problem{{What: fmt.Sprintf("%s cannot be read: %v", file, err), Fix: "Repair it."}}
	}
	if config.Features.Hooks != nil && !*config.Features.Hooks {
		return []Problem{{What: file + " turns all hooks off", Fix: "Remove `hooks = false` under [features]."}}
	}
	for key, state := range config.Hooks.State {
		if strings.HasPrefix(key, hooksFile+":") && state.TrustedHash != "" {
			return nil
		}
	}
	if config.Projects[root].TrustLevel != "trusted" {
		return []Problem{{What: "this folder and its hooks are untrusted, so Codex skips them", Fix: codexNextStep}}
	}
	return []Problem{{What: "the hooks are untrusted, so Codex skips them", Fix: "In Codex, run /hooks and trust Cairn's."}}
}

func codexSays(record gjson.Result) string {
	if item := record.Get("payload"); item.Get("type").Str == "message" && item.Get("role").Str == "assistant" {
		return turn.Text(item.Get("content"))
	}
	return ""
}

// codexHeadless keeps the person's config.toml, since --ignore-user-config would drop their provider too, and switches
// off each thing in it that could run. No flag removes every tool, hence the read-only sandbox.
func codexHeadless(call HeadlessCall) ([]string, error) {
	instructions := filepath.Join(call.Dir, "instructions.txt")
	if err := os.WriteFile(instructions, []byte(headlessInstructions), 0o600); err != nil {
		return nil, err
	}
	args := []string{"exec", "--ephemeral", "--ignore-rules", "--skip-git-repo-check", "--sandbox", "read-only", "--json"}
	settings := []string{
		"model_instructions_file=" + strconv.Quote(instructions), "notify=[]", "agents.enabled=false", `web_search="disabled"`,
		"project_doc_max_bytes=0",
	}
	// Unlike --disable, a setting is not refused by a version that lacks the feature.
	for _, feature := range strings.Fields("hooks shell_tool plugins apps memories goals view_image sleep_tool image_generation") {
		settings = append(settings, "features."+feature+"=false")
	}
	var config struct {
		Servers map[string]struct{} `toml:"mcp_servers"`
	}
	file := filepath.Join(call.HomeFolder, "config.toml")
	data, _ := os.ReadFile(file) // With no file, there are no servers.
	if err := toml.Unmarshal([]byte(textfile.Decode(data)), &config); err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", file, err)
	}
	for name := range config.Servers {
		settings = append(settings, "mcp_servers."+name+".enabled=false")
	}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	if call.Model != "" {
		args = append(args, "--model="+call.Model)
	}
	return append(args, "-"), nil
}

func codexAnswer(output []byte) (answer reflection.ReflectionAnswer) {
	gjson.ForEachLine(string(output), func(event gjson.Result) bool {
		switch event.Get("type").Str {
		case "item.completed":
			if event.Get("item.type").Str == "agent_message" {
				answer.Text = event.Get("item.text").Str
			}
		case "turn.completed":
			answer.InputTokens = int(event.Get("usage.input_tokens").Int())
			answer.OutputTokens = int(event.Get("usage.output_tokens").Int())
		case "turn.failed":
			answer.Error = cmp.Or(event.Get("error.message").Str, "its turn failed")
		}
		return true
	})
	return answer
}
