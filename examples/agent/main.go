// Command agent is the memory half of an agent runtime: it asks for cues before a turn, and publishes the turn after.
//
//	agent PROMPT RESPONSE
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: agent PROMPT RESPONSE")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, prompt, response string) error {
	conn, err := events.Connect(cmp.Or(os.Getenv("CAIRN_NATS_URL"), "nats://127.0.0.1:7722"), os.Getenv("CAIRN_TOKEN"))
	if err != nil {
		return err
	}
	defer conn.Close()
	turn := events.ResponsePersisted{Project: cmp.Or(os.Getenv("CAIRN_PROJECT"), "demo"), SessionID: rand.Text(), Prompt: prompt, Text: response}

	// Memory is a help, never a condition: on an error the turn goes ahead without cues.
	asking, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	reply, err := conn.Cues(asking, turn.Project, schema.CueRequest{Query: prompt, SessionID: turn.SessionID})
	if err != nil {
		log.Printf("no cues: %v", err)
	}
	fmt.Printf("The model is given:\n%s\n%s\n", reply.Text, prompt)

	// Saying what was shown keeps the agent's echo of a cue from counting as evidence for it.
	for _, cue := range reply.Cues {
		turn.Served = append(turn.Served, cue.ID)
	}
	e, err := events.New(events.TypeResponsePersisted, "/examples/agent", turn.SessionID+"-1", turn)
	if err != nil {
		return err
	}
	return conn.Publish(ctx, e)
}
