package hook

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/projectname"
)

// maxHandled allows for tool calls that run side by side.
const maxHandled = 16

// standsDown reports whether this call should do nothing, because another run of the hook has the same event.
// configured is the agent whose settings ran it.
func (c *call) standsDown(configured agent.Agent, fromPlugin bool, input []byte) bool {
	isGuest := c.Agent.Name != configured.Name
	switch {
	case fromPlugin && !projectname.HasFile(c.projectDir):
		return true // A plugin runs in every repository, and this one has not chosen Cairn.
	case fromPlugin && c.isConnected(configured):
		return true
	case isGuest && c.isConnected(c.Agent):
		return true
	case isGuest && configured.Settings.Hooks.Local != "":
		// The guest may run the same hook from the shared file and from the local one.
		return configured.RunsHookFrom(filepath.Join(c.root, configured.Settings.Hooks.Local)) && c.wasHandled(input)
	}
	return false
}

// isConnected reports whether the agent's own settings run Cairn's hook in this session.
func (c *call) isConnected(a agent.Agent) bool {
	started := cmp.Or(c.variable(a.StartVariable), c.Dir)
	return slices.ContainsFunc(a.HookFiles(c.root, started, c.variable("HOME")), a.RunsHookFrom)
}

func (c *call) wasHandled(input []byte) (handled bool) {
	digest := clientstate.Key(string(input))
	c.withMemo(func(m *memo) {
		handled = slices.Contains(m.Handled, digest)
		m.Handled = keepLatest(m.Handled, maxHandled, digest)
	})
	return handled
}
