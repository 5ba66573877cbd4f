package spool

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/client/clientstate"
)

func TestEventsWaitInOrderAndOneBadOneBlocksNothing(t *testing.T) {
	t.Parallel()
	state := clientstate.Dir(t.TempDir())
	s := Open(state, "one")
	for _, event := range []string{"first", "invalid", "denied", "last"} {
		name, err := s.Put([]byte(event))
		if info, _ := os.Stat(s.dir.Path(name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Fatalf("%v, %v", info, err)
		}
	}
	if sent, err := s.Flush(t.Context(), func(context.Context, []byte) error { return os.ErrDeadlineExceeded }); sent != 0 || err == nil {
		t.Fatalf("an outage gave %d, %v", sent, err)
	}
	var got []string
	sent, _ := s.Flush(t.Context(), func(_ context.Context, event []byte) error {
		got = append(got, string(event))
		if !s.Flushing() {
			t.Error("a second sender could start")
		}
		return map[string]error{"invalid": ErrInvalid, "denied": ErrDenied}[string(event)]
	})
	if depth := s.Depth(); sent != 2 || !slices.Equal(got, []string{"first", "invalid", "denied", "last"}) || depth.Waiting != 1 || depth.Refused != 1 {
		t.Errorf("sent %d of %v, leaving %+v", sent, got, depth)
	}
	if depth := Open(state, "another").Depth(); depth != (Depth{}) {
		t.Errorf("another server's spool holds %+v", depth)
	}
}

func TestAFullSpoolRefusesAndSaysSo(t *testing.T) {
	t.Parallel()
	s := Open(clientstate.Dir(t.TempDir()), "one")
	event := make([]byte, MaxBytes/2+1)
	_, first := s.Put(event)
	_, second := s.Put(event)
	if depth := s.Depth(); first != nil || !errors.Is(second, ErrFull) || !depth.Overflowed || depth.Waiting != 1 {
		t.Errorf("%v, %v, %+v", first, second, depth)
	}
}
