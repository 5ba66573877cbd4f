package e2e_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// oldTurn puts a turn in history, and its clipping in the store, as an earlier classifier might have left them.
func (r reflectionRig) oldTurn(id, prompt, text, title, clipping string) schema.Memory {
	const insert = `INSERT INTO history (project, source, event_id, session_id, user_id, agent_type, time, arrived_at, prompt, text, vector_model, change)
		VALUES ($1, 'old', $2, $2, 'admin', '', now(), now(), $3, $4, '', 0)`
	testrig.Must(r.DB.Exec(r.T.Context(), insert, testrig.Project, id, prompt, text))
	if clipping == "" {
		return schema.Memory{}
	}
	candidate := lesson.Candidate{
		Memory:   schema.Memory{Type: schema.TypePattern, Title: title, Content: clipping, Confidence: 0.6, Source: schema.SourceAgent, Basis: schema.BasisStated},
		Evidence: schema.Evidence{EventID: id, Source: "old", SessionID: id, Quote: clipping},
	}
	learnt := lesson.Classified{Candidates: []lesson.Candidate{candidate}}
	return testrig.Must(ops.Learn.Call(r.T.Context(), r.Bus.Conn, testrig.Caller("admin", auth.Admin), learnt))[0].Memory
}

func TestRelearningCleansWhatWasClippedAndNothingElse(t *testing.T) {
	r := newReflectionRig(t)
	report := func(id, text string) schema.Memory { return r.oldTurn(id, "go on", text, text, text) }
	const rule, deletedRule = "We always keep parcel weights in grams.", "Never print a label before the address is validated."
	junk := report("junk", "I renamed the helper and the tests pass now.")
	badlyTitled := r.oldTurn("titled", rule, "Understood.", "We always", rule)
	r.oldTurn("missed", "We never call the carrier from a request handler.", "Understood.", "", "")
	deleted := r.oldTurn("deleted", deletedRule, "Understood.", "Never print", deletedRule)
	verified, tagged := report("verified", "I pushed the tariff branch just now."), report("tagged", "The second build finished a moment ago.")
	purged := report("purged", "That lint warning was there before my change.")
	worded := r.oldTurn("worded", "go on", "Moved the stub.", "Start the stub first", "The carrier stub must run before any shipping test.")
	mustCall[schema.Memory](r.Server, http.MethodDelete, "/memories/"+deleted.ID, nil)
	mustCall[schema.Memory](r.Server, http.MethodPost, "/memories/"+verified.ID+"/verify", nil)
	mustCall[schema.Memory](r.Server, http.MethodPatch, "/memories/"+tagged.ID, schema.MemoryPatch{Tags: &[]string{"builds"}})
	mustCall[schema.Purge](r.Server, http.MethodDelete, "/history/sessions/purged", nil)

	active := func() (contents []string) {
		for _, m := range testrig.Must(memories.Select(t.Context(), r.DB, `m.status = 'active' ORDER BY m.content`)) {
			contents = append(contents, m.Content)
		}
		return contents
	}
	sh, before := shellOn(r.Server, r.AdminToken), active()
	const summary = "1 gained, 1 rewritten, 1 retired."
	mustContain(t, sh.run("relearn", "--dry-run"), summary, "retire   "+junk.ID[:8], "rewrite  "+badlyTitled.ID[:8], "never call the carrier")
	if now := active(); !slices.Equal(now, before) {
		t.Fatalf("the dry run left %q", now)
	}
	if _, _, err := shellOn(r.Server, r.Person("kim", auth.Writer)).try("", "relearn"); err == nil {
		t.Error("a writer could relearn")
	}

	mustContain(t, sh.run("relearn"), summary)
	want := []string{verified.Content, purged.Content, worded.Content, tagged.Content, rule, "We never call the carrier from a request handler."}
	if now := active(); !slices.Equal(slices.Sorted(slices.Values(now)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the store holds %q", now)
	}
	sh.run("restore", junk.ID)
	mustContain(t, sh.run("relearn"), "0 gained, 0 rewritten, 0 retired.")

	d := newDeveloper(t, r.Server)
	command, _ := d.answeringCommand()
	r.oldTurn("reflected", sandboxPrompt, "Done.", "", "")
	mustContain(t, d.with("CAIRN_REFLECT_COMMAND="+command).run("relearn"), "1 added")
}
