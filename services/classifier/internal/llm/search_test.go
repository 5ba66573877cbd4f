package llm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/llm/llmtest"
)

func store(t *testing.T, rig *testrig.Rig, id string, memory schema.Memory) {
	t.Helper()
	record := memories.Record{Memory: memory, VectorModel: rig.Model.Model()}
	record.ID, record.Path = id, id
	record.Normalize()
	record.Vector = testrig.Must(vectors.ForMemory(t.Context(), rig.Model, "", memory.Content))
	places := make([]string, len(record.Fields()))
	for i := range places {
		places[i] = fmt.Sprintf("$%d", i+1)
	}
	if _, err := rig.DB.Exec(t.Context(), `INSERT INTO memories (`+memories.Columns()+`) VALUES (`+strings.Join(places, ",")+`)`, record.Fields()...); err != nil {
		t.Fatal(err)
	}
}

type (
	loadedModel = service.Model
	absentModel struct{ loadedModel }
)

func (absentModel) Ready() bool { return false }

func TestSearchShowsOnlyTheProjectsSharedMemories(t *testing.T) {
	t.Parallel()
	llmtest.EachProvider(t, func(t *testing.T, server *llmtest.Server) {
		const old = "The request timeout is 30 seconds."
		judge, rig := newJudge(t, server)
		store(t, rig, "shown", schema.Memory{Project: testrig.Project, Content: old})
		store(t, rig, "hidden-unrelated", schema.Memory{Project: testrig.Project, Content: "Icons are drawn as SVG."})
		store(t, rig, "hidden-personal", schema.Memory{Project: testrig.Project, Content: old, Scope: schema.ScopePersonal})
		store(t, rig, "hidden-deleted", schema.Memory{Project: testrig.Project, Content: old, Status: schema.StatusDeleted})
		store(t, rig, "hidden-elsewhere", schema.Memory{Project: "other", Content: old})

		for _, model := range []service.Model{rig.Model, absentModel{rig.Model}} {
			judge.env.Model = model
			server.Script(search("what's the request's timeout & limit?\x00"), record(fields{"action": "supersede", "memory_id": "shown"}))
			decision, err := judge.Decide(t.Context(), exampleTurn())
			if err != nil || decision.Lessons[0].Supersedes != "shown" {
				t.Fatalf("%+v, %v", decision, err)
			}
			if body := server.Requests()[1].Body; !strings.Contains(body, old) || strings.Contains(body, "hidden-") {
				t.Errorf("the model was sent %s", body)
			}
		}
	})
}
