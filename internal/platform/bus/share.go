package bus

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
)

// shares knows which projects have so much waiting that they are refused more, to leave room for the others.
type shares struct {
	// overInBacklog is the Watcher's finding, so that publishing never waits for Postgres.
	overInBacklog atomic.Pointer[[]string]

	mu sync.Mutex
	// crowding is the project, if any, that has most of the events in a CAIRN_IN that is over half full.
	crowding string
	lookedAt time.Time
	// bytesUntilLook is how much more may be published before crowding is found out again.
	bytesUntilLook int64
}

// CheckShare refuses a message for CAIRN_IN if its project has had its share of the room for waiting events.
func (b *Bus) CheckShare(ctx context.Context, message *nats.Msg) error {
	project := cloudevent.SubjectProject(message.Subject)
	if over := b.shares.overInBacklog.Load(); over != nil && slices.Contains(*over, project) || b.isCrowding(ctx, project, len(message.Data)) {
		return apierr.Unavailable("project %s's share of the queues is full: wait for it to drain, or raise stream_max_bytes", project)
	}
	return nil
}

func (b *Bus) isCrowding(ctx context.Context, project string, bytes int) bool {
	const looksToFill = 16
	s := &b.shares
	s.mu.Lock()
	s.bytesUntilLook -= int64(bytes)
	due := s.bytesUntilLook < 0 || time.Since(s.lookedAt) > watchInterval
	if due {
		s.bytesUntilLook, s.lookedAt = b.maxBytes/looksToFill, time.Now()
	}
	crowding := s.crowding
	s.mu.Unlock()
	if due {
		crowding = b.findCrowding(ctx)
		s.mu.Lock()
		s.crowding = crowding
		s.mu.Unlock()
	}
	return crowding == project
}

// findCrowding finds nobody if NATS does not answer, which publishing will then report.
func (b *Bus) findCrowding(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	stream, err := b.JetStream.Stream(ctx, string(In))
	if err != nil || int64(stream.CachedInfo().State.Bytes) <= b.maxBytes/2 {
		return ""
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(">"))
	if err != nil {
		return ""
	}
	waiting := map[string]uint64{}
	for subject, count := range info.State.Subjects {
		project := cloudevent.SubjectProject(subject)
		if waiting[project] += count; 2*waiting[project] > info.State.Msgs {
			return project
		}
	}
	return ""
}

// measureBacklog notes the projects that have more in the backlog than a whole queue could hold.
func (b *Bus) measureBacklog(ctx context.Context) error {
	over, err := projectsWithBacklogOver(ctx, b.db, b.maxBytes)
	if err != nil {
		return fmt.Errorf("measure the backlog: %w", err)
	}
	b.shares.overInBacklog.Store(&over)
	return nil
}
