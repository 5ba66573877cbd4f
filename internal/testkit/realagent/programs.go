//go:build eval

package realagent

import "fmt"

// A program says how one agent is installed, pointed at the mock's URL, and run without a terminal.
type program struct {
	name, npmPackage, command string
	env                       func(url string) []string
	// files are named from the home folder.
	files    func(url string) map[string]string
	headless func(prompt string) []string
}

func programs() []program { return []program{claudeCode(), codex(), gemini(), copilot(), openCode()} }

func claudeCode() program {
	return program{
		name: "claude-code", npmPackage: "@anthropic-ai/claude-code@2.1.358", command: "claude",
		env: func(url string) []string {
			return []string{
				"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=mock",
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "ENABLE_TOOL_SEARCH=false",
			}
		},
		files: func(string) map[string]string {
			return map[string]string{".claude/settings.json": `{"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "mcp__cairn", "mcp__plugin_cairn_cairn"]}}`}
		},
		headless: func(prompt string) []string { return []string{"-p", prompt} },
	}
}

func codex() program {
	const config = `model = "mock"
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false
apps = false

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
wire_api = "responses"
`
	return program{
		name: "codex", npmPackage: "@openai/codex@0.177.3", command: "codex",
		env: func(string) []string { return nil },
		files: func(url string) map[string]string {
			return map[string]string{".codex/config.toml": fmt.Sprintf(config, url)}
		},
		headless: func(prompt string) []string {
			return []string{"exec", "--trust", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access", prompt}
		},
	}
}

func gemini() program {
	const settings = `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "model": {"name": "gemini-2.5-flash"}
}`
	return program{
		name: "gemini", npmPackage: "@google/gemini-cli@0.72.0", command: "gemini",
		env: func(url string) []string {
			return []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=mock", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true"}
		},
		files:    func(string) map[string]string { return map[string]string{".gemini/settings.json": settings} },
		headless: func(prompt string) []string { return []string{"--yolo", "-p", prompt} },
	}
}

func copilot() program {
	return program{
		name: "copilot", npmPackage: "@github/copilot@1.0.102", command: "copilot",
		env: func(url string) []string {
			return []string{
				"COPILOT_PROVIDER_BASE_URL=" + url + "/v1", "COPILOT_MODEL=mock",
				"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_ALLOW_ALL=true",
			}
		},
		files:    func(string) map[string]string { return nil },
		headless: func(prompt string) []string { return []string{"-p", prompt} },
	}
}

func openCode() program {
	const config = `{
  "model": "mock/mock",
  "autoupdate": false,
  "share": "disabled",
  "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1"}, "models": {"mock": {}}}}
}`
	return program{
		name: "opencode", npmPackage: "opencode-ai@1.19.5", command: "opencode",
		env: func(string) []string {
			return []string{
				"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
				"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true",
			}
		},
		files: func(url string) map[string]string {
			return map[string]string{".config/opencode/opencode.json": fmt.Sprintf(config, url)}
		},
		headless: func(prompt string) []string { return []string{"run", prompt} },
	}
}
