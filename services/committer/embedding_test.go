package committer_test

import (
	"context"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer"
)

type realModel = service.Model

// stallingModel takes as long as the test likes over a text that says "stall".
type stallingModel struct {
	realModel
	stalled, resume chan struct{}
}

func (m stallingModel) Embed(ctx context.Context, texts []string, maxTokens int) ([][]float32, error) {
	if strings.Contains(texts[0], "stall") {
		m.stalled <- struct{}{}
		<-m.resume
	}
	return m.realModel.Embed(ctx, texts, maxTokens)
}

func TestASlowModelHoldsNoProjectsLock(t *testing.T) {
	t.Parallel()
	rig := testrig.New(t)
	model := stallingModel{rig.Model, make(chan struct{}, 1), make(chan struct{})}
	rig.Model = model
	rig.Start(testrig.Must(committer.New(committer.Config{Env: rig.Env})))
	r := mergeRig{rig, testrig.Caller("reviewer", auth.Reviewer)}
	m := r.learn(stated("a", oldLimit)).Memory

	content, edited := "Large uploads stall.", make(chan error, 1)
	go func() {
		_, err := ops.EditMemory.Call(t.Context(), r.Bus.Conn, r.reviewer, ops.Edit{ID: m.ID, Patch: schema.MemoryPatch{Content: &content}})
		edited <- err
	}()
	<-model.stalled
	r.learn(stated("b", "Money is kept in integer cents."))
	close(model.resume)
	if err := <-edited; err != nil || r.Count(`SELECT count(*) FROM memories WHERE content = $1 AND vector_model <> ''`, content) != 1 {
		t.Fatalf("the edit left %+v, %v", r.now(m), err)
	}
}
