// Package hook answers coding agents' hooks: it tells the agent what the team has learned, and captures each turn.
// Whatever goes wrong, the agent is neither blocked nor shown an error.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/client/turn"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	// Patience is how long a hook waits for its input and the server. It leaves room to start and exit within 300 ms.
	Patience = 250 * time.Millisecond
	// localGrace is how much longer saving a turn may take on a stalled machine: late is better than lost.
	localGrace = 1500 * time.Millisecond
	maxInput   = 16 << 20
)

// Server is the part of Cairn that hooks use. Every method must return once its context is done.
type Server interface {
	Cues(ctx context.Context, project string, request schema.CueRequest) (schema.CueReply, error)
	Briefing(ctx context.Context, project string, request schema.BriefingRequest) (schema.Briefing, error)
	// WorkingMemory includes the session's episodes in its text if it is being resumed.
	WorkingMemory(ctx context.Context, project, session string, resumed bool) (schema.WorkingMemory, error)
	SetGoal(ctx context.Context, project, session, goal string) error
	EndSession(ctx context.Context, project, session string) error
	// Publish is a spool.Send.
	Publish(ctx context.Context, event []byte) error
}

// Config is what a hook works with.
type Config struct {
	Server Server
	// ServerName chooses the spool.
	ServerName string
	State      clientstate.Dir
	// Project overrides the project of the agent's folder.
	Project string
	// Environ is the agent's environment, whose secret values are scrubbed.
	Environ []string
	// Patience is how long to wait for input and the server; the default is Patience.
	Patience time.Duration
	// StartSender starts sending the spool in the background. Without it, a backlog waits.
	StartSender func() error
	// StartRunner starts the person's runner in the background, if they have one, for a project and its checkout.
	StartRunner func(project, root string) error
	// WantsNudge reports whether the agent may be asked to save a lesson. Without it, it never is.
	WantsNudge func() bool
	// StartNotes starts sending a project's shared agents' notes in the background, from the given folder.
	StartNotes func(project, root string) error
	// CheckJoined, if set, fails for a folder whose turns are not meant for Server.
	CheckJoined func(dir string) error
}

// Run answers one hook call of the named agent. It writes only a whole answer, or nothing. The error is for diagnosis,
// and is no reason to fail: several parts may have gone wrong while others worked.
func Run(config Config, name string, stdin io.Reader, stdout, stderr io.Writer) error {
	patience := cmp.Or(config.Patience, Patience)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var (
		output []byte
		notice string
	)
	inputRead, done := make(chan struct{}), make(chan error, 1)
	go func() {
		defer func() {
			if problem := recover(); problem != nil {
				done <- fmt.Errorf("internal error: %v", problem)
			}
		}()
		input, err := readInput(stdin)
		close(inputRead)
		if err == nil {
			output, notice, err = respond(ctx, config, name, input)
		}
		done <- err
	}()
	if !closesWithin(inputRead, patience) {
		return errors.New("no input arrived in time")
	}
	select {
	case err := <-done:
		_, _ = stdout.Write(output)
		if notice != "" {
			fmt.Fprintln(stderr, notice)
		}
		return err
	case <-time.After(patience + localGrace):
		return errors.New("the disk did not answer in time")
	}
}

// closesWithin looks once more after the time is up: after a stall, input that was there all along is still unread.
func closesWithin(signal <-chan struct{}, patience time.Duration) bool {
	for _, wait := range [...]time.Duration{patience, 10 * time.Millisecond} {
		select {
		case <-signal:
			return true
		case <-time.After(wait):
		}
	}
	return false
}

func readInput(stdin io.Reader) ([]byte, error) {
	input, err := io.ReadAll(io.LimitReader(stdin, maxInput+1))
	if len(input) > maxInput {
		return nil, fmt.Errorf("the input is over the limit of %d MiB", maxInput>>20)
	}
	return input, err
}

// A call is one run of a hook.
type call struct {
	Config
	agent.Payload
	project, root string
	// projectDir is the folder that named the project.
	projectDir string
	repo       projectname.Repository
	agentType  string
	secrets    *envscrub.Scrubber

	outgoing     []outgoing
	problems     []error
	serverFailed bool
	// step is the tool call that this event reports, if any.
	step           turn.Step
	sentCompaction bool
}

func respond(ctx context.Context, config Config, name string, input []byte) (output []byte, notice string, err error) {
	name, fromPlugin := strings.CutSuffix(name, agent.PluginSuffix)
	configured, ok := agent.Named(name)
	if !ok {
		return nil, "", fmt.Errorf("agent %q is not one of %s", name, strings.Join(agent.Names(), ", "))
	}
	c := &call{Config: config, secrets: envscrub.New(config.Environ)}
	if c.Payload, err = configured.Parse(input, c.variable); err != nil || c.Event.Moment == agent.Ignored {
		return nil, "", err
	}
	if err := c.locate(); err != nil {
		return nil, "", err
	}
	if c.standsDown(configured, fromPlugin, input) {
		return nil, "", errors.Join(c.problems...)
	}
	if c.State.Paused(c.project) {
		c.withJournal((*journal).clear)
		c.withMemo(func(m *memo) { m.Private = true })
		return nil, "", errors.Join(c.problems...)
	}
	if c.CheckJoined != nil {
		if reason := c.CheckJoined(c.projectDir); reason != nil {
			output, notice = c.Encode(c.tellOnce(reason))
			return output, notice, errors.Join(append(c.problems, reason)...)
		}
	}
	c.agentType = AgentType(c.variable("CAIRN_AGENT_TYPE"), c.Text("agent_type"))
	reply := c.handle(ctx).reply()
	if nudge := c.nudge(); nudge != "" {
		reply.Context = strings.TrimSpace(reply.Context + "\n\n" + nudge)
	}
	c.noteCompaction()
	c.wakeRunner()
	output, notice = c.Encode(reply)
	c.followNotes()
	return output, notice, errors.Join(c.problems...)
}

// locate finds the project from the agent's folder or, if the agent has wandered out of it, from where it started.
func (c *call) locate() (err error) {
	c.Dir = cmp.Or(c.Dir, ".")
	start := c.variable(c.Agent.StartVariable)
	for _, dir := range []string{projectname.Anchor(c.Dir, start), cmp.Or(start, c.Dir)} {
		if c.project = c.Project; c.project == "" {
			c.project, err = projectname.Resolve(dir)
		}
		if err == nil {
			c.repo, _ = projectname.Find(dir)
			c.projectDir, c.root = dir, cmp.Or(c.repo.Root, dir)
			return schema.ValidateProject(c.project)
		}
	}
	return err
}

func (c *call) variable(name string) string {
	for _, variable := range c.Environ {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

func (c *call) note(err error) {
	if err != nil {
		c.problems = append(c.problems, err)
	}
}

// noteReply tells a failing server, which a background sender would fail on too, from one that is merely slow.
func (c *call) noteReply(err error) {
	c.note(err)
	c.serverFailed = c.serverFailed || err != nil && !errors.Is(err, context.DeadlineExceeded)
}

// AgentType gives the type that is configured, else a sub-agent's own name. The agents' stock sub-agents have none.
func AgentType(configured, subAgent string) string {
	name := strings.ToLower(subAgent[strings.LastIndexByte(subAgent, ':')+1:]) // A plugin's agent is "plugin:name".
	if schema.ValidateProject(name) != nil || slices.Contains([]string{"general-purpose", "explore", "plan", "default", "worker", "explorer"}, name) {
		name = ""
	}
	return cmp.Or(configured, name)
}
