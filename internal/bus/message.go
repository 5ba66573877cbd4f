package bus

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/fault"
	"github.com/cairn/cairn/internal/wire"
)

// arrivalAttribute carries the moment that Cairn first held an event from stage to stage.
const arrivalAttribute = "arrived"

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
func (o Origin) Key() string { return wire.Key(o.Project, o.Source, o.ID) }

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
		e.SetExtension(arrivalAttribute, o.Arrived.UTC().Format(time.RFC3339Nano))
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

// Encode wraps an event of a project for a subject.
func Encode(subject string, e event.Event) (*nats.Msg, error) {
	structured, err := e.MarshalJSON()
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", e.Type(), err)
	}
	return wire.Message(subject, wire.Key(wire.SubjectProject(subject), e.Source(), e.ID()), structured), nil
}

// Message is one event taken from a queue.
type Message struct {
	Origin
	Subject string
	Event   event.Event
	// Erase, when a handler sets it, overwrites the message on disk in place of acknowledging it.
	Erase bool

	raw      jetstream.Msg
	sequence uint64
	stored   time.Time
}

// Data decodes the event's data. Its error sends the message to the dead letters.
func (m *Message) Data(into any) error {
	if err := json.Unmarshal(m.Event.Data(), into); err != nil {
		return fault.Invalid("decode the data of %s: %v", m.Event.Type(), err)
	}
	return nil
}

// Header returns the headers that the message was published with.
func (m *Message) Header() nats.Header { return m.raw.Headers() }

// decode returns a Message even with an error, so that it can be dead-lettered.
func decode(q Queue, raw jetstream.Msg) (*Message, error) {
	m := &Message{Subject: raw.Subject(), raw: raw}
	m.Project = wire.SubjectProject(m.Subject)
	metadata, err := raw.Metadata()
	if err != nil {
		return m, err
	}
	m.sequence, m.stored, m.Arrived = metadata.Sequence.Stream, metadata.Timestamp, metadata.Timestamp
	if m.Event, err = wire.Decode(raw.Headers(), raw.Data()); err != nil {
		return m, fault.Invalid("%v", err)
	}
	m.Source, m.ID, m.Time = m.Event.Source(), m.Event.ID(), m.Event.Time()
	m.Traceparent, m.Tracestate = wire.Extension(m.Event, "traceparent"), wire.Extension(m.Event, "tracestate")
	if first, err := time.Parse(time.RFC3339Nano, wire.Extension(m.Event, arrivalAttribute)); err == nil && q != In {
		m.Arrived = first
	}
	if m.Time.IsZero() || m.Time.After(m.Arrived) {
		m.Time = m.Arrived
	}
	if q != In && m.Event.Type() != q.EventType() {
		return m, fault.Invalid("%s does not carry %.80q events", q, m.Event.Type())
	}
	return m, nil
}

// isServerReply recognises NATS's own answer to a client that gave one of Cairn's subjects as its reply address.
// It is no event, so it must not become a dead letter of the project that it was aimed at.
func isServerReply(raw jetstream.Msg) bool {
	body := string(raw.Data()[:min(len(raw.Data()), 32)])
	if strings.HasPrefix(body, "NATS/1.0") || len(raw.Data()) == 0 && raw.Headers().Get("ce-id") == "" {
		return true
	}
	return len(raw.Headers()) == 0 && (strings.HasPrefix(body, `{"stream":"CAIRN_`) ||
		strings.HasPrefix(body, `{"error":{"code":`) || strings.HasPrefix(body, `{"type":"io.nats.jetstream.`))
}
