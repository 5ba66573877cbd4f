package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/events"
)

func (a *app) subscribeCommand() *cobra.Command {
	var natsURL string
	var count int
	cmd := &cobra.Command{
		Use: "subscribe [NAME]", Short: "Follow what is stored, retired and proposed, over NATS", Args: cobra.MaximumNArgs(1),
		Long: "Follow the project's announcements from now on. With a NAME, the subscription is durable:\n" +
			"it starts with the last 30 days, and resumes where it left off. It needs a service's or an administrator's token.",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := context.WithCancel(cmd.Context())
			defer stop()
			endpoint, err := httpcall.Discover(httpcall.Endpoint{})
			if err != nil {
				return err
			}
			if natsURL = cmp.Or(natsURL, os.Getenv("CAIRN_NATS_URL"), endpoint.NATSURL); natsURL == "" {
				return errors.New("say where the server's NATS is, with --nats-url or CAIRN_NATS_URL")
			}
			name, start := "cli-"+strings.ToLower(rand.Text()), "new"
			if len(args) == 1 {
				name, start = args[0], "all"
			}
			made, err := api.PutSubscription.Call(ctx, a, api.SubscriptionRequestBody{Start: start}, name)
			if err != nil {
				return err
			}
			if len(args) == 0 {
				defer func() { _, _ = api.DeleteSubscription.Call(context.WithoutCancel(ctx), a, nil, name) }()
			}
			conn, err := events.Connect(natsURL, endpoint.Token, endpoint.NATSOption())
			if err != nil {
				return err
			}
			defer conn.Close()
			a.note("Following %s. Press Ctrl-C to stop.", made.Project)
			return conn.Subscribe(ctx, made.Project, name, func(_ context.Context, e event.Event) error {
				if count--; count == 0 {
					stop()
				}
				return a.printAnnouncement(e)
			})
		},
	}
	cmd.Flags().StringVar(&natsURL, "nats-url", "", "the server's NATS (default: CAIRN_NATS_URL, else the local server's)")
	cmd.Flags().IntVar(&count, "count", 0, "stop after this many events")
	return cmd
}

func (a *app) printAnnouncement(e event.Event) error {
	if a.json {
		return json.NewEncoder(a.stdout).Encode(e)
	}
	var data struct {
		events.MemoryStored
		Reason string `json:"reason"`
	}
	if err := e.DataAs(&data); err != nil {
		return err
	}
	if e.Type() == events.TypeMemoryProposed {
		data.Action = "proposed"
	}
	_, err := fmt.Fprintf(a.stdout, "%-10s %.8s  %-7.7s  %s\n", cmp.Or(data.Action, data.Reason), data.Memory.ID, data.Commit, printable(data.Memory.Title))
	return err
}
