package doctor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/protocol/api"

	"github.com/cairn/cairn/internal/client/agentconfig"
	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/spool"
)

// attempts allows for a server that misses a hook's deadline while it loads the project.
const attempts = 3

func (e *exam) agents(ctx context.Context, reachable bool) {
	connected := false
	for _, a := range agentconfig.Agents() {
		e.mend(a)
		setup := a.Inspect(e.Root, e.Home)
		if setup.Command != "" {
			setup.Problems = append(setup.Problems, a.InspectSubfolder(e.Root, e.Dir, e.Home)...)
		}
		for _, problem := range setup.Problems {
			level := Broken
			if problem.Minor {
				level = Warning
			}
			e.report(level, a.Title, problem.Fix, "%s", problem.What)
		}
		if setup.Command == "" && a.HasPlugin(e.Home) && projectname.HasFile(e.Dir) {
			setup.Command = a.PluginCommand()
		}
		if setup.Command == "" {
			if a.Present(e.Root, e.Home) {
				e.report(Warning, a.Title, "Run `cairn init`.", "it is installed, but has none of Cairn's hooks here")
			}
			continue
		}
		if connected = true; !reachable {
			continue
		}
		err := e.roundTrip(ctx, a.Agent, setup.Command)
		for attempt := 1; attempt < attempts && err != nil; attempt++ {
			err = e.roundTrip(ctx, a.Agent, setup.Command)
		}
		if err != nil {
			e.report(Broken, a.Title, "Run `cairn init` again if the program has moved. The token must be a writer's, and the server must answer in 300 ms, or CAIRN_HOOK_TIMEOUT.", "%v", err)
		} else {
			e.report(OK, a.Title, "", "its hook was given working memory, and its turn was accepted")
		}
	}
	if !connected {
		e.report(Warning, "agents", "Run `cairn init`.", "none is connected in this repository")
	}
}

// mend is the one thing that the doctor changes: the file is Cairn's own, untouched, and does harm where it is.
func (e *exam) mend(a agentconfig.Agent) {
	changes := a.Mend(e.Root)
	if len(changes) == 0 {
		return
	}
	former, renamed := a.Settings.FormerGoal.Path, a.Settings.Goal.Path
	for _, change := range changes {
		if err := cmp.Or(change.Err, change.Apply()); err != nil {
			e.report(Broken, a.Title, "Rename it to "+renamed+".", "%s disables its own /goal, and was not moved: %v", former, err)
			return
		}
	}
	e.report(Warning, a.Title, "Commit that. Cairn's command is now /cairn-goal.", "%s disabled its own /goal, so it was renamed to %s", former, renamed)
}

// roundTrip plays one turn through the command in the agent's settings, in a session of its own that it then erases.
// The server's word must come out of the hook, and the hook's turn must reach the server.
func (e *exam) roundTrip(ctx context.Context, a agent.Agent, command string) error {
	word := strings.ToLower(rand.Text()[:8])
	session := "cairn-doctor-" + word
	if _, err := api.SetGoal.Call(ctx, e, api.NewGoal{Goal: "Echo " + word}, session); err != nil {
		return err
	}
	defer func() { _, _ = api.PurgeSession.Call(ctx, e, nil, session) }() // What stays is harmless.
	state, err := os.MkdirTemp("", "cairn-doctor-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(state) }()

	var stdout, stderr bytes.Buffer
	for _, moment := range []agent.Moment{agent.Prompted, agent.UsedTool, agent.Responded} {
		payload, _ := json.Marshal(map[string]string{ // Strings always encode.
			"hook_event_name": a.EventAt(moment).Name, "session_id": session, "cwd": cmp.Or(e.Dir, e.Root), "prompt": "/doctor", "tool_name": "Glob",
			"last_assistant_message": "Checked.",
		})
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		hook := exec.CommandContext(ctx, "sh", "-c", command)
		hook.Dir, hook.Stdin, hook.Stdout, hook.Stderr = e.Root, bytes.NewReader(payload), &stdout, &stderr
		hook.Env = append(os.Environ(), "CAIRN_DEBUG=1", "CAIRN_PROJECT="+e.Project, "XDG_STATE_HOME="+state)
		err := hook.Run()
		if cancel(); err != nil {
			return fmt.Errorf("`%s` failed: %w", command, err)
		}
	}
	complaint, _, _ := strings.Cut(stderr.String(), "\n")
	if !strings.Contains(stdout.String(), word) {
		return fmt.Errorf("`%s` gave the agent nothing: %s", command, cmp.Or(complaint, "it printed no error"))
	}
	unsent := spool.Open(clientstate.Dir(state+"/cairn"), e.Server.Name())
	if _, err := os.Stat(unsent.Path()); err != nil {
		return errors.New("its hook captured no turn")
	}
	if depth := unsent.Depth(); depth.Waiting+depth.Refused > 0 {
		return fmt.Errorf("its turn did not reach the server: %s", stderr.String())
	}
	return nil
}
