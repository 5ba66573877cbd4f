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

const (
	day           = 24 * time.Hour
	decayGrace    = 30 * day
	decayHalfLife = 90 * day
)

// Reinforced returns the confidence after one more independent sighting: a fifth of the way to ConfidenceVerified.
func Reinforced(confidence float64) float64 {
	return max(confidence, confidence+(ConfidenceVerified-confidence)/5)
}

// Decayed returns the confidence of an unverified memory that nothing has confirmed for the given time.
// It holds for 30 days, then halves every 90.
func Decayed(confidence float64, unconfirmed time.Duration) float64 {
	if unconfirmed <= decayGrace {
		return confidence
	}
	return confidence * math.Exp2(-float64(unconfirmed-decayGrace)/float64(decayHalfLife))
}
