package distiller_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/distiller"
)

func (r *rig) awaitScheduledPass() schema.DistillPass {
	testrig.Eventually(r.T, "the scheduled pass is made", func() bool { return r.overview().NextPassAt.After(r.Now()) })
	return *r.overview().LastPass
}

func TestThreeNightsOneOfThemMissed(t *testing.T) {
	r := newRig(t)
	stopFirstReplica := r.stopDistiller
	r.startDistiller()

	r.report(red("test", 1, output("pytest-red")), green("test", 2, "Default the currency"))
	r.Clock.Advance(14*time.Hour + 50*time.Minute)
	if o := r.overview(); o.Undistilled != 2 || o.NextPassAt.Format("15:04 MST") != "03:00 UTC" {
		t.Fatalf("at 02:50: %+v", o)
	}
	r.Clock.Advance(10 * time.Minute)
	r.wantCounts(r.awaitScheduledPass(), "read 2, created 1, reinforced 0, updated 0")

	r.report(red("test", 3, output("pytest-moved")))
	stopFirstReplica()
	r.stopDistiller()
	r.Clock.Advance(30 * time.Hour) // down through the second night, and back at 09:00
	r.startDistiller()
	r.wantCounts(r.awaitScheduledPass(), "read 1, created 0, reinforced 1, updated 0")

	before := r.only()
	r.Clock.Advance(18 * time.Hour)
	r.wantCounts(r.awaitScheduledPass(), "read 0, created 0, reinforced 0, updated 0")
	if after := r.only(); after.Revision != before.Revision || after.Confidence != before.Confidence {
		t.Errorf("before %+v\nafter %+v", before.Memory, after.Memory)
	}
}

func TestDistilledLogsExpireAndTheirFixesStay(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.HistoryDays = 2 })
	r.distill(red("test", 1, output("pytest-red")), green("test", 2, "Default the currency"))
	for _, want := range []int{2, 0} {
		r.Clock.Advance(25 * time.Hour)
		r.awaitScheduledPass()
		if got := r.Count(`SELECT count(log) FROM runs`); got != want {
			t.Fatalf("%d logs are kept, want %d", got, want)
		}
	}
	r.distill(red("test", 3, output("pytest-moved")), green("test", 4, "Store the currency"))
	r.only(`Fixed by commit c4, "Store the currency"`, `Another time it was fixed by commit c2, "Default the currency"`)
}

func TestABadScheduleOrRuleStopsTheStart(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "rules.yaml"), []byte("rules:\n  - name: a\n    log: (\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	env := testrig.New(t).Env
	for want, tweak := range map[string]func(*config.Settings){
		"not a cron expression": func(s *config.Settings) { s.DistillSchedule = "nightly" },
		"never comes":           func(s *config.Settings) { s.DistillSchedule = "0 3 30 2 *" },
		"rules.yaml: line 3":    func(s *config.Settings) { s.Projects["shop"] = config.Project{DistillRules: "rules.yaml"} },
	} {
		env.Settings = config.Defaults()
		env.Settings.File = filepath.Join(folder, "cairn.yaml")
		tweak(env.Settings)
		if _, err := distiller.New(distiller.Config{Env: env}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
