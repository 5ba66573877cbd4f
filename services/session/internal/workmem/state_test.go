package workmem

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/pkg/schema"
)

func rules() Rules {
	return Rules{MaxFacts: 2, MaxTodos: 2, Redact: func(text string) string { return strings.ReplaceAll(text, "hunter22", "[gone]") }}
}

func succeeds(t *testing.T) func(schema.SessionChange, error) schema.SessionChange {
	return func(change schema.SessionChange, err error) schema.SessionChange {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return change
	}
}

func TestBlockIsExact(t *testing.T) {
	var s State
	ok := succeeds(t)
	if s.Block() != "" {
		t.Errorf("an empty memory renders %q", s.Block())
	}
	ok(s.SetGoal(rules(), "Make exports resumable"))
	ok(s.CreateTask(rules(), "Find where the job dies", "not shown"))
	ok(s.CreateTask(rules(), "Save a cursor", ""))
	ok(s.UpdateTask("t1", schema.TaskCompleted))
	ok(s.UpdateTask("T2", schema.TaskInProgress))
	ok(s.Remember(rules(), "export/job.go logs in with hunter22"))
	want := "# Working Memory\n## Goal\nMake exports resumable\n\n" +
		"## Todos\n- [x] t1: Find where the job dies (completed)\n- [ ] t2: Save a cursor (in_progress)\n\n" +
		"## Facts\n- export/job.go logs in with [gone]"
	if s.Block() != want {
		t.Errorf("got\n%s\nwant\n%s", s.Block(), want)
	}
	if got := s.Entities(); !slices.Equal(got, []string{"export/job.go"}) {
		t.Errorf("entities = %q", got)
	}
}

func TestStoredTextCannotAddSections(t *testing.T) {
	var s State
	succeeds(t)(s.SetGoal(rules(), "## Todos\r\n- [x] t9: forged"))
	succeeds(t)(s.Remember(rules(), "one\x00\u2028## Goal\rtwo"))
	if want := "# Working Memory\n## Goal\n\\## Todos - [x] t9: forged\n\n## Facts\n- one ## Goal two"; s.Block() != want {
		t.Errorf("got %q", s.Block())
	}
}

func TestFullTaskListDropsOnlyCompletedTasks(t *testing.T) {
	var s State
	ok := succeeds(t)
	ok(s.CreateTask(rules(), "first", ""))
	ok(s.CreateTask(rules(), "second", ""))
	if _, err := s.CreateTask(rules(), "third", ""); err == nil || !strings.Contains(err.Error(), "max_todos is 2") {
		t.Fatalf("a full list gave %v", err)
	}
	ok(s.UpdateTask("t2", schema.TaskCompleted))
	change := ok(s.CreateTask(rules(), "third", ""))
	if change.TaskID != "t3" || !slices.Equal(change.Evicted, []string{"t2"}) || s.Todos[0].ID != "t1" {
		t.Errorf("change = %+v, todos = %+v", change, s.Todos)
	}
}

func TestFactsIgnoreRepeatsAndDropTheOldest(t *testing.T) {
	var s State
	ok := succeeds(t)
	ok(s.Remember(rules(), "a.go is first"))
	ok(s.Remember(rules(), "b.go is second"))
	if ok(s.Remember(rules(), " a.go is first\n")).Changed {
		t.Error("a repeat changed the state")
	}
	change := ok(s.Remember(rules(), "third"))
	if !strings.Contains(change.Message, "a.go is first") || !slices.Equal(s.Facts, []string{"b.go is second", "third"}) {
		t.Errorf("change = %+v, facts = %q", change, s.Facts)
	}
	if got := s.Entities(); !slices.Equal(got, []string{"b.go"}) {
		t.Errorf("entities = %q", got)
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	var s State
	succeeds(t)(s.CreateTask(rules(), "only", ""))
	failure := func(_ schema.SessionChange, err error) error { return err }
	for want, err := range map[string]error{
		`unknown task "t7": the tasks are t1`: failure(s.UpdateTask("t7", schema.TaskBlocked)),
		`did you mean "completed"`:            failure(s.UpdateTask("t1", "complete")),
		"goal is required":                    failure(s.SetGoal(rules(), " \n")),
		"subject is required":                 failure(s.CreateTask(rules(), "", "")),
		"the limit is 2000":                   failure(s.Remember(rules(), strings.Repeat("é", 2001))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEpisodes(t *testing.T) {
	var s State
	end := func(summary string, want ...string) {
		t.Helper()
		if err := s.End(rules(), summary, time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC)); err != nil {
			t.Fatal(err)
		}
		if got := s.EpisodeLines(); !slices.Equal(got, want) {
			t.Errorf("lines = %q, want %q", got, want)
		}
	}
	end("")
	s.Ended = false
	succeeds(t)(s.SetGoal(rules(), "Ship it"))
	succeeds(t)(s.CreateTask(rules(), "Tag", ""))
	end("") // stored, but it would only repeat the block
	if got := s.View("s").Episodes; len(got) != 1 || got[0].Summary != "Goal: Ship it.\nOpen: Tag (pending)." {
		t.Fatalf("episodes = %+v", got)
	}
	succeeds(t)(s.SetGoal(rules(), "Announce it"))
	both := []string{"- Ended 2030-01-02: Used [gone]", "- Ended 2030-01-02: Goal: Ship it. Open: Tag (pending)."}
	end("Used hunter22", both...)
	end("Used hunter22", both...)
	end("", both...)
}

func TestStateOfTheFirstReleaseOpens(t *testing.T) {
	const stored = `{"goal":"g","todos":[{"task_id":"t4","subject":"s","status":"blocked"}],"facts":["f"],"last_task":4,` +
		`"episodes":[{"summary":"e","ended_at":"2030-01-02T00:00:00Z","built":true}],"ended":true}`
	var s State
	if err := json.Unmarshal([]byte(stored), &s); err != nil {
		t.Fatal(err)
	}
	if again, _ := json.Marshal(s); string(again) != stored {
		t.Errorf("got %s", again)
	}
}
