package tiers_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/cairn/cairn/pkg/tiers"
)

func ExampleNewMemory() {
	ctx, backend := context.Background(), tiers.NewMemory(time.Now)
	store := tiers.Ref{Project: "shop", ID: "store-1"}
	if err := backend.Init(ctx, tiers.Space{Ref: store, Namespace: "default"}); err != nil {
		log.Fatal(err)
	}

	cursor := tiers.Entry{Key: json.RawMessage(`"cursor"`), Content: json.RawMessage(`4200`), Tier: tiers.Working}
	if err := backend.Store(ctx, store, []tiers.Record{{ID: "cursor", Entry: cursor}}); err != nil {
		log.Fatal(err)
	}
	found, err := backend.Retrieve(ctx, store, tiers.Filter{IDs: []string{"cursor"}}, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(found[0].Content))
	// Output: 4200
}
