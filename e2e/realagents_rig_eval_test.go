//go:build eval

package e2e_test

import (
	"os"
	"path/filepath"

	"github.com/cairn/cairn/internal/testkit/realagent"
)

// realAgent is the developer's own copy of an agent, with cairn on its PATH. It changes nothing in the repository.
func (d *developer) realAgent(name string) *realagent.Agent {
	d.t.Helper()
	d.env = append(d.env, "PATH="+filepath.Dir(cairnBinary(d.t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	return realagent.New(d.t, name, d.home, d.env...)
}

// connectedAgent is realAgent after `cairn init`.
func (d *developer) connectedAgent(name string) *realagent.Agent {
	d.t.Helper()
	agent := d.realAgent(name)
	d.run("init", "--yes", "--no-import", "--agent", name)
	return agent
}
