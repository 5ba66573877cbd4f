//go:build faults

// Command fastclock is cairn with a clock that runs FAULTS_SPEED_UP times as fast, for the services and their retries.
package main

import (
	"context"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/cairn/cairn/internal/cli"
	"github.com/cairn/cairn/internal/lib/loop"
)

type fastClock struct {
	began   time.Time
	speedUp int64
}

func (c fastClock) Now() time.Time {
	return c.began.Add(time.Duration(c.speedUp) * time.Since(c.began))
}

func (c fastClock) After(pause time.Duration) <-chan time.Time {
	return time.After(pause / time.Duration(c.speedUp))
}

func main() {
	speedUp, err := strconv.Atoi(os.Getenv("FAULTS_SPEED_UP"))
	if err != nil {
		log.Fatalf("read FAULTS_SPEED_UP: %v", err)
	}
	ctx := loop.WithClock(context.Background(), fastClock{began: time.Now(), speedUp: int64(speedUp)})
	os.Exit(cli.MainContext(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
