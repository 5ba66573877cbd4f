package host_test

import (
	"context"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/pkg/tiers"
)

// Run a server whose tiered store lives in a backend of your own.
func ExampleRun() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := host.Run(ctx, host.Config{Backend: tiers.NewMemory(time.Now)}); err != nil {
		log.Print(err)
	}
}
