package schema

import (
	"math"
	"time"
)

// The confidence that a memory starts at, by where it came from, and the one that verifying sets.
const (
	ConfidenceStated   = 0.7
	ConfidenceManual   = 0.9
	ConfidenceVerified = 0.95
)

const day = 24 * time.Hour

// An unverified memory's confidence holds for DecayGrace after it was last confirmed, and then halves every DecayHalfLife.
const (
	DecayGrace    = 30 * day
	DecayHalfLife = 90 * day
)

// Reinforced returns the confidence after one more independent sighting: a fifth of the way to ConfidenceVerified.
func Reinforced(confidence float64) float64 {
	return max(confidence, confidence+(ConfidenceVerified-confidence)/5)
}

// Decayed returns the confidence of an unverified memory that nothing has confirmed for the given time.
func Decayed(confidence float64, unconfirmed time.Duration) float64 {
	if unconfirmed <= DecayGrace {
		return confidence
	}
	return confidence * math.Exp2(-float64(unconfirmed-DecayGrace)/float64(DecayHalfLife))
}
