package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/lib/loop"
)

const (
	// callTimeout leaves room for a local model on a slow machine.
	callTimeout = 5 * time.Minute
	firstWait   = 500 * time.Millisecond
	longestWait = time.Minute
	// longestRetryAfter guards against a date or count that is plainly wrong.
	longestRetryAfter = 24 * time.Hour
	// serverErrorRetries is small because some servers answer 500 to one particular turn, every time.
	serverErrorRetries = 2
	longestReply       = 4 << 20
	statusOverloaded   = 529
)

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

// isOutage reports whether every turn would meet this error, so that none should be given up for it. That includes a
// wrong key or model name, and an empty account.
func (e *callError) isOutage() bool {
	switch e.status {
	case 0, http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusNotFound, http.StatusRequestTimeout,
		http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout, statusOverloaded:
		return true
	}
	return strings.Contains(e.detail, "credit balance") // Anthropic answers this with 400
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

// askPatiently waits out an outage in place, so that the replies already paid for are kept.
func (j *Judge) askPatiently(ctx context.Context, talk conversation, project string) (reply, error) {
	model, serverErrors := j.env.Settings.LLM.Model, 0
	backoff := loop.Backoff{First: firstWait, Longest: longestWait}
	for attempt := 0; ; attempt++ {
		calling, cancel := context.WithTimeout(ctx, callTimeout)
		r, err := talk.ask(calling)
		cancel()
		if err == nil {
			if attempt > 0 {
				j.env.Logger.Info("the language model is answering again", "model", model)
			}
			return r, nil
		}
		if ctx.Err() != nil {
			return reply{}, ctx.Err()
		}
		refusal, refused := errors.AsType[*callError](err)
		if refused && !refusal.isOutage() {
			serverErrors++
		}
		if !refused || !refusal.isOutage() && (refusal.status < http.StatusInternalServerError || serverErrors > serverErrorRetries) {
			// Not wrapped: a time-out here is this turn's failure, and must not pass for an outage.
			return reply{}, fmt.Errorf("ask model %s: %s", model, j.safe(project, err))
		}
		delay := max(backoff.Next(), refusal.retryAfter)
		if attempt == 0 {
			j.env.Logger.Warn("waiting for the language model", "model", model, "error", j.safe(project, err), "retry_in", delay)
		}
		if !loop.Sleep(ctx, delay) {
			return reply{}, ctx.Err()
		}
	}
}
