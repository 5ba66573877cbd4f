package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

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

const (
	demoProject = "demo"
	demoSource  = "/cairn/demo"
	demoQuery   = "Add a discount field to the invoice: which type should the money amount be?"
)

func demoTurns() []events.ResponsePersisted {
	return []events.ResponsePersisted{
		{
			Prompt: "Add a refund endpoint. We always keep money amounts in integer cents, never in floats.",
			Text:   "I've added `POST /refunds` and its tests. All 42 pass.",
		},
		{
			Prompt: "Why do German users see English product pages?",
			Text: "## Root cause\n\nThe page cache in `web/cache.go` builds its key from the URL alone and ignores the `Accept-Language` header, " +
				"so whichever language is rendered first is served to everyone until the entry expires.\n\nI've added the locale to the key.",
		},
		{
			Prompt: "Some customers were charged twice. Find out why.",
			Text: "The root cause is that the payment provider retries a webhook whenever the handler takes longer than 10 seconds, " +
				"so `handleCharge` can run twice for one payment. Every webhook handler must be idempotent, keyed on the event id.",
		},
		{
			Prompt: "Never edit the files under `db/generated` by hand. Always regenerate them with `make sqlc`.",
			Text:   "Understood. I reverted my edit and regenerated them.",
		},
		{Prompt: "commit and push", Text: "Done. I committed the changes and pushed the branch."},
	}
}

// runDemo publishes sample turns as any agent would, and shows what the running server made of them.
func (a *app) runDemo(ctx context.Context, settings *config.Settings, running datadir.Running) error {
	token, err := datadir.Dir(settings.DataDir).AdminToken()
	if err != nil {
		return err
	}
	endpoint := httpcall.Endpoint{URL: running.URL, Token: token, NATSURL: running.NATSURL, CertFile: running.CertFile}
	trusting, err := endpoint.Client()
	if err != nil {
		return err
	}
	c, err := client.New(client.Config{URL: running.URL, Token: token, Project: demoProject, HTTPClient: trusting})
	if err != nil {
		return err
	}
	if settings.Embeddings.BaseURL == "" {
		if _, err := embed.Fetch(ctx, server.ModelConfig(settings, nil, nil)); err != nil {
			a.note("The model is not here yet, so the demo searches by keyword.")
		}
	}
	earlier, err := demoLessons(ctx, c, "")
	if err != nil {
		return err
	}
	announced, err := publishDemo(ctx, c, endpoint)
	if err != nil {
		return fmt.Errorf("run the demo: %w", err)
	}
	lessons, err := demoLessons(ctx, c, schema.StatusActive)
	if err != nil {
		return err
	}
	caller := httpcall.New(endpoint, demoProject)
	reply, err := api.GetCues.Call(ctx, caller, schema.CueRequest{Query: demoQuery})
	if err != nil {
		return err
	}
	return a.print(map[string]any{"memories": lessons, "commits": announced, "cues": reply.Cues}, func(w io.Writer) {
		outcome := "\nFrom %d sample turns, Cairn learnt %s:\n"
		if len(earlier) > 0 {
			outcome = "\nCairn had read the %d sample turns before, and still serves %s from them:\n"
		}
		fmt.Fprintf(w, outcome, len(demoTurns()), plural.Count(len(lessons), "lesson"))
		for _, m := range lessons {
			fmt.Fprintf(w, "\n  %s %s\n     %s\n", m.Type.Icon(), clip.Line(m.Content, 240), m.Path)
			if commit := announced[m.ID]; commit != "" {
				fmt.Fprintf(w, "     commit %.10s\n", commit)
			}
		}
		fmt.Fprintf(w, "\nThe repository is %s.\n\nAn agent asked %q is told:\n\n", filepath.Join(settings.ReposDir, demoProject), demoQuery)
		fmt.Fprintf(w, "  %s\n\nTry: cairn cues --project demo \"a webhook ran twice\"\n", strings.ReplaceAll(reply.Text, "\n", "\n  "))
	})
}

// demoLessons returns what the sample turns taught, oldest first. The project may hold other memories too.
func demoLessons(ctx context.Context, c *client.Client, status schema.Status) ([]schema.Memory, error) {
	listed, err := listMemories(ctx, c, schema.MemoryFilter{Status: status}, 0)
	slices.Reverse(listed.Memories)
	return slices.DeleteFunc(listed.Memories, func(m schema.Memory) bool {
		return !slices.ContainsFunc(m.Evidence, func(seen schema.Evidence) bool { return seen.Source == demoSource })
	}), err
}

// publishDemo returns the commit that memory.stored announced for each memory.
func publishDemo(ctx context.Context, c *client.Client, endpoint httpcall.Endpoint) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for i, turn := range demoTurns() {
		turn.Project, turn.SessionID = demoProject, fmt.Sprintf("demo-%d", i+1)
		e, err := events.New(events.TypeResponsePersisted, demoSource, turn.SessionID, turn)
		if err == nil {
			err = c.Publish(ctx, e)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := awaitSettled(ctx, c); err != nil {
		return nil, err
	}
	stats, err := c.Stats(ctx, "")
	if err := errors.Join(err, c.CreateSubscription(ctx, "demo")); err != nil {
		return nil, err
	}
	defer func() { _ = c.DeleteSubscription(context.WithoutCancel(ctx), "demo") }()
	conn, err := events.Connect(endpoint.NATSURL, endpoint.Token, endpoint.NATSOption())
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	commits := map[string]string{}
	listening, stop := context.WithTimeout(ctx, 5*time.Second)
	defer stop()
	return commits, conn.Subscribe(listening, demoProject, "demo", func(_ context.Context, e event.Event) error {
		var stored events.MemoryStored
		if e.Type() == events.TypeMemoryStored && e.DataAs(&stored) == nil {
			commits[stored.Memory.ID] = stored.Commit
		}
		if len(commits) >= stats.Total {
			stop()
		}
		return nil
	})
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
