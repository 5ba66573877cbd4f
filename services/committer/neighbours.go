package committer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

const (
	maxNeighbours = 8
	idleEviction  = 15 * time.Minute
)

// neighbours holds the vectors of the projects in use, to find the memories that a candidate should be compared with.
// It only proposes ids, and rows are read afresh, so an entry from a change that rolled back does no harm.
type neighbours struct {
	mu       sync.Mutex
	projects map[string]*projectVectors
}

// projectVectors is used only within a change, which holds the project's counter.
type projectVectors struct {
	mu      sync.Mutex
	ids     []string
	vectors []vectors.Vector
	slots   map[string]int
	// loaded is the last committed change that has been read.
	loaded int64
	used   time.Time
}

type neighbour struct {
	*memories.Record
	cosine float32
}

func newNeighbours() *neighbours { return &neighbours{projects: map[string]*projectVectors{}} }

// open returns a project's vectors, locked.
func (n *neighbours) open(project string) *projectVectors {
	n.mu.Lock()
	maps.DeleteFunc(n.projects, func(_ string, p *projectVectors) bool { return time.Since(p.used) > idleEviction })
	p := n.projects[project]
	if p == nil {
		p = &projectVectors{slots: map[string]int{}}
		n.projects[project] = p
	}
	p.used = time.Now()
	n.mu.Unlock()
	p.mu.Lock()
	return p
}

// forget drops a project's vectors, to be read again when they are next needed.
func (n *neighbours) forget(project string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.projects, project)
}

// add makes a memory of the change in hand a neighbour of the candidates after it.
func (n *neighbours) add(r *memories.Record) {
	p := n.open(r.Project)
	defer p.mu.Unlock()
	p.put(r.ID, r.Vector)
}

// nearest returns the memories closest to r whose cosine reaches the floor, closest first, and also those named.
func (n *neighbours) nearest(ctx context.Context, change *ledger.Change, r *memories.Record, floor float32, named ...string) ([]neighbour, error) {
	own, err := vectors.Decode(r.Vector)
	if err != nil || len(own) == 0 {
		return nil, nil
	}
	p := n.open(change.Project)
	defer p.mu.Unlock()
	if err := p.load(ctx, change, r.VectorModel); err != nil {
		return nil, err
	}
	ids := append(p.closest(own[0], floor), slices.DeleteFunc(named, func(id string) bool { return id == "" })...)
	if len(ids) == 0 {
		return nil, nil
	}
	// Asked by id alone, since Postgres may otherwise read every memory of the project or of the model.
	records, err := memories.WithIDs(ctx, change.Tx, ids)
	var found []neighbour
	for _, record := range records {
		if record.Project == change.Project && record.VectorModel == r.VectorModel {
			found = append(found, neighbour{record, vectors.Cosine(r.Vector, record.Vector)})
		}
	}
	slices.SortFunc(found, func(a, b neighbour) int { return cmp.Compare(b.cosine, a.cosine) })
	return found, err
}

func (p *projectVectors) load(ctx context.Context, change *ledger.Change, model string) error {
	if p.loaded == change.Stamp-1 {
		return nil
	}
	var id string
	var stored []byte
	const changed = `SELECT id, CASE WHEN vector_model = $3 THEN vector END FROM memories WHERE project = $1 AND change > $2`
	rows, _ := change.Tx.Query(ctx, changed, change.Project, p.loaded, model)
	if _, err := pgx.ForEachRow(rows, []any{&id, &stored}, func() error { p.put(id, stored); return nil }); err != nil {
		return fmt.Errorf("load the vectors of %s: %w", change.Project, err)
	}
	p.loaded = change.Stamp - 1
	return nil
}

func (p *projectVectors) put(id string, stored []byte) {
	decoded, err := vectors.Decode(stored)
	if err != nil || len(decoded) == 0 {
		return
	}
	whole := decoded[0]
	whole.Values = slices.Clone(whole.Values) // lets go of the passages' vectors
	if slot, ok := p.slots[id]; ok {
		p.vectors[slot] = whole
		return
	}
	p.slots[id], p.ids, p.vectors = len(p.ids), append(p.ids, id), append(p.vectors, whole)
}

func (p *projectVectors) closest(to vectors.Vector, floor float32) []string {
	type scored struct {
		slot   int
		cosine float32
	}
	var near []scored
	for slot, vector := range p.vectors {
		if cosine := to.Cosine(vector); cosine >= floor {
			near = append(near, scored{slot, cosine})
		}
	}
	slices.SortFunc(near, func(a, b scored) int { return cmp.Compare(b.cosine, a.cosine) })
	var ids []string
	for _, n := range near[:min(len(near), maxNeighbours)] {
		ids = append(ids, p.ids[n.slot])
	}
	return ids
}
