package rpc

import (
	"net/http"
	"sync"

	"golang.org/x/time/rate"

	"github.com/cairn/cairn/internal/domain/apierr"
)

// burstSeconds is how many seconds' allowance a sender can save up and spend at once.
const burstSeconds = 10

// RateLimits holds a bucket for each sender. Count only senders that have been verified, so strangers cannot make it grow.
type RateLimits struct {
	// Of says what a sender is, in a refusal: "token" or "project".
	Of      string
	buckets sync.Map
}

// Take counts one request. A limit of 0 is none. At any other, a sender may ask again within a second.
func (l *RateLimits) Take(sender string, perSecond int) error {
	if perSecond == 0 {
		return nil
	}
	bucket, known := l.buckets.Load(sender)
	if !known {
		bucket, _ = l.buckets.LoadOrStore(sender, rate.NewLimiter(rate.Limit(perSecond), burstSeconds*perSecond))
	}
	if !bucket.(*rate.Limiter).Allow() {
		return apierr.New(http.StatusTooManyRequests,
			"this %s is over the rate_limit of %d requests a second: try again in a second", l.Of, perSecond)
	}
	return nil
}
