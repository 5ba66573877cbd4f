package cli

import (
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
			"one JSON event, an array of them, or one a line. Input is limited to 256 MiB.",
		Example: `  cairn publish --prompt "Never edit the files in gen/ by hand." --wait`,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) (err error) {
			batch := make([]event.Event, 1)
			if turn.Project = c.Project(); turn.Text == "" && turn.Prompt == "" {
				batch, err = a.readEvents(args)
			} else {
				if id == "" {
					id = rand.Text()
				}
				batch[0], err = events.New(events.TypeResponsePersisted, "/cairn/cli", id, turn)
			}
			if err == nil {
				err = publishInChunks(ctx, c, batch)
			}
			if err == nil && wait {
				err = awaitSettled(ctx, c)
			}
			if err != nil {
				return err
			}
			return a.print(map[string]int{"accepted": len(batch)}, func(w io.Writer) { fmt.Fprintf(w, "Accepted %d.\n", len(batch)) })
		}),
	}
	cmd.Flags().StringVar(&turn.Prompt, "prompt", "", "what the person said")
	cmd.Flags().StringVar(&turn.Text, "text", "", "what the agent answered")
	cmd.Flags().StringVar(&turn.SessionID, "session", "", "the session's id")
	cmd.Flags().StringVar(&id, "id", "", "the event's id, which makes a repeat harmless (default: random)")
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the server has nothing pending")
	return cmd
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
