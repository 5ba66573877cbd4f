package gateway

import (
	"net/http"
	"sync"

	"golang.org/x/time/rate"

	"github.com/cairn/cairn/internal/domain/apierr"
)

// burstSeconds is how many seconds' allowance a token can save up and spend at once.
const burstSeconds = 10

// rateLimits holds a bucket for each token that has been verified, so strangers cannot make it grow.
type rateLimits struct{ buckets sync.Map }

// take counts one request. A limit of 0 is none. At any other, a token may ask again within a second.
func (l *rateLimits) take(tokenID string, perSecond int) error {
	if perSecond == 0 {
		return nil
	}
	bucket, known := l.buckets.Load(tokenID)
	if !known {
		bucket, _ = l.buckets.LoadOrStore(tokenID, rate.NewLimiter(rate.Limit(perSecond), burstSeconds*perSecond))
	}
	if !bucket.(*rate.Limiter).Allow() {
		return apierr.New(http.StatusTooManyRequests, "this token is over the rate_limit of %d requests a second: try again in a second", perSecond)
	}
	return nil
}
