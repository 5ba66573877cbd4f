package testrig

import (
	"context"
	"runtime/pprof"
	"strings"
	"testing"
)

func TestAGoroutineThatIsLeftBehindIsFound(t *testing.T) {
	release := make(chan struct{})
	pprof.Do(t.Context(), pprof.Labels("work", "leaky"), func(context.Context) {
		go func() { <-release }()
	})
	Eventually(t, "the goroutine is found", func() bool { return strings.Contains(goroutinesOf("leaky"), t.Name()) })
	close(release)
	Eventually(t, "it is gone", func() bool { return goroutinesOf("leaky") == "" })
}
