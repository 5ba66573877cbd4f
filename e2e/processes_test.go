package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// distinctRules are about different things, so that each must become exactly one memory.
func distinctRules() []string {
	return []string{
		moneyRule,
		"Never call the payment provider from inside a database transaction.",
		"We always store timestamps in UTC and convert them only for display.",
		"Never log a customer's postal address in any service.",
		"We always name feature flags after the ticket that introduced them.",
		"Never import the legacy billing package from new code.",
		"We always paginate list endpoints with an opaque cursor.",
		"Never run schema migrations from the web process at start-up.",
		"We always put translations in the locales folder, one file a language.",
		"Never use inline styles in React components in this project.",
		"We always resize uploaded images in a background job.",
		"Never mock the clock in the scheduler's integration tests.",
		"We always sign outgoing webhooks with the tenant's own key.",
		"Never cache responses that depend on the signed-in user.",
		"We always pin Docker base images by digest.",
		"Never send e-mail from staging to an outside domain.",
	}
}

func TestKilledServicesLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	rig := testrig.New(t)
	token := rig.Token(auth.Grant{Name: "services", Kind: auth.Service, Role: auth.Admin})
	sh := newShell(t, "CAIRN_DATABASE_URL="+rig.DatabaseURL, "CAIRN_NATS_URL="+strings.Replace(rig.NATSURL, "//", "//"+token+"@", 1),
		"CAIRN_DATA_DIR="+rig.Settings.DataDir, "CAIRN_MODEL_DIR="+embedtest.Dir(t), "CAIRN_LOG_LEVELS=warn")
	running := map[string]*exec.Cmd{}
	kill := func(name string) {
		_ = running[name].Process.Kill()
		_ = running[name].Wait()
	}
	start := func(name string) {
		running[name] = sh.command("serve", name)
		running[name].Stderr = t.Output()
		if err := running[name].Start(); err != nil {
			t.Fatal(err)
		}
	}
	names := []string{"ingest", "classifier", "committer", "distiller", "retriever"}
	for _, name := range names {
		start(name)
		defer kill(name)
	}

	// Each kill lands while that stage has work in hand. With no Nats-Msg-Id, repeats reach ingest.
	rules, random := distinctRules(), rand.New(rand.NewPCG(3, 1))
	publish := func(i int) {
		message := testrig.Must(bus.Encode(events.Subject(testrig.Project, events.TypeResponsePersisted), ruleTurn(fmt.Sprint("turn-", i), rules[i])))
		message.Header = nil
		if err := rig.Bus.Publish(t.Context(), message)[0]; err != nil {
			t.Fatal(err)
		}
	}
	progress := map[string]string{"ingest": "history", "classifier": "history", "committer": "memories", "distiller": "memories", "retriever": "memories"}
	for round, name := range append(names, "committer", "classifier", "committer") {
		before := rig.Count(`SELECT count(*) FROM ` + progress[name])
		publish(2 * round)
		publish(random.IntN(2*round + 1))
		testrig.Eventually(t, name+" is under way", func() bool { return rig.Count(`SELECT count(*) FROM `+progress[name]) > before })
		publish(2*round + 1)
		kill(name)
		start(name)
	}
	for i := range rules {
		publish(i)
	}
	rig.Drain()
	testrig.Eventually(t, "everything is announced", func() bool {
		return rig.Count(`SELECT (SELECT count(*) FROM announcements) + (SELECT count(*) FROM outbox)`) == 0
	})

	repo := filepath.Join(rig.Settings.ReposDir, testrig.Project)
	announced := map[string]string{}
	for _, stored := range testrig.Data[events.MemoryStored](rig.Events(events.StreamEvents), events.TypeMemoryStored) {
		announced[stored.Memory.ID] = stored.Commit
	}
	stored := testrig.Must(memories.Select(t.Context(), rig.DB, `true`))
	files := strings.Fields(gitIn(t, repo, "ls-tree", "-r", "--name-only", "HEAD", "knowledge/conventions"))
	if len(stored) != len(rules) || len(files) != len(rules) || len(announced) != len(rules) || rig.Count(`SELECT count(*) FROM dead_letters`) != 0 {
		t.Fatalf("%d rules gave %d rows, %d files and %d announcements, or a dead letter", len(rules), len(stored), len(files), len(announced))
	}
	for _, m := range stored {
		if commits := strings.Fields(gitIn(t, repo, "log", "--format=%H", "--", m.Path)); len(commits) != 1 || m.Revision != 1 || len(m.Evidence) != 1 {
			t.Errorf("%s has %d commits, revision %d and %d sightings", m.Path, len(commits), m.Revision, len(m.Evidence))
		}
		mustContain(t, gitIn(t, repo, "show", announced[m.ID]+":"+m.Path), m.ID)
	}
	conn := testrig.Must(events.Connect(rig.NATSURL, token))
	defer conn.Close()
	testrig.Eventually(t, "the restarted retriever answers", func() bool {
		reply, _ := conn.Cues(t.Context(), testrig.Project, schema.CueRequest{Query: "Should money amounts be floats or integer cents?"})
		return strings.Contains(reply.Text, "integer cents")
	})
}
