package recall

import (
	"math"
	"time"

	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// Confidence at or above trusted comes first among an entity's memories. Below doubtful it needs a strong match or a trigger.
const (
	trusted  = 0.8
	doubtful = 0.5
)

// trust is how far a memory is believed and has helped, whatever the query.
type trust struct {
	confirmedAt int64 // Unix seconds; zero for a verified memory, which does not decay.
	learntAt    int64 // Unix microseconds.
	confidence  float32
	// outcomes is what validations and uses have added to the confidence or taken from it.
	outcomes float32
	// support is the part of the memory's rank in a briefing that does not change with time.
	support   float32
	votes     int32
	timesUsed int32
	tentative bool
	guards    bool
	reflected bool
	// reviewed marks a memory that a reviewer has verified, as opposed to one that a person merely entered.
	reviewed bool
	// disputed marks a memory in conflict with another, and corrects one that a person stated as an amendment.
	disputed, corrects bool
}

func trustOf(record *memories.Record) trust {
	m := &record.Memory
	t := trust{
		learntAt:   record.LessonTime.UnixMicro(),
		confidence: float32(m.Confidence),
		support:    supportOf(record),
		votes:      int32(record.Likes - record.Dislikes),
		timesUsed:  int32(min(m.TimesUsed, math.MaxInt32)),
		tentative:  m.Tentative,
		reflected:  record.ReflectionID != "",
		guards:     record.Guards(),
		reviewed:   m.HumanVerified && m.Confidence >= schema.ConfidenceVerified,
		corrects:   record.Corrects && m.Basis == schema.BasisStated,
		disputed:   len(m.ConflictsWith) > 0,
	}
	if !m.HumanVerified {
		t.confirmedAt = record.ConfirmedAt.Unix()
	}
	if m.ValidationCount+m.ApplicationCount > 0 {
		t.outcomes = float32(record.CurrentQuality(record.ConfirmedAt) - m.Confidence)
	}
	return t
}

func (t *trust) verified() bool { return t.confirmedAt == 0 }

func (t *trust) confidenceAt(now time.Time) float32 {
	if t.verified() {
		return t.confidence
	}
	return float32(schema.Decayed(float64(t.confidence), now.Sub(time.Unix(t.confirmedAt, 0))))
}

// approval runs from -1 to 1, however many votes there are.
func (t *trust) approval() float32 {
	votes := float32(t.votes)
	return votes / (2 + max(votes, -votes))
}

// reliability orders the memories that name an entity.
func (t *trust) reliability(now time.Time) float32 {
	confidence := t.confidenceAt(now)
	reliability := confidence + 0.5*t.outcomes + 0.15*t.approval()
	if confidence >= trusted {
		reliability += 2
	}
	return reliability
}

// saturate rises from 0 towards 1, and is a half when count is half.
func saturate(count, half float32) float32 { return count / (count + half) }
