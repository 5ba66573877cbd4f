package hook

import (
	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/client/agentnotes"
)

// NotesCommand is the hidden command that sends the notes that a person's agents keep for themselves.
const NotesCommand = "send-notes"

// followNotes has the agents' notes sent in the background, if they are shared and have changed.
func (c *call) followNotes() {
	moment := c.Event.Moment
	isBetweenTurns := moment == agent.Started || moment == agent.Responded || moment == agent.Ended
	if !isBetweenTurns || c.SubAgent != "" || c.serverFailed || c.StartNotes == nil {
		return
	}
	if (agentnotes.Choices{State: c.State, Server: c.ServerName, Project: c.project}).Due() {
		c.note(c.StartNotes(c.project, c.root))
	}
}

func startNotes(project, root string) error {
	return startDetached(root, NotesCommand, "--project", project)
}
