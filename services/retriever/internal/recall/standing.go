package recall

import (
	"math"
	"time"

	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// Confidence at or above trusted comes first in a briefing. Below doubtful it needs a strong match or a trigger.
const (
	trusted  = 0.8
	doubtful = 0.5
)

// standing is how far a memory is trusted and has helped, whatever the query.
type standing struct {
	confirmedAt int64 // Unix seconds; zero for a verified memory, which does not decay.
	learntAt    int64 // Unix microseconds.
	confidence  float32
	// track is what validations and outcomes have added to the confidence or taken from it.
	track     float32
	votes     int32
	timesUsed int32
	sightings uint8
	// situational marks a memory that its triggers bring up when it is needed.
	situational bool
	// recurring marks the fix for an error that keeps coming back.
	recurring bool
	// disputed marks a memory in conflict with another, and corrects one that a person stated as an amendment.
	disputed, corrects bool
}

func standingOf(record *memories.Record) standing {
	m := &record.Memory
	s := standing{
		learntAt:    record.LessonTime.UnixMicro(),
		confidence:  float32(m.Confidence),
		votes:       int32(record.Likes - record.Dislikes),
		timesUsed:   int32(m.TimesUsed),
		sightings:   uint8(min(record.Sightings, math.MaxUint8)),
		situational: len(m.Triggers.Paths)+len(m.Triggers.Errors) > 0,
		recurring:   len(m.Triggers.Commands)+len(m.Triggers.Errors) > 0 && record.Sightings > 1,
		corrects:    record.Corrects && m.Basis == schema.BasisStated,
		disputed:    len(m.ConflictsWith) > 0,
	}
	if !m.HumanVerified {
		s.confirmedAt = record.ConfirmedAt.Unix()
	}
	if m.ValidationCount+m.ApplicationCount > 0 {
		s.track = float32(record.CurrentQuality(record.ConfirmedAt) - m.Confidence)
	}
	return s
}

func (s *standing) verified() bool { return s.confirmedAt == 0 }

func (s *standing) confidenceAt(now time.Time) float32 {
	if s.verified() {
		return s.confidence
	}
	return float32(schema.Decayed(float64(s.confidence), now.Sub(time.Unix(s.confirmedAt, 0))))
}

// approval runs from -1 to 1, however many votes there are.
func (s *standing) approval() float32 {
	votes := float32(s.votes)
	return votes / (2 + max(votes, -votes))
}

// worth orders a briefing. Being served often counts least, since it feeds on itself.
func (s *standing) worth(confidence float32) float32 {
	worth := confidence + 0.5*s.track + 0.15*s.approval() +
		0.1*saturate(float32(max(s.sightings, 1)-1), 2) + 0.05*saturate(float32(s.timesUsed), 10)
	switch {
	case s.recurring:
		worth += 0.15
	case s.situational:
		worth -= 0.15
	}
	if s.disputed && !s.corrects {
		worth -= 0.1
	}
	if confidence >= trusted {
		worth += 2
	}
	return worth
}

// saturate rises from 0 towards 1, and is a half when count is half.
func saturate(count, half float32) float32 { return count / (count + half) }
