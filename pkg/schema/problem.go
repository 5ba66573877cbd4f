package schema

import "time"

// Problem is a refusal from the server, as RFC 9457 describes it.
type Problem struct {
	// Status is the HTTP status, also for a refusal that came over NATS.
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
	// RetryAfter is how long the server asked the caller to wait, if it did.
	RetryAfter time.Duration `json:"-"`
}

func (p *Problem) Error() string {
	if p.Detail == "" {
		return p.Title
	}
	return p.Detail
}
