package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/internal/server"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

const demoWait = 2 * time.Minute

// A demo plays two sessions against the running server, as agents' hooks would.
type demo struct {
	client *client.Client
	caller *httpcall.Caller

	// Memories are those that the first session taught, and Commits the latest commit of each, by id.
	Memories []schema.Memory   `json:"memories"`
	Commits  map[string]string `json:"commits"`
	// Repeated says that an earlier demo had already taught them.
	Repeated bool            `json:"repeated"`
	Briefing []schema.Memory `json:"briefing"`
	Cues     []schema.Cue    `json:"cues"`
	warning  string
}

func (a *app) runDemo(ctx context.Context, settings *config.Settings, running datadir.Running) error {
	token, err := datadir.Dir(settings.DataDir).AdminToken()
	if err != nil {
		return err
	}
	endpoint := httpcall.Endpoint{URL: running.URL, Token: token, CertFile: running.CertFile}
	trusting, err := endpoint.Client()
	if err != nil {
		return err
	}
	d := &demo{caller: httpcall.New(endpoint, demoProject), Commits: map[string]string{}}
	if d.client, err = client.New(client.Config{URL: running.URL, Token: token, Project: demoProject, HTTPClient: trusting}); err != nil {
		return err
	}
	if settings.Embeddings.BaseURL == "" {
		if _, err := embed.Fetch(ctx, server.ModelConfig(settings, nil, nil)); err != nil {
			a.note("The model is not here yet, so the demo searches by keyword.")
		}
	}
	ctx, cancel := context.WithTimeout(ctx, demoWait)
	defer cancel()
	for _, step := range []func(context.Context) error{d.playFirstSession, d.findLessons, d.playSecondSession} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("run the demo: %w", err)
		}
	}
	return a.print(d, func(w io.Writer) { d.describe(w, filepath.Join(settings.ReposDir, demoProject)) })
}

func (d *demo) playFirstSession(ctx context.Context) error {
	if err := d.findLessons(ctx); err != nil {
		return err
	}
	if d.Repeated = len(d.Memories) > 0; d.Repeated {
		return nil
	}
	for i, turn := range demoTurns() {
		turn.Project, turn.SessionID = demoProject, demoSession
		e, err := events.New(events.TypeResponsePersisted, "/cairn/demo", fmt.Sprintf("%s-%d", demoSession, i+1), turn)
		if err == nil {
			err = d.client.Publish(ctx, e)
		}
		if err != nil {
			return err
		}
	}
	if err := awaitSettled(ctx, d.client); err != nil {
		return err
	}
	if _, err := api.AgentRemember.Call(ctx, d.caller, demoSavedLesson(), demoAgentType); err != nil {
		return err
	}
	return awaitSettled(ctx, d.client)
}

// findLessons leaves out whatever else the project has gained since an earlier demo.
func (d *demo) findLessons(ctx context.Context) error {
	page, err := d.client.Memories(ctx, schema.MemoryFilter{Status: schema.StatusActive, Limit: 200})
	if err != nil {
		return err
	}
	d.Memories = []schema.Memory{}
	for _, memory := range page.Memories {
		if !slices.ContainsFunc(memory.Evidence, func(e schema.Evidence) bool { return e.SessionID == demoSession }) {
			continue
		}
		d.Memories = slices.Insert(d.Memories, 0, memory)
		// With commits off, a memory has none.
		if history, err := d.client.MemoryCommits(ctx, memory.ID); err == nil && len(history.Commits) > 0 {
			d.Commits[memory.ID] = history.Commits[0].Commit
		}
	}
	return nil
}

func (d *demo) playSecondSession(ctx context.Context) error {
	session := "demo-refunds-" + strings.ToLower(rand.Text()[:6]) // A session is not told the same thing twice.
	briefing, err := api.GetBriefing.Call(ctx, d.caller, schema.BriefingRequest{SessionID: session, Unasked: true})
	if err != nil {
		return err
	}
	reply, err := api.GetCues.Call(ctx, d.caller, schema.CueRequest{SessionID: session, Unasked: true, Command: demoCommand, BeforeCommand: true})
	d.Briefing, d.Cues, d.warning = briefing.Memories, reply.Cues, reply.Text
	return err
}

func (d *demo) describe(w io.Writer, repository string) {
	fmt.Fprintln(w, "\nOne sample session goes wrong twice:")
	for _, turn := range demoTurns() {
		fmt.Fprintf(w, "\n  You    %s\n", turn.Prompt)
		for _, step := range turn.Steps {
			if step.Command != "" {
				fmt.Fprintf(w, "  Agent  $ %-20s %s\n", step.Command, step.Output)
			}
		}
		fmt.Fprintf(w, "  Agent  %s\n", turn.Text)
	}

	keeps := "Cairn keeps"
	if d.Repeated {
		keeps = "From an earlier demo, Cairn already has"
	}
	fmt.Fprintf(w, "\n%s %s, in %s:\n\n", keeps, plural.Count(len(d.Memories), "lesson"), repository)
	for _, m := range d.Memories {
		origin := "saved by the agent, at Cairn's prompting"
		if m.Basis == schema.BasisStated {
			origin = "in your own words"
		}
		fmt.Fprintf(w, "  %s %s\n     %s: %s", m.Type.Icon(), clip.Line(m.Content, 240), origin, m.Path)
		if commit := d.Commits[m.ID]; commit != "" {
			fmt.Fprintf(w, ", commit %.7s", commit)
		}
		fmt.Fprintln(w)
	}

	fmt.Fprintf(w, "\nThe next session, yours or a teammate's, is spared both:\n\n  You    %s\n", demoPrompt)
	for _, m := range d.Briefing {
		fmt.Fprintf(w, "  Cairn  %s\n", clip.Line(m.Content, 240))
	}
	if d.warning != "" {
		text := strings.TrimSpace(strings.NewReplacer(injected.Open, "", injected.Close, "", "\n\n", "\n").Replace(d.warning))
		fmt.Fprintf(w, "  Agent  is about to run %s\n", demoCommand)
		fmt.Fprintf(w, "  Cairn  %s\n", strings.ReplaceAll(text, "\n", "\n         "))
	}
	fmt.Fprintf(w, "\nTry: echo %q | %s fix --project demo\n\n", demoError, os.Args[0])
}

// awaitSettled waits until everything accepted is searchable and in git.
func awaitSettled(ctx context.Context, c *client.Client) error {
	for {
		status, err := c.Status(ctx)
		if err != nil || status.Pending+status.Unwritten == 0 {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}
