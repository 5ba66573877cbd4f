// Command orchestrator hands a task to a worker, with the project's briefing inside the task's event.
// The worker needs no access to Cairn, and the task goes ahead when Cairn is down.
//
//	orchestrator TASK
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

type task struct {
	Description string `json:"description"`
	Briefing    string `json:"briefing,omitempty"`
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: orchestrator TASK")
	}
	queue := make(chan event.Event, 1) // stands for whatever carries your own events
	if err := assign(os.Args[1], queue); err != nil {
		log.Fatal(err)
	}
	if err := work(<-queue); err != nil {
		log.Fatal(err)
	}
}

func assign(description string, queue chan<- event.Event) error {
	id := rand.Text()
	text, err := briefing(id)
	if err != nil {
		log.Printf("carrying on without a briefing: %v", err)
	}
	e, err := events.New("example.task.assigned", "/examples/orchestrator", id, task{Description: description, Briefing: text})
	if err == nil {
		queue <- e
	}
	return err
}

func briefing(sessionID string) (string, error) {
	cairn, err := client.New(client.Config{Project: cmp.Or(os.Getenv("CAIRN_PROJECT"), "demo")})
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	reply, err := cairn.Briefing(ctx, schema.BriefingRequest{SessionID: sessionID})
	return reply.Text, err
}

func work(e event.Event) error {
	var assigned task
	if err := e.DataAs(&assigned); err != nil {
		return err
	}
	fmt.Printf("The worker starts with:\n%s\nTask: %s\n", assigned.Briefing, assigned.Description)
	return nil
}
