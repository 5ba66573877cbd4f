// Package activesession tells `cairn mcp` and `cairn goal` which agent session they belong to. Agents give their
// session's id only to hooks, so each hook leaves it here, with the ids of the processes that started the hook.
package activesession

import (
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/cairn/cairn/internal/client/clientstate"
)

const (
	folder = "active"
	// hookDepth reaches from a hook through its shell to the agent.
	hookDepth = 2
	// commandDepth reaches the agent from a command that it runs, through shells and sandboxes.
	commandDepth = 8
	idleLimit    = 24 * time.Hour
)

type record struct {
	Version   int       `json:"version"`
	Session   string    `json:"session"`
	Ancestors []int     `json:"ancestors"`
	At        time.Time `json:"at"`
}

// Note records that the agent that started this process is working in a session.
func Note(state clientstate.Dir, project, session string) error {
	data, err := json.Marshal(record{Version: 1, Session: session, Ancestors: ancestors(hookDepth), At: time.Now()})
	if err != nil {
		return err
	}
	return state.Write(data, folder, project, clientstate.Key(session))
}

// End forgets a session.
func End(state clientstate.Dir, project, session string) {
	_ = os.Remove(state.Path(folder, project, clientstate.Key(session))) // It may never have been noted.
}

// OfParent gives the current session of the agent that started this process, as an agent starts an MCP server.
func OfParent(state clientstate.Dir, project string) (string, bool) {
	return nearest(load(state, project), ancestors(1))
}

// Latest gives the session of the agent under which this command runs, or else the project's most recent one.
func Latest(project string) (string, bool) {
	state, err := clientstate.Default()
	if err != nil {
		return "", false
	}
	records := load(state, project)
	if session, ok := nearest(records, ancestors(commandDepth)); ok || len(records) == 0 {
		return session, ok
	}
	return records[0].Session, true
}

func nearest(records []record, processes []int) (string, bool) {
	for _, process := range processes {
		for _, r := range records {
			if slices.Contains(r.Ancestors, process) {
				return r.Session, true
			}
		}
	}
	return "", false
}

// load gives the newest first, and removes those that an agent left behind.
func load(state clientstate.Dir, project string) []record {
	entries, _ := os.ReadDir(state.Path(folder, project)) // No folder means no sessions.
	var records []record
	for _, entry := range entries {
		path := state.Path(folder, project, entry.Name())
		data, _ := os.ReadFile(path)
		var r record
		switch {
		case json.Unmarshal(data, &r) != nil:
		case time.Since(r.At) > idleLimit:
			_ = os.Remove(path)
		default:
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b record) int { return b.At.Compare(a.At) })
	return records
}

func ancestors(depth int) []int {
	var found []int
	for process := os.Getppid(); process > 1 && len(found) < depth; process = parentOf(process) {
		found = append(found, process)
	}
	return found
}
