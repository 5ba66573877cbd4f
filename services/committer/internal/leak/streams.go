package leak

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/pkg/events"
)

// RemoveFromQueues queues a clean copy of each waiting event that holds the secret, and overwrites the original.
// It goes upstream first, so that an event which moves meanwhile is met again.
func (s *Secret) RemoveFromQueues(ctx context.Context, b *bus.Bus) (total int, err error) {
	for _, q := range bus.Queues() {
		erased, err := s.erase(ctx, b, string(q), func(message *jetstream.RawStreamMsg) error {
			clean := &nats.Msg{Subject: message.Subject, Header: nats.Header{}, Data: s.RemoveFromBytes(message.Data)}
			for name, values := range message.Header {
				if !strings.HasPrefix(name, "Nats-") && len(values) > 0 { // with its id, the copy would be dropped as a repeat
					clean.Header.Set(name, s.Remove(values[0]))
				}
			}
			return b.Publish(ctx, clean)[0]
		})
		if total += erased; err != nil {
			return total, err
		}
	}
	return total, nil
}

// RemoveFromAnnouncements overwrites the announcements that hold the secret. Announce their memories again first.
func (s *Secret) RemoveFromAnnouncements(ctx context.Context, b *bus.Bus) (int, error) {
	return s.erase(ctx, b, events.StreamEvents, func(*jetstream.RawStreamMsg) error { return nil })
}

// erase reads by sequence number, since a queue allows no consumer beside its stage's.
func (s *Secret) erase(ctx context.Context, b *bus.Bus, name string, before func(*jetstream.RawStreamMsg) error) (erased int, err error) {
	stream, err := b.JetStream.Stream(ctx, name)
	if err != nil {
		return 0, fmt.Errorf("open stream %s: %w", name, err)
	}
	state := stream.CachedInfo().State
	for sequence := max(state.FirstSeq, 1); sequence <= state.LastSeq; sequence++ {
		message, err := stream.GetMsg(ctx, sequence, jetstream.WithGetMsgSubject(">"))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			break
		}
		if err != nil {
			return erased, fmt.Errorf("read stream %s: %w", name, err)
		}
		sequence = message.Sequence
		if !s.In(message.Data) && !s.In(fmt.Append(nil, message.Header)) && !s.namesFileIn(message.Data) {
			continue
		}
		if err := before(message); err != nil {
			return erased, err
		}
		if err := stream.SecureDeleteMsg(ctx, sequence); err != nil {
			if _, lookup := stream.GetMsg(ctx, sequence); !errors.Is(lookup, jetstream.ErrMsgNotFound) { // or its stage took it
				return erased, fmt.Errorf("erase a message of %s: %w", name, err)
			}
		}
		erased++
	}
	return erased, nil
}

func (s *Secret) namesFileIn(event []byte) bool {
	var announced struct {
		Data struct{ Memory struct{ Path string } }
	}
	_ = json.Unmarshal(event, &announced) // any other event has no path
	return s.RemoveFromPath(announced.Data.Memory.Path) != announced.Data.Memory.Path
}
