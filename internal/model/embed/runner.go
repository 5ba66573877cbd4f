package embed

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/internal/model/encoder"
)

// runner shares a loaded model among queries and background work.
type runner struct {
	model               *encoder.Model
	cores               *cores
	queries, background *workspaces
}

func newRunner(model *encoder.Model) *runner {
	count := runtime.GOMAXPROCS(0)
	return &runner{
		model:      model,
		cores:      &cores{count: count},
		queries:    newWorkspaces(model, count),
		background: newWorkspaces(model, count),
	}
}

func (r *runner) query(ctx context.Context, text string) ([]float32, error) {
	r.cores.beginQuery()
	defer r.cores.endQuery()
	workspace, err := r.queries.take(ctx)
	if err != nil {
		return nil, err
	}
	defer r.queries.put(workspace)
	vector := make([]float32, r.model.Dimensions())
	if err := workspace.Encode(vector, text, encoder.MaxTokens, ctx.Err); err != nil {
		return nil, err
	}
	return vector, nil
}

func (r *runner) embed(ctx context.Context, texts []string, maxTokens int) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	errs := make([]error, min(len(texts), r.cores.count))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for worker := range errs {
		workers.Go(func() {
			for errs[worker] == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(texts) {
					return
				}
				vectors[i], errs[worker] = r.embedOne(ctx, texts[i], maxTokens)
			}
		})
	}
	workers.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return vectors, nil
}

// embedOne queues anew for each text, so a short call never waits out a long one.
func (r *runner) embedOne(ctx context.Context, text string, maxTokens int) ([]float32, error) {
	workspace, err := r.background.take(ctx)
	if err != nil {
		return nil, err
	}
	defer r.background.put(workspace)
	r.cores.acquire()
	defer r.cores.release()
	vector := make([]float32, r.model.Dimensions())
	return vector, workspace.Encode(vector, text, maxTokens, func() error {
		r.cores.yield()
		return ctx.Err()
	})
}

// workspaces lends a bounded number of workspaces, first come first served. It
// makes them on demand and reuses the latest, which is still in the cache.
type workspaces struct {
	model *encoder.Model
	lent  chan struct{}
	mutex sync.Mutex
	free  []*encoder.Workspace
}

func newWorkspaces(model *encoder.Model, limit int) *workspaces {
	return &workspaces{model: model, lent: make(chan struct{}, limit)}
}

func (w *workspaces) take(ctx context.Context) (*encoder.Workspace, error) {
	select {
	case w.lent <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.free) == 0 {
		return w.model.NewWorkspace(), nil
	}
	workspace := w.free[len(w.free)-1]
	w.free = w.free[:len(w.free)-1]
	return workspace, nil
}

func (w *workspaces) put(workspace *encoder.Workspace) {
	w.mutex.Lock()
	w.free = append(w.free, workspace)
	w.mutex.Unlock()
	<-w.lent
}
