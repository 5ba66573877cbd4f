package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/danielgtaylor/huma/v2"
	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/domain/admit"
	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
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
	admitted := make([]*admit.Event, len(received))
	for i, e := range received {
		if admitted[i], err = s.admitEvent(ctx, e, caller); err != nil {
			return inBatch(err, i, len(received))
		}
	}
	if err := s.publishAdmitted(ctx, admitted...); err != nil {
		return err
	}
	return writeJSON(w, http.StatusAccepted, map[string]int{"accepted": len(admitted)})
}

func readEvents(request *http.Request) ([]event.Event, error) {
	batched := strings.HasPrefix(strings.ToLower(request.Header.Get("Content-Type")), "application/cloudevents-batch")
	batchTooLarge := apierr.TooLarge("the batch is too large: the limits are %d events and 64 MiB", events.MaxBatchEvents)
	if batched && request.ContentLength > events.MaxBatchBytes {
		return nil, batchTooLarge
	}
	document, err := readBody(request)
	if err != nil {
		return nil, err
	}
	if !batched {
		e, err := cloudevent.Decode(request.Header, document)
		if err != nil {
			return nil, apierr.New(http.StatusBadRequest, "%v", err)
		}
		return []event.Event{e}, nil
	}
	var members []json.RawMessage
	if err := json.Unmarshal(document, &members); err != nil {
		return nil, apierr.New(http.StatusBadRequest, "malformed JSON: a batch is an array of events: %v", err)
	}
	if len(members) > events.MaxBatchEvents || len(document) > events.MaxBatchBytes {
		return nil, batchTooLarge
	}
	batch := make([]event.Event, len(members))
	for i, member := range members {
		if batch[i], err = cloudevent.DecodeStructured(member); err != nil {
			return nil, inBatch(apierr.New(http.StatusBadRequest, "%v", err), i, len(members))
		}
	}
	return batch, nil
}

func inBatch(err error, index, size int) error {
	if size == 1 {
		return err
	}
	return apierr.New(apierr.Status(err), "event %d of %d: %v; none was published", index+1, size, err)
}

func (s *Service) admitEvent(ctx context.Context, e event.Event, sender auth.Caller) (*admit.Event, error) {
	admitted, err := admit.Parse(e)
	if err != nil {
		return nil, err
	}
	caller, err := s.enter(ctx, accessOf(ctx).token, admitted.Origin.Project)
	if err != nil {
		return nil, err
	}
	if _, err := admitted.Clean(caller.Project, s.env.Redactors.For(caller.Project)); err != nil {
		return nil, err
	}
	admitted.Origin.Traceparent = cmp.Or(admitted.Origin.Traceparent, sender.Traceparent)
	if admitted.Response != nil {
		admitted.Response.UserID = sender.ActingFor(admitted.Response.UserID).UserID
	}
	return admitted, nil
}

// publishAdmitted returns once every event is durable. The events must have been cleaned.
func (s *Service) publishAdmitted(ctx context.Context, admitted ...*admit.Event) error {
	messages := make([]*nats.Msg, len(admitted))
	for i, a := range admitted {
		eventType := events.TypeResponsePersisted
		if a.Run != nil {
			eventType = events.TypeRunCompleted
		}
		if a.Run != nil && len(a.Run.Log) > maxLogOnBus {
			if err := largelog.Put(ctx, s.env.DB, a.Origin.Key(), a.Run.Log); err != nil {
				return err
			}
			a.Run.Log = ""
		}
		e, err := a.Encode(eventType, s.env.Now())
		if err == nil {
			messages[i], err = bus.Encode(events.Subject(a.Origin.Project, eventType), e)
		}
		if err != nil {
			return err
		}
		if size := len(messages[i].Data); size > events.MaxMessageBytes-envelopeRoom {
			return inBatch(apierr.TooLarge("the event is too large: %d bytes, and the limit is 8 MiB besides a log", size), i, len(admitted))
		}
	}
	return cmp.Or(s.env.Bus.Publish(ctx, messages...)...)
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
