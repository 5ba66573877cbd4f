package memories

import (
	"fmt"
	"math"
	"time"

	"github.com/cairn/cairn/pkg/schema"
)

const (
	// With validations, quality starts from these shares of the confidence and of their mean score.
	confidenceShare, validationShare = 0.3, 0.7
	// Each use keeps this share of the quality so far, and takes the rest from its own score.
	keptByUse = 0.9
)

// CurrentConfidence applies decay.
func (r *Record) CurrentConfidence(now time.Time) float64 {
	if r.HumanVerified {
		return r.Confidence
	}
	return schema.Decayed(r.Confidence, now.Sub(r.ConfirmedAt))
}

// CurrentQuality starts from the confidence and validations, and applies every use in order.
func (r *Record) CurrentQuality(now time.Time) float64 {
	base := r.CurrentConfidence(now)
	if r.ValidationCount > 0 {
		base = confidenceShare*base + validationShare*r.ValidationMean
	}
	return base*math.Pow(keptByUse, float64(r.ApplicationCount)) + r.UseScore
}

// CountUse applies one more use, with its score, to the quality.
func (r *Record) CountUse(score float64) {
	r.ApplicationCount++
	r.UseScore = keptByUse*r.UseScore + (1-keptByUse)*score
}

// qualitySQL is CurrentQuality, over the table as m, for queries that filter or sum by it. It reads the argument @now.
func qualitySQL() string {
	confidence := fmt.Sprintf(`(CASE WHEN m.human_verified THEN m.confidence ELSE m.confidence
		* power(0.5::float8, greatest(date_part('epoch', @now::timestamptz - m.confirmed_at) - %.0f, 0) / %.0f) END)`,
		schema.DecayGrace.Seconds(), schema.DecayHalfLife.Seconds())
	// Postgres refuses a power that underflows, so the number of uses is capped.
	return fmt.Sprintf(`(CASE WHEN m.validation_count > 0 THEN %[2]v * %[1]s + %[3]v * m.validation_mean ELSE %[1]s END
		* power(%[4]v::float8, least(m.application_count, 5000)) + m.use_score)`,
		confidence, confidenceShare, validationShare, keptByUse)
}
