package llm

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// longestRetryAfter guards against a date or count that is plainly wrong.
	longestRetryAfter = 24 * time.Hour
	longestReply      = 4 << 20
	statusOverloaded  = 529
)

// Outage is a failure that every request would meet, so no session is given up for it.
type Outage struct {
	// RetryAfter is how long the provider asked to be left alone, or 0.
	RetryAfter time.Duration
	detail     string
}

func (o *Outage) Error() string { return o.detail }

// callError is a request that got no answer (status 0), or a refusal.
type callError struct {
	status     int
	detail     string
	retryAfter time.Duration
}

func (e *callError) Error() string {
	switch e.status {
	case 0:
		return e.detail
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Sprintf("HTTP %d (check the API key): %s", e.status, e.detail)
	case http.StatusNotFound:
		return fmt.Sprintf("HTTP %d (check llm.model and llm.base_url): %s", e.status, e.detail)
	}
	return fmt.Sprintf("HTTP %d: %s", e.status, e.detail)
}

// isOutage reports whether every request would meet this error. That includes a wrong key or model name, and an
// empty account.
func (e *callError) isOutage() bool {
	switch e.status {
	case 0, http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusNotFound, http.StatusRequestTimeout,
		http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout, statusOverloaded:
		return true
	}
	// Anthropic answers an empty account and a spend cap with 400.
	return e.mentions("credit balance", "usage limit")
}

// isTooLong goes by the message, since providers share no code for it.
func (e *callError) isTooLong() bool {
	return e.status == http.StatusRequestEntityTooLarge || e.status == http.StatusBadRequest &&
		e.mentions("context length", "context_length", "context size", "context window", "prompt is too long", "maximum number of tokens")
}

func (e *callError) mentions(phrases ...string) bool {
	detail := strings.ToLower(e.detail)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(detail, phrase) })
}

// inspect is middleware for both SDKs. It gives their failures one form, and bounds what they read. Their own retries
// are off: those ignore a Retry-After of over a minute, and sleep through a shutdown.
func inspect(request *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	response, err := next(request)
	if err != nil {
		return nil, &callError{detail: err.Error()}
	}
	response.Body = http.MaxBytesReader(nil, response.Body, longestReply)
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return nil, &callError{
		status: response.StatusCode, detail: strings.Join(strings.Fields(string(body)), " "),
		retryAfter: retryAfter(response.Header, time.Now()),
	}
}

// retryAfter reads the header as seconds or a date, or its finer variant in milliseconds. It is 0 without one.
func retryAfter(header http.Header, now time.Time) time.Duration {
	var seconds float64
	if milliseconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = milliseconds / 1000
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		seconds = date.Sub(now).Seconds()
	} else {
		seconds, _ = strconv.ParseFloat(header.Get("Retry-After"), 64)
	}
	if !(seconds > 0) {
		return 0
	}
	return time.Duration(min(seconds, longestRetryAfter.Seconds()) * float64(time.Second))
}
