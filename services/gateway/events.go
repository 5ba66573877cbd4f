package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/domain/admit"
	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/jsonedit"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/largelog"
	"github.com/cairn/cairn/pkg/events"
)

const (
	// maxEventBody leaves room for the escapes of a 64 MiB log.
	maxEventBody = 128 << 20
	// maxLogOnBus is small enough to fit a message even with every byte escaped.
	maxLogOnBus = 1 << 20
	// logPieceBytes is how much of a larger log is decoded and redacted at a time.
	logPieceBytes = 1 << 20
	// envelopeRoom is kept free in a message for what later stages add.
	envelopeRoom = 4 << 10
)

func (s *Service) addEventRoutes() {
	publish := s.handleRaw(routeOf(api.PublishEvents, auth.Write).withMaxBody(maxEventBody), s.publishEvents)
	anEvent := &huma.Schema{Type: huma.TypeObject, Description: "See /v1/schemas/{type} for its data"}
	publish.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		cloudevent.Structured: {Schema: anEvent}, "application/json": {Schema: anEvent},
		cloudevent.Batch: {Schema: &huma.Schema{Type: huma.TypeArray, Items: anEvent}},
	}}
	publish.Responses["202"] = &huma.Response{Description: "Every event is on disk"}

	s.handleRaw(route{ID: "get-event-schema", Method: http.MethodGet, Path: "/v1/schemas/{type}", Needs: public, Summary: "The JSON Schema of an event type's data"},
		func(w http.ResponseWriter, request *http.Request, _ auth.Caller) error {
			document, ok := events.Schema(strings.TrimSuffix(request.PathValue("type"), ".json"))
			if !ok {
				return apierr.NotFound("no schema for %.80q", request.PathValue("type"))
			}
			return writeJSON(w, http.StatusOK, json.RawMessage(document))
		})
	s.background = append(s.background, s.collectLargeLogs)
}

// publishEvents validates a whole batch before it publishes any of it.
func (s *Service) publishEvents(w http.ResponseWriter, request *http.Request, caller auth.Caller) error {
	ctx := request.Context()
	received, err := readEvents(request)
	if err != nil {
		return err
	}
	admitted := make([]admittedEvent, len(received))
	for i, e := range received {
		if admitted[i], err = s.admitEvent(ctx, e, caller); err != nil {
			return inBatch(err, i, len(received))
		}
	}
	if err := s.publishAdmitted(ctx, admitted); err != nil {
		return err
	}
	return writeJSON(w, http.StatusAccepted, map[string]int{"accepted": len(admitted)})
}

func inBatch(err error, index, size int) error {
	if size == 1 {
		return err
	}
	return apierr.New(apierr.Status(err), "event %d of %d: %v; none was published", index+1, size, err)
}

// admittedEvent is valid and redacted.
type admittedEvent struct {
	*admit.Event
	// largeLog, if set, stands in for the run's log. It is decoded and redacted as it is read.
	largeLog iter.Seq[string]
}

func (s *Service) admitEvent(ctx context.Context, e receivedEvent, sender auth.Caller) (admittedEvent, error) {
	parsed, err := admit.Parse(e.Event)
	if err != nil {
		return admittedEvent{}, err
	}
	caller, err := s.enter(ctx, accessOf(ctx).token, parsed.Origin.Project)
	if err != nil {
		return admittedEvent{}, err
	}
	redactor := s.env.Redactors.For(caller.Project)
	if _, err := parsed.Clean(caller.Project, redactor); err != nil {
		return admittedEvent{}, err
	}
	parsed.Origin.Traceparent = cmp.Or(parsed.Origin.Traceparent, sender.Traceparent)

	admitted := admittedEvent{Event: parsed}
	switch {
	case parsed.Response != nil:
		parsed.Response.UserID = sender.ActingFor(parsed.Response.UserID).UserID
	case e.escapedLog != nil:
		admitted.largeLog = redactor.Pieces(jsonedit.Pieces(e.escapedLog, logPieceBytes))
		parsed.Run.Log = ""
		return admitted, checkLogSize(e.escapedLog)
	case len(parsed.Run.Log) > maxLogOnBus: // it came in Base64, or grew with its markers
		admitted.largeLog = slices.Values([]string{parsed.Run.Log})
		parsed.Run.Log = ""
	}
	return admitted, nil
}

func checkLogSize(escaped []byte) error {
	if len(escaped) <= events.MaxLogBytes {
		return nil
	}
	size := 0
	for piece := range jsonedit.Pieces(escaped, logPieceBytes) {
		size += len(piece)
	}
	if size > events.MaxLogBytes {
		return apierr.TooLarge("log is too large: %d bytes, and the limit is 64 MiB", size)
	}
	return nil
}

// publishAdmitted returns once every event is durable.
func (s *Service) publishAdmitted(ctx context.Context, admitted []admittedEvent) error {
	messages := make([]*nats.Msg, len(admitted))
	for i, a := range admitted {
		eventType := events.TypeResponsePersisted
		if a.Run != nil {
			eventType = events.TypeRunCompleted
		}
		if a.largeLog != nil {
			if err := largelog.Put(ctx, s.env.DB, a.Origin.Key(), a.largeLog); err != nil {
				return err
			}
		}
		e, err := a.Encode(eventType, s.env.Now())
		if err != nil {
			return err
		}
		if messages[i], err = bus.Encode(events.Subject(a.Origin.Project, eventType), e); err != nil {
			return err
		}
		if size := len(messages[i].Data); size > events.MaxMessageBytes-envelopeRoom {
			return inBatch(apierr.TooLarge("the event is too large: %d bytes, and the limit is 8 MiB besides a log", size), i, len(admitted))
		}
		if err := s.env.Bus.CheckShare(ctx, messages[i]); err != nil {
			return err
		}
	}
	return s.env.Bus.PublishPaced(ctx, messages)
}

func (s *Service) collectLargeLogs(ctx context.Context) error {
	tick := time.NewTicker(time.Minute)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
			if err := largelog.Collect(ctx, s.env.DB, s.env.Settings.HistoryDays); err != nil && !bus.IsOutage(err) {
				s.env.Logger.Warn("collect large logs", "error", err)
			}
		}
	}
}
