package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func load(t *testing.T, file string, environ ...string) (*Settings, error) {
	path := filepath.Join(t.TempDir(), fileName)
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(Sources{File: path, Environ: environ, Flags: map[string]string{"http": "127.0.0.1:3"}})
}

func TestFlagsBeatVariablesWhichBeatTheFile(t *testing.T) {
	const file = "\xef\xbb\xbfhttp: 127.0.0.1:1\r\nnats: 127.0.0.1:1\r\nmax_facts: 7\r\npush_timeout: \"45\"\r\nfetch_interval: 2 m\r\n" +
		"llm:\r\n  provider: openai\r\nllm.model: small\r\nfacets_hint: {owner: all}\r\nextra_sensitive_patterns: 'ACME-\\d+'\r\n" +
		"projects:\r\n  shop:\r\n    commit_enabled: no\r\n    facets_hint: {owner: shop}\r\n"
	s, err := load(t, file, "CAIRN_HTTP=127.0.0.1:2", "CAIRN_NATS=127.0.0.1:2", "CAIRN_MAX_TODOS=9", "CAIRN_UI_ENABLED=0",
		"CAIRN_LOG_LEVELS=debug", "CAIRN_URL=x", "CAIRN_TOKEN=x", "CAIRN_PROJECT=x", "CAIRN_AGENT_TYPE=x")
	if err != nil {
		t.Fatal(err)
	}
	shop, other := s.For("shop"), s.For("other")
	got := fmt.Sprintln(s.HTTP, s.NATS, s.PushTimeout, s.FetchInterval, s.LLM.Model, s.UI.Enabled, s.LogLevels, s.ExtraSensitivePatterns,
		shop.MaxFacts, shop.MaxTodos, shop.CommitEnabled, shop.FacetsHint, other.CommitEnabled, other.FacetsHint)
	want := fmt.Sprintln("127.0.0.1:3", "127.0.0.1:2", 45*time.Second, 2*time.Minute, "small", false, "map[default:debug]", `[ACME-\d+]`,
		7, 9, false, "map[owner:shop]", true, "map[owner:all]")
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for file, want := range map[string]string{
		"\nretreival_enabled: true":                   `:2: unknown setting "retreival_enabled": did you mean "retrieval_enabled"?`,
		"llm:\n  modle: x":                            `:2: unknown setting "llm.modle": did you mean "llm.model"?`,
		"projects:\n  shop:\n    push_timeout: 1s":    ":3: push_timeout cannot be set for one project",
		"max_facts: many":                             `:1: max_facts must be a whole number, not "many"`,
		"\n\ndistill_schedule: at three":              `:3: distill_schedule "at three" is not a cron expression`,
		"distill_schedule: TZ=UTC":                    ":1: distill_schedule \"TZ=UTC\" is not a cron expression: it needs five fields",
		"kb_base_dir: ../out":                         `:1: kb_base_dir "../out" must be a folder inside the repository`,
		"projects:\n  shop:\n    history_days: 0":     ":2: projects.shop: history_days must be at least 1",
		"extra_sensitive_patterns: ['(']":             ":1: extra_sensitive_patterns: error parsing regexp",
		"- a list":                                    `:1: expected lines of "key: value"`,
		"projects:\n  My Shop:\n    enabled: false\n": "is not a slug",
	} {
		if _, err := load(t, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", file, err, want)
		}
	}
	if _, err := load(t, "", "CAIRN_DATABSE_URL=x"); err == nil || !strings.Contains(err.Error(), "did you mean CAIRN_DATABASE_URL?") {
		t.Errorf("a misspelt variable gave %v", err)
	}
}

func TestShownSettingsHoldNoSecret(t *testing.T) {
	s, err := load(t, "database_url: postgres://cairn:hidden@db/cairn?password=hidden\nnats_url: nats://hidden@a,nats://hidden@b\nllm.api_key: hidden")
	if shown := fmt.Sprint(s.Entries("")); err != nil || strings.Contains(shown, "hidden") || !strings.Contains(shown, "postgres://db/cairn") {
		t.Errorf("%v: %s", err, shown)
	}
}
