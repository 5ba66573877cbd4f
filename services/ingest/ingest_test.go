package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/services/ingest"
)

func TestADeadLetterKeepsNoSecretOfAHeaderOrOfAnAliasedProject(t *testing.T) {
	rig := testrig.New(t, func(s *config.Settings) {
		own := s.Project
		own.ExtraSensitivePatterns = []string{`ticket-\d+`}
		s.Projects = map[string]config.Project{testrig.Project: own}
	})
	if err := rig.Aliases.Add(t.Context(), "old-name", testrig.Project); err != nil {
		t.Fatal(err)
	}
	rig.Start(testrig.Must(ingest.New(ingest.Config{Env: rig.Env})))
	const key = "q8Zr2vLp0aT5xW7n"
	rig.Bus.Publish(t.Context(), &nats.Msg{
		Subject: events.Subject("old-name", events.TypeResponsePersisted), Data: []byte("{ticket-4711"),
		Header: nats.Header{"X-Api-Key": {key}, "Content-Type": {"application/json"}},
	})
	rig.Drain("ingest")

	var headers map[string]string
	var payload []byte
	if err := rig.DB.QueryRow(t.Context(), `SELECT headers, payload FROM dead_letters`).Scan(&headers, &payload); err != nil {
		t.Fatal(err)
	}
	if kept := fmt.Sprint(headers, string(payload)); strings.Contains(kept, key) || strings.Contains(kept, "4711") || headers["Content-Type"] != "application/json" {
		t.Fatalf("the dead letter holds %s", kept)
	}
}
