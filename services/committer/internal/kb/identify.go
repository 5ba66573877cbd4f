package kb

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/pkg/schema"
)

// identify settles which memory each changed file holds, and drops with a problem the files that cannot be placed.
// What is left in s.missing afterwards has been removed.
func (f *folder) identify(ctx context.Context, s *scanState) error {
	lastFile := map[string]*fileRecord{}
	for _, known := range s.known {
		lastFile[known.memoryID] = known
	}
	for _, found := range s.changed {
		if known := s.known[found.path]; known.inUse() && found.memory.ID != "" && found.memory.ID != known.memoryID {
			s.missing[known.memoryID] = known
		}
	}
	stored, err := f.loadStored(ctx, s)
	if err != nil {
		return err
	}
	moved := movedWithoutID(s, stored)

	claimed := map[string]string{} // the path of each memory that a changed file holds
	s.changed = slices.DeleteFunc(s.changed, func(found *changedFile) bool {
		id := f.idOf(s, found, moved)
		otherFile := claimed[id]
		if last := lastFile[id]; last.inUse() && last.path != found.path && s.missing[id] == nil {
			otherFile = last.path
		}
		if cause := f.objection(s, found, id, otherFile); cause != "" {
			s.report(found.path, cause)
			return true
		}
		found.memoryID, found.before = id, lastFile[id]
		_, found.exists = stored[id]
		claimed[id] = found.path
		return false
	})
	for _, problem := range s.problems {
		delete(s.missing, problem.MemoryID)
	}
	maps.DeleteFunc(s.missing, func(id string, _ *fileRecord) bool { return claimed[id] != "" })
	return nil
}

// idOf is the id that a file states. Failing that, it is that of the memory which was at its path or has moved there, or a new one.
func (f *folder) idOf(s *scanState, found *changedFile, moved map[string]string) string {
	here := s.known[found.path]
	switch {
	case found.memory.ID != "":
		return found.memory.ID
	case here.inUse(), here != nil && s.stored[here.memoryID].title == found.memory.Title:
		return here.memoryID
	case moved[found.path] != "":
		return moved[found.path]
	}
	id := f.idForPath(found.path)
	if _, taken := s.stored[id]; taken {
		return digest([]byte(id + found.digest + f.env.Now().String()))[:len(id)]
	}
	return id
}

// objection says why a file cannot be imported as the memory with an id, or returns "". otherFile also has that id.
func (f *folder) objection(s *scanState, found *changedFile, id, otherFile string) string {
	row, exists := s.stored[id]
	switch {
	case otherFile != "":
		return fmt.Sprintf("its id %s is that of %s; remove the id line to make this a new memory", id, otherFile)
	case exists && (row.project != f.project || row.scope == schema.ScopePersonal):
		return fmt.Sprintf("its id %s belongs to a memory kept elsewhere; remove the id line to make this a new one", id)
	case found.memory.Scope == schema.ScopeGlobal && row.scope != schema.ScopeGlobal && !s.rebuild:
		return "only an administrator may make a memory global; remove its scope, or have one run `cairn repo rebuild`"
	case found.redacted && s.uncommitted[found.path]:
		return "it seems to hold a secret, so it is not committed; remove the secret"
	}
	return ""
}

// idForPath names a memory whose file does not, in a way that a rebuild repeats.
func (f *folder) idForPath(path string) string { return digest([]byte(f.project + "/" + path))[:16] }

type storedMemory struct {
	project, title string
	agentType      string
	memoryType     schema.Type
	scope          schema.Scope
}

// loadStored reads a little of every memory that the scan's files might be.
func (f *folder) loadStored(ctx context.Context, s *scanState) (map[string]storedMemory, error) {
	ids := slices.Collect(maps.Keys(s.missing))
	for _, found := range s.changed {
		ids = append(ids, found.memory.ID, f.idForPath(found.path))
		if known := s.known[found.path]; known != nil {
			ids = append(ids, known.memoryID)
		}
	}
	const load = `SELECT id, project, title, agent_type, type, scope FROM memories WHERE id = ANY ($1)`
	rows, _ := f.env.DB.Query(ctx, load, pgx.QueryExecModeCacheDescribe, ids)
	s.stored = map[string]storedMemory{}
	var id string
	var row storedMemory
	_, err := pgx.ForEachRow(rows, []any{&id, &row.project, &row.title, &row.agentType, &row.memoryType, &row.scope}, func() error {
		s.stored[id] = row
		return nil
	})
	return s.stored, err
}

// movedWithoutID pairs new files that state no id with vanished ones: by their bytes, else by their title.
func movedWithoutID(s *scanState, stored map[string]storedMemory) map[string]string {
	named := map[string]bool{}
	for _, found := range s.changed {
		named[found.memory.ID] = true
	}
	candidates := map[string][]string{}
	for _, id := range slices.Sorted(maps.Keys(s.missing)) {
		for _, key := range []string{s.missing[id].digest, "title " + strings.ToLower(stored[id].title)} {
			candidates[key] = append(candidates[key], id)
		}
	}
	moved := map[string]string{}
	for _, byTitle := range []bool{false, true} {
		for _, found := range s.changed {
			key := found.digest
			if byTitle {
				key = "title " + strings.ToLower(found.memory.Title)
			}
			for _, id := range candidates[key] {
				if found.memory.ID == "" && !s.known[found.path].inUse() && moved[found.path] == "" && !named[id] {
					moved[found.path], named[id] = id, true
				}
			}
		}
	}
	return moved
}
