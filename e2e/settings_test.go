package e2e_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

func TestAProjectsSettingsChangeWithoutARestart(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(settings *config.Settings) {
		inFile := settings.Project
		inFile.HistoryDays, inFile.MaxFacts = 40, 7
		settings.Projects[testrig.Project] = inFile
	})
	admin, remote := newDeveloper(t, s), gittest.Bare(t)
	admin.run("remember", "Money is kept in integer cents.")
	s.Settle()

	admin.run("project", "settings", "remote="+remote.Dir, "review_mode=before", "history_days=10", `extra_sensitive_patterns=ACCT-\d+`)
	testrig.Eventually(t, "the new remote has the memory", func() bool {
		log, _ := remote.Try("log", "--all", "--patch")
		return strings.Contains(log, "integer cents")
	})
	s.Publish(servertest.Turn("1", events.ResponsePersisted{Prompt: "Never refund ACCT-99120 without the finance team."}))
	mustContain(t, admin.run("list", "--status", "proposed"), "Never refund [REDACTED]")

	const secret = "whsec_4f8a1c9e7b2d4e6f8a0c1e3d5f7b9a2c"
	if out, _, err := admin.try(secret+"\r\n", "project", "settings", "github.webhook_secret=-"); err != nil || strings.Contains(out, secret) {
		t.Errorf("setting a secret printed %q: %v", out, err)
	}
	admin.run("project", "settings", "--unset", "history_days")
	mustContain(t, admin.run("project", "settings"), "history_days: 40\n", "max_facts: 7\n", `review_mode: "before"  # changed`)

	// As any other process, or this one after a restart, would read them.
	elsewhere := &service.SettingsFollower{Settings: config.Defaults(), DB: s.DB, Logger: s.Logger}
	if err := elsewhere.CatchUp(t.Context()); err != nil {
		t.Fatal(err)
	}
	own, other := elsewhere.Settings.For(testrig.Project), elsewhere.Settings.For("other")
	if own.GitHub.WebhookSecret != secret || own.ReviewMode != config.ReviewBefore || other.ReviewMode != config.ReviewAfter {
		t.Errorf("another process has %+v, and for another project %+v", own, other)
	}
}

func TestABadSettingIsRefusedByNameAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	for body, cause := range map[string]string{
		`{"max_facts": 9, "history_days": 0}`:                    "history_days must be at least 1",
		`{"history_days": "soon"}`:                               "a whole number",
		`{"reveiw_mode": null}`:                                  `did you mean "review_mode"`,
		`{"repo_name": "/etc"}`:                                  "only in the server's cairn.yaml",
		`{"rate_limit": 1}`:                                      "only in the server's cairn.yaml",
		`{"extra_sensitive_patterns": ["("]}`:                    "extra_sensitive_patterns",
		`{"language": "a\u0000"}`:                                "NUL",
		`{"review_mode": "pull_request", "push_enabled": false}`: "pushes must be enabled",
		`{"remote": "` + strings.Repeat("x", 9000) + `"}`:        "the limit is 8192",
	} {
		var patch api.SettingsPatch
		if err := json.Unmarshal([]byte(body), &patch); err != nil {
			t.Fatal(err)
		}
		_, err := api.ChangeSettings.Call(t.Context(), s.HTTP, patch)
		mustContain(t, fmt.Sprint(err), cause)
	}
	if now := testrig.Must(api.GetSettings.Call(t.Context(), s.HTTP, nil)); len(now.Changed) > 0 {
		t.Errorf("%v were changed", now.Changed)
	}
}
