package events_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/pkg/events"
)

func ExampleNew() {
	turn := events.ResponsePersisted{Project: "shop", Prompt: "Keep money in cents.", Text: "Understood."}
	e, err := events.New(events.TypeResponsePersisted, "/my-agent", "s1-turn-1", turn)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(events.Subject(turn.Project, e.Type()))
	fmt.Println(string(e.Data()))
	// Output:
	// cairn.in.shop.response.persisted
	// {"project":"shop","text":"Understood.","prompt":"Keep money in cents."}
}

// The subscription "notifier" was made earlier with the same token, by client.Client.CreateSubscription.
func ExampleConn_Subscribe() {
	conn, err := events.Connect("nats://127.0.0.1:7722", os.Getenv("CAIRN_TOKEN"))
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	err = conn.Subscribe(context.Background(), "shop", "notifier", func(_ context.Context, e event.Event) error {
		if e.Type() != events.TypeMemoryStored {
			return nil
		}
		var stored events.MemoryStored
		if err := e.DataAs(&stored); err != nil {
			return err
		}
		fmt.Println(stored.Action, stored.Memory.Title)
		return nil
	})
	if err != nil {
		log.Print(err)
	}
}
