// Package apierr sorts errors by whose problem they are: the caller's, a dependency's, or a bug.
package apierr

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/cairn/cairn/pkg/schema"
)

// Error is an error that is safe to show to the caller, with the HTTP status that fits it.
type Error struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func (e *Error) Error() string { return e.Detail }

// New returns an Error with any status.
func New(status int, format string, args ...any) error {
	return &Error{Status: status, Detail: fmt.Errorf(format, args...).Error()}
}

// Invalid reports input that will never be accepted. A consumer dead-letters it at once.
func Invalid(format string, args ...any) error {
	return New(http.StatusUnprocessableEntity, format, args...)
}

// NotFound reports something that does not exist, or that the caller may not know of.
func NotFound(format string, args ...any) error { return New(http.StatusNotFound, format, args...) }

// Forbidden reports a caller that lacks a permission.
func Forbidden(format string, args ...any) error { return New(http.StatusForbidden, format, args...) }

// Conflict reports a request that the present state rules out.
func Conflict(format string, args ...any) error { return New(http.StatusConflict, format, args...) }

// TooLarge reports input past a limit, which the message should name.
func TooLarge(format string, args ...any) error {
	return New(http.StatusRequestEntityTooLarge, format, args...)
}

// Unavailable reports an outage. A consumer waits it out, and does not count it as a failure.
func Unavailable(format string, args ...any) error {
	return New(http.StatusServiceUnavailable, format, args...)
}

// FromValidation turns a validation error, if there is one, into Invalid or TooLarge.
func FromValidation(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, schema.ErrTooLarge):
		return TooLarge("%v", err)
	default:
		return Invalid("%v", err)
	}
}

// Status returns the HTTP status of err: 500 unless it wraps an Error.
func Status(err error) int {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Status
	}
	return http.StatusInternalServerError
}
