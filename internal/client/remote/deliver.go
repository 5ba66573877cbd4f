package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cairn/cairn/internal/client/spool"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/schema"
)

// Sender gives the one rule for what becomes of a spooled event. It is delivered only when Cairn itself accepts it,
// and set aside only when Cairn itself calls it invalid. After any other answer it waits.
func Sender(caller *httpcall.Caller, timeout time.Duration) spool.Send {
	return func(ctx context.Context, event []byte) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		err := caller.Publish(ctx, cloudevent.Structured, event)
		problem, refused := errors.AsType[*schema.Problem](err)
		if !refused {
			return err
		}
		switch problem.Status {
		case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
			// A refusal with no detail is a proxy's or another program's, and says nothing about the event.
			if problem.Detail != "" {
				return fmt.Errorf("%w: %w", spool.ErrInvalid, err)
			}
		case http.StatusForbidden:
			return fmt.Errorf("%w: %w", spool.ErrDenied, err)
		}
		return err
	}
}
