package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/remote"
	"github.com/cairn/cairn/internal/client/spool"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// smallLog is how much of a log is spooled, or sent when a proxy refuses the whole for its size.
const smallLog = 512 << 10

// send publishes a run and then whatever is waiting in the spool. If the server cannot take it now, it joins the spool.
func (r *runReporter) send(ctx context.Context, run events.RunCompleted) (err error) {
	if run.Project, err = r.project(); err != nil {
		return err
	}
	err = r.publish(ctx, run)
	problem, refused := errors.AsType[*schema.Problem](err)
	whole := len(run.Log)
	run.Log = clip.End(run.Log, smallLog)
	switch {
	case refused && problem.Status == http.StatusRequestEntityTooLarge && whole > smallLog:
		return r.publish(ctx, run)
	case refused && problem.Status < http.StatusInternalServerError && problem.Status != http.StatusTooManyRequests:
		return err
	}
	state, stateErr := clientstate.Default()
	if stateErr != nil {
		return err
	}
	server := remote.Find()
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, r.timeout)
		defer cancel()
		_, _ = server.SendSpool(ctx, state) // what does not go now waits for the next time
		return nil
	}
	if encoded, encodeErr := r.encode(run); encodeErr == nil {
		if _, putErr := spool.Open(state, server.Name()).Put(encoded); putErr == nil {
			return fmt.Errorf("%w\n  It is kept on this machine, and will be sent with the next one", err)
		}
	}
	return err
}

func (r *runReporter) publish(ctx context.Context, run events.RunCompleted) error {
	ctx, cancel := context.WithTimeout(ctx, r.timeout+time.Duration(len(run.Log)>>20)*time.Second)
	defer cancel()
	c, err := r.client()
	if err != nil {
		return err
	}
	e, err := r.event(run)
	if err != nil {
		return err
	}
	return c.Publish(ctx, e)
}

// event gives a run the same id each time that it is reported.
func (r *runReporter) event(run events.RunCompleted) (event.Event, error) {
	id := cloudevent.Key(run.RunID, fmt.Sprintf("%q", []string{run.Workflow, run.Job, run.Branch, run.Commit}), fmt.Sprint(run.Attempt, run.Status))
	e, err := events.New(events.TypeRunCompleted, "/cairn/run", id, run)
	if err == nil {
		e.SetTime(r.started.UTC())
	}
	return e, err
}

func (r *runReporter) encode(run events.RunCompleted) ([]byte, error) {
	e, err := r.event(run)
	if err != nil {
		return nil, err
	}
	structured, err := e.MarshalJSON()
	if err != nil {
		return nil, err
	}
	scrubbed, _, err := envscrub.New(os.Environ()).JSON(structured)
	return scrubbed, err
}
