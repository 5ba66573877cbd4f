package rpc

import (
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/cairn/cairn/internal/domain/apierr"
)

func TestAProjectThatHangsHoldsUpNeitherOthersNorShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots, hang := NewSlots(), make(chan struct{})
		defer close(hang)
		accepted := 0
		var refusal error
		for ; refusal == nil; accepted++ {
			refusal = slots.Go(t.Context(), "stuck", 1, func() { <-hang })
		}
		if apierr.Status(refusal) != http.StatusServiceUnavailable || accepted < 1000 {
			t.Errorf("after %d requests: %v", accepted, refusal)
		}
		synctest.Wait()

		answered := make(chan struct{})
		if err := slots.Go(t.Context(), "other", 1, func() { close(answered) }); err != nil {
			t.Fatal(err)
		}
		<-answered
		slots.Close()
		if slots.Go(t.Context(), "other", 1, func() {}) == nil {
			t.Error("work was accepted after Close")
		}
	})
}
