package classifier

import (
	"testing"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

const (
	whyPrompt = "why does the invoice export show yesterday's totals?"
	diagnosis = "**Root cause:** `loadTotals` caches by account id only, so the cache key ignores the date. " +
		"The cache is never invalidated at midnight, which means the export silently returns stale totals until the worker restarts.\n\n" +
		"All tests pass. Want me to commit?"
)

// classifierRig runs the classifier alone, so that what it emits stays on the candidates queue.
type classifierRig struct {
	*testrig.Rig
	stop func()
}

func newClassifierRig(t *testing.T, tweaks ...func(*config.Settings)) *classifierRig {
	t.Helper()
	rig := &classifierRig{Rig: testrig.New(t, tweaks...)}
	rig.start()
	return rig
}

func (r *classifierRig) start() { r.stop = r.Start(testrig.Must(New(Config{Env: r.Env}))) }

// say delivers a turn and waits for it to be classified.
func (r *classifierRig) say(id string, turn events.ResponsePersisted) {
	turn.Project = testrig.Project
	r.Deliver(bus.Responses, r.Origin(id), turn)
	r.Drain("classifier", "outbox")
}

func (r *classifierRig) emitted() []lesson.Classified {
	return testrig.Data[lesson.Classified](r.Events(string(bus.Candidates)), bus.Candidates.EventType())
}

func ran(command string, exit int, output string) events.Step {
	return events.Step{Tool: "Bash", Command: command, ExitCode: &exit, Output: output}
}

func wrappedTestRun() []events.Step {
	return []events.Step{
		ran("quiet just test 2>&1", 2, "error: unrecognized subcommand 'just'\n\nUsage: quiet <COMMAND>"),
		ran("just test", 0, "42 passed"),
	}
}
