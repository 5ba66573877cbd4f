package cloudevent

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
)

// ArrivalAttribute carries the moment that Cairn first held an event from stage to stage.
const ArrivalAttribute = "arrived"

// VariantAttribute marks a fuller form of an event, which JetStream must not drop as a duplicate of the plain one.
// An inbox still takes the two for one event.
const VariantAttribute = "variant"

// Origin is the event that some work began with. It is carried through every stage.
type Origin struct {
	Project string
	// Source and ID are the publisher's own.
	Source, ID string
	// Time is the event's, capped at Arrived.
	Time, Arrived           time.Time
	Traceparent, Tracestate string
}

// Key identifies the event for ever.
func (o Origin) Key() string { return Key(o.Project, o.Source, o.ID) }

// LogValue names the event and its trace. Log an Origin under the key "event".
func (o Origin) LogValue() slog.Value {
	attrs := []slog.Attr{slog.String("project", o.Project), slog.String("id", o.ID)}
	if parts := strings.Split(o.Traceparent, "-"); len(parts) == 4 {
		attrs = append(attrs, slog.String("trace_id", parts[1]))
	}
	return slog.GroupValue(attrs...)
}

// Event builds an event that carries o's identity, times and trace.
func (o Origin) Event(eventType string, data any) (event.Event, error) {
	e := event.New()
	e.SetType(eventType)
	e.SetSource(o.Source)
	e.SetID(o.ID)
	e.SetTime(o.Time)
	if !o.Arrived.IsZero() {
		e.SetExtension(ArrivalAttribute, o.Arrived.UTC().Format(time.RFC3339Nano))
	}
	if o.Traceparent != "" {
		e.SetExtension("traceparent", o.Traceparent)
	}
	if o.Tracestate != "" {
		e.SetExtension("tracestate", o.Tracestate)
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // escaping could grow a message past its limit
	if err := encoder.Encode(data); err != nil {
		return e, fmt.Errorf("encode %s: %w", eventType, err)
	}
	e.SetDataContentType(event.ApplicationJSON)
	e.DataEncoded = []byte(strings.TrimSpace(encoded.String()))
	return e, nil
}
