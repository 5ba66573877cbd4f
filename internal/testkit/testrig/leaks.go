package testrig

import (
	"context"
	"crypto/rand"
	"runtime/pprof"
	"strings"
	"testing"
	"time"
)

// Watch runs work, and then fails the test if a goroutine that it started is still in Cairn's code.
// Goroutines inherit a profiler label from their parent, which tells this work's from those of parallel tests.
func Watch(ctx context.Context, t testing.TB, work func(context.Context) error) (err error) {
	label := rand.Text()
	returned := make(chan struct{})
	go pprof.Do(ctx, pprof.Labels("work", label), func(ctx context.Context) {
		defer close(returned)
		err = work(ctx)
	})
	<-returned

	// A goroutine that has signalled its end may need a moment to be gone.
	deadline := time.Now().Add(patience)
	for left := goroutinesOf(label); left != ""; left = goroutinesOf(label) {
		if time.Now().After(deadline) {
			t.Errorf("goroutines outlived the Run that started them:\n%s", left)
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

// goroutinesOf gives the stacks with a label that are in this module. The model's workers belong to all tests, and are left out.
func goroutinesOf(label string) (stacks string) {
	const module = "github.com/cairn/cairn/"
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a Builder takes everything
	for stack := range strings.SplitSeq(profile.String(), "\n\n") {
		if strings.Contains(stack, label) && strings.Contains(stack, module) && !strings.Contains(stack, module+"internal/model/") {
			stacks += stack + "\n\n"
		}
	}
	return stacks
}
