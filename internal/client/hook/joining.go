package hook

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/client/clientstate"
)

const toldFolder = "told"

// tellOnce explains why the hooks do nothing in this repository, the first time that the agent can show it.
func (c *call) tellOnce(reason error) agent.Reply {
	told := clientstate.Key(reason.Error())
	if _, err := os.Stat(c.State.Path(toldFolder, told)); !errors.Is(err, fs.ErrNotExist) || !c.Event.TakesContext || c.SubAgent != "" {
		return agent.Reply{}
	}
	if err := c.State.Write(nil, toldFolder, told); err != nil {
		c.note(err)
		return agent.Reply{} // Saying it at every event would be worse.
	}
	reply := agent.Reply{Notice: "Cairn is off: " + strings.ReplaceAll(reason.Error(), "\n  ", ". ")}
	if c.Agent.HidesNotices {
		reply.Context = "The person has not seen this notice, which is for them to act on. " + reply.Notice
	}
	return reply
}
