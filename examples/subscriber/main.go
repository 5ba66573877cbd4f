// Command subscriber prints each memory that a project stores. Stopped and started again, it resumes where it left off.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
)

const subscription = "example"

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	project := cmp.Or(os.Getenv("CAIRN_PROJECT"), "demo")

	cairn, err := client.New(client.Config{Project: project})
	if err != nil {
		return err
	}
	if err := cairn.CreateSubscription(ctx, subscription); err != nil {
		return err
	}
	conn, err := events.Connect(cmp.Or(os.Getenv("CAIRN_NATS_URL"), "nats://127.0.0.1:7722"), os.Getenv("CAIRN_TOKEN"))
	if err != nil {
		return err
	}
	defer conn.Close()

	// An event may come twice, with the same id, so a handler with side effects should remember the ids it has seen.
	return conn.Subscribe(ctx, project, subscription, func(_ context.Context, e event.Event) error {
		if e.Type() != events.TypeMemoryStored {
			return nil
		}
		var stored events.MemoryStored
		if err := e.DataAs(&stored); err != nil {
			return err
		}
		fmt.Printf("%s %s in commit %.10s: %s\n", stored.Action, stored.Memory.Path, stored.Commit, stored.Memory.Title)
		return nil
	})
}
