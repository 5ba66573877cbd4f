package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
)

const (
	maxPublishInput = 256 << 20
	// publishChunk keeps each batch well inside the server's limits.
	publishChunk = 4 << 20
)

func (a *app) publishCommand() *cobra.Command {
	var turn events.ResponsePersisted
	var id string
	var wait bool
	cmd := &cobra.Command{
		Use: "publish [FILE]", Short: "Publish a turn, or CloudEvents from a file or standard input", Args: cobra.MaximumNArgs(1),
		Long: "Publish one turn given by --prompt and --text, or else the CloudEvents in FILE or on standard input:\n" +
			"one JSON event, an array of them, or one a line. Each names its own project. Input is limited to 256 MiB.",
		Example: `  cairn publish --prompt "Never edit the files in gen/ by hand." --wait`,
		RunE: func(cmd *cobra.Command, args []string) error {
			batch, project, err := a.eventsToPublish(args, turn, id)
			if err != nil {
				return err
			}
			c, err := client.New(client.Config{Project: project})
			if err != nil {
				return err
			}
			ctx := cmd.Context()
			err = publishInChunks(ctx, c, batch)
			if err == nil && wait {
				err = awaitSettled(ctx, c)
			}
			if err != nil {
				return err
			}
			return a.print(map[string]int{"accepted": len(batch)}, func(w io.Writer) { fmt.Fprintf(w, "Accepted %d.\n", len(batch)) })
		},
	}
	cmd.Flags().StringVar(&turn.Prompt, "prompt", "", "what the person said")
	cmd.Flags().StringVar(&turn.Text, "text", "", "what the agent answered")
	cmd.Flags().StringVar(&turn.SessionID, "session", "", "the session's id")
	cmd.Flags().StringVar(&id, "id", "", "the event's id, which makes a repeat harmless (default: random)")
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the server has nothing pending")
	return cmd
}

// eventsToPublish returns the turn that the flags give, or else the input's events, and the project of the first.
func (a *app) eventsToPublish(args []string, turn events.ResponsePersisted, id string) (batch []event.Event, project string, err error) {
	if turn.Text == "" && turn.Prompt == "" {
		if batch, err = a.readEvents(args); err != nil {
			return nil, "", err
		}
		var data struct{ Project string }
		if json.Unmarshal(batch[0].Data(), &data) != nil || data.Project == "" {
			return nil, "", errors.New("event 1: its data must be a JSON object that names a project")
		}
		return batch, data.Project, nil
	}
	if turn.Project, err = a.project(); err != nil {
		return nil, "", err
	}
	e, err := events.New(events.TypeResponsePersisted, "/cairn/cli", cmp.Or(id, rand.Text()), turn)
	return []event.Event{e}, turn.Project, err
}

func (a *app) readEvents(args []string) ([]event.Event, error) {
	input := a.stdin
	if len(args) == 1 && args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	} else if isTerminal(input) {
		return nil, errors.New("give --prompt or --text, or a file of events")
	}
	text, err := readLimited(input, "input", maxPublishInput)
	if err != nil {
		return nil, err
	}
	var batch []event.Event
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More() || strings.TrimSpace(text[decoder.InputOffset():]) != ""; {
		members := make([]json.RawMessage, 1)
		if err = decoder.Decode(&members[0]); err == nil && members[0][0] == '[' {
			err = json.Unmarshal(append([]byte(nil), members[0]...), &members)
		}
		if err != nil {
			return nil, fmt.Errorf("event %d: malformed JSON: %w", len(batch)+1, err)
		}
		for _, member := range members {
			e, err := cloudevent.DecodeStructured(member)
			if err != nil {
				return nil, fmt.Errorf("event %d: %w", len(batch)+1, err)
			}
			batch = append(batch, e)
		}
	}
	if len(batch) == 0 {
		return nil, errors.New("the input holds no event")
	}
	return batch, nil
}

func publishInChunks(ctx context.Context, c *client.Client, batch []event.Event) error {
	for sent := 0; sent < len(batch); {
		end, size := sent+1, len(batch[sent].Data())
		for ; end < len(batch) && end-sent < events.MaxBatchEvents && size+len(batch[end].Data()) < publishChunk; end++ {
			size += len(batch[end].Data())
		}
		if err := c.Publish(ctx, batch[sent:end]...); err != nil && sent > 0 {
			return fmt.Errorf("after the first %d events were accepted: %w", sent, err)
		} else if err != nil {
			return err
		}
		sent = end
	}
	return nil
}
