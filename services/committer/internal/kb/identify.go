package kb

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/pkg/schema"
)

var validID = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

// parse reads a file as a memory, and keeps any secret in it from reaching Postgres.
func (f *folder) parse(file fileRecord) (*finding, error) {
	m, err := schema.ParseMarkdown(file.path, file.text)
	switch {
	case err != nil:
		return nil, err
	case m.ID != "" && !validID.Get().MatchString(m.ID):
		return nil, fmt.Errorf("id %.80q may hold only letters, digits, dots, - and _, 64 at most; or leave it out", m.ID)
	case m.Status == schema.StatusProposed:
		return nil, fmt.Errorf("a memory on this branch is approved, so its status cannot be %s", m.Status)
	case m.Scope == schema.ScopePersonal:
		return nil, fmt.Errorf("a memory in git is shared, so its scope cannot be %s", m.Scope)
	}
	redactor := f.env.Redactors.For(f.project)
	encoded, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	if encoded, file.redacted, err = redactor.JSON(encoded); err != nil {
		return nil, err
	}
	if file.redacted {
		m = schema.Memory{}
		if err := json.Unmarshal(encoded, &m); err != nil {
			return nil, err
		}
		m.Path = file.path
		m.Normalize()
		if err := m.Validate(); err != nil {
			return nil, err
		}
	}
	text := textfile.Decode(file.text)
	if clean := redactor.Text(text); clean != text || file.redacted {
		file.text = schema.RenderMarkdown(m, []byte(clean))
	}
	return &finding{fileRecord: file, memory: m}, nil
}

// identify settles which memory each changed file holds, and drops with a problem the files that cannot be placed.
// What is left in s.vacated afterwards has been removed.
func (f *folder) identify(ctx context.Context, s *survey) error {
	lastFile := map[string]*fileRecord{}
	for _, known := range s.known {
		lastFile[known.memoryID] = known
	}
	for _, found := range s.changed {
		if known := s.known[found.path]; known.inUse() && found.memory.ID != "" && found.memory.ID != known.memoryID {
			s.vacated[known.memoryID] = known
		}
	}
	stored, err := f.loadStored(ctx, s)
	if err != nil {
		return err
	}
	moved := movedWithoutID(s, stored)

	claimed := map[string]string{}
	s.changed = slices.DeleteFunc(s.changed, func(found *finding) bool {
		id, here := found.memory.ID, s.known[found.path]
		switch {
		case id != "":
		case here.inUse(), here != nil && stored[here.memoryID].title == found.memory.Title:
			id = here.memoryID
		case moved[found.path] != "":
			id = moved[found.path]
		default:
			id = f.idForPath(found.path)
			if _, taken := stored[id]; taken {
				id = digest([]byte(id + found.digest + f.env.Now().String()))[:len(id)]
			}
		}
		row, exists := stored[id]
		other := claimed[id]
		if last := lastFile[id]; last.inUse() && last.path != found.path && s.vacated[id] == nil {
			other = last.path
		}
		switch {
		case other != "":
			s.report(found.path, fmt.Sprintf("its id %s is that of %s; remove the id line to make this a new memory", id, other))
		case exists && (row.project != f.project || row.scope == schema.ScopePersonal):
			s.report(found.path, fmt.Sprintf("its id %s belongs to a memory kept elsewhere; remove the id line to make this a new one", id))
		case found.memory.Scope == schema.ScopeGlobal && row.scope != schema.ScopeGlobal && !s.rebuild:
			s.report(found.path, "only an administrator may make a memory global; remove its scope, or have one run `cairn repo rebuild`")
		case found.redacted && s.uncommitted[found.path]:
			s.report(found.path, "it seems to hold a secret, so it is not committed; remove the secret")
		default:
			found.memoryID, found.before, found.exists, claimed[id] = id, lastFile[id], exists, found.path
			return false
		}
		return true
	})
	for _, problem := range s.problems {
		delete(s.vacated, problem.MemoryID)
	}
	maps.DeleteFunc(s.vacated, func(id string, _ *fileRecord) bool { return claimed[id] != "" })
	return nil
}

// idForPath names a memory whose file does not, in a way that a rebuild repeats.
func (f *folder) idForPath(path string) string { return digest([]byte(f.project + "/" + path))[:16] }

type storedMemory struct {
	project, title string
	agentType      string
	memoryType     schema.Type
	scope          schema.Scope
}

// loadStored reads a little of every memory that the survey's files might be.
func (f *folder) loadStored(ctx context.Context, s *survey) (map[string]storedMemory, error) {
	ids := slices.Collect(maps.Keys(s.vacated))
	for _, found := range s.changed {
		ids = append(ids, found.memory.ID, f.idForPath(found.path))
		if known := s.known[found.path]; known != nil {
			ids = append(ids, known.memoryID)
		}
	}
	rows, _ := f.env.DB.Query(ctx, `SELECT id, project, title, agent_type, type, scope FROM memories WHERE id = ANY ($1)`, pgx.QueryExecModeCacheDescribe, ids)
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
func movedWithoutID(s *survey, stored map[string]storedMemory) map[string]string {
	named := map[string]bool{}
	for _, found := range s.changed {
		named[found.memory.ID] = true
	}
	candidates := map[string][]string{}
	for _, id := range slices.Sorted(maps.Keys(s.vacated)) {
		for _, key := range []string{s.vacated[id].digest, "title " + strings.ToLower(stored[id].title)} {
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
