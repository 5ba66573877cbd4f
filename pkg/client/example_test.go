package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"time"

	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func ExampleClient_Cues() {
	c, err := client.New(client.Config{Project: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()

	reply, err := c.Cues(ctx, schema.CueRequest{Query: "Add a discount field to orders"})
	if err != nil {
		log.Fatal(err)
	}
	for _, cue := range reply.Cues {
		fmt.Println(cue.Title)
	}
}

// An agent's loop asks before each turn and publishes after it. Neither waits for a server that is down.
func ExampleClient_Runtime() {
	c, err := client.New(client.Config{Project: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	runtime, err := c.Runtime(slog.Default())
	if err != nil {
		log.Fatal(err)
	}
	defer runtime.Close()

	prompt := "Add a discount field to orders"
	cues := runtime.Cues(context.Background(), schema.CueRequest{Query: prompt, SessionID: "s1"})
	answer := askModel(cues.Text + "\n\n" + prompt)

	turn := events.ResponsePersisted{Project: c.Project(), SessionID: "s1", Prompt: prompt, Text: answer}
	for _, cue := range cues.Cues {
		turn.Served = append(turn.Served, cue.ID)
	}
	e, err := events.New(events.TypeResponsePersisted, "/my-agent", "s1-turn-1", turn)
	if err == nil {
		err = runtime.Publish(e)
	}
	if err != nil {
		log.Print(err)
	}
}

func askModel(string) string { return "Added discount_cents as an int64." }

func ExampleClient_CreateMemory() {
	c, err := client.New(client.Config{Project: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	memory, err := c.CreateMemory(context.Background(), schema.NewMemory{
		Type: schema.TypeConvention, Category: "schema",
		Title: "Money is integer cents", Content: "Store money as an int64 of cents, never as a float.",
	})
	if problem, refused := errors.AsType[*schema.Problem](err); refused {
		log.Fatalf("refused with status %d: %s", problem.Status, problem.Detail)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(memory.Path)
}
