package bus

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
)

// Origin is the event that some work began with.
type Origin = cloudevent.Origin

// Encode wraps an event of a project for a subject.
func Encode(subject string, e event.Event) (*nats.Msg, error) {
	structured, err := e.MarshalJSON()
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", e.Type(), err)
	}
	id := cloudevent.Key(cloudevent.SubjectProject(subject), e.Source(), e.ID()) + cloudevent.Extension(e, cloudevent.VariantAttribute)
	return cloudevent.Message(subject, id, structured), nil
}

// Message is one event taken from a queue.
type Message struct {
	Origin
	Subject string
	Event   event.Event
	// Erase, when a handler sets it, overwrites the message on disk in place of acknowledging it.
	Erase bool

	header  nats.Header
	payload []byte
	// sequence and stored say where and when its queue stored it.
	sequence uint64
	stored   time.Time
	lane     lane

	// The holder knows it by raw if that is its queue, and by backlogID otherwise.
	holder    holder
	raw       jetstream.Msg
	backlogID int64
}

// messagesOf wraps what was fetched from the queue. It is yet to be decoded.
func (l *consumerLoop) messagesOf(fetched []jetstream.Msg) []*Message {
	messages := make([]*Message, len(fetched))
	for i, raw := range fetched {
		messages[i] = &Message{Subject: raw.Subject(), header: raw.Headers(), payload: raw.Data(), holder: queueHolder{l.stream}, raw: raw}
		if metadata, err := raw.Metadata(); err == nil { // every message of a stream has it
			messages[i].sequence, messages[i].stored = metadata.Sequence.Stream, metadata.Timestamp
		}
	}
	return messages
}

// Data decodes the event's data. Its error sends the message to the dead letters.
func (m *Message) Data(into any) error {
	if err := json.Unmarshal(m.Event.Data(), into); err != nil {
		return apierr.Invalid("decode the data of %s: %v", m.Event.Type(), err)
	}
	return nil
}

// Header returns the headers that the message was published with.
func (m *Message) Header() nats.Header { return m.header }

// decode fills in the message's event and origin.
func (m *Message) decode(q Queue) (err error) {
	m.Project = cloudevent.SubjectProject(m.Subject)
	m.Arrived = m.stored
	if m.Event, err = cloudevent.Decode(m.header, m.payload); err != nil {
		return apierr.Invalid("%v", err)
	}
	m.Source = m.Event.Source()
	m.ID = m.Event.ID()
	m.Time = m.Event.Time()
	m.Traceparent = cloudevent.Extension(m.Event, "traceparent")
	m.Tracestate = cloudevent.Extension(m.Event, "tracestate")
	// Ingest stamps the arrival on what it passes on. A publisher's own stamp is not believed.
	arrived, err := time.Parse(time.RFC3339Nano, cloudevent.Extension(m.Event, cloudevent.ArrivalAttribute))
	if err == nil && q != In {
		m.Arrived = arrived
	}
	if m.Time.IsZero() || m.Time.After(m.Arrived) {
		m.Time = m.Arrived
	}
	if q != In && m.Event.Type() != q.EventType() {
		return apierr.Invalid("%s does not carry %.80q events", q, m.Event.Type())
	}
	return nil
}

// isServerReply recognises NATS's own answer to a client that gave one of Cairn's subjects as its reply address.
// It is no event, so it must not become a dead letter of the project that it was aimed at.
func (m *Message) isServerReply() bool {
	body := string(m.payload[:min(len(m.payload), 32)])
	isStatus := strings.HasPrefix(body, "NATS/1.0") || body == "" && m.header.Get("ce-id") == ""
	isAcknowledgement := strings.HasPrefix(body, `{"stream":"CAIRN_`)
	isAPIReply := strings.HasPrefix(body, `{"error":{"code":`) || strings.HasPrefix(body, `{"type":"io.nats.jetstream.`)
	return isStatus || len(m.header) == 0 && (isAcknowledgement || isAPIReply)
}
