// Package admit validates and redacts an incoming event. Every way in runs it before anything is stored.
package admit

import (
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/redact"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/jsonlimit"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/pkg/events"
)

var traceparent = lazy.Regexp(`^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`)

// Event is a valid event. One of Response and Run is set.
type Event struct {
	Origin   cloudevent.Origin
	Response *events.ResponsePersisted
	Run      *events.RunCompleted

	original event.Event
}

// Parse validates e. Its errors may quote the event, so redact them before they are stored.
func Parse(e event.Event) (*Event, error) {
	if e.SpecVersion() != event.CloudEventsVersionV1 {
		return nil, apierr.Invalid("specversion must be 1.0, not %.20q", e.SpecVersion())
	}
	if err := suggest.OneOf("event type", e.Type(), events.TypeResponsePersisted, events.TypeRunCompleted); err != nil {
		return nil, apierr.Invalid("%v", err)
	}
	if len(e.ID()) > cloudevent.MaxIDBytes || len(e.Source()) > cloudevent.MaxIDBytes {
		return nil, apierr.TooLarge("an event's id and source may each be %d bytes at most", cloudevent.MaxIDBytes)
	}
	if media, _, _ := mime.ParseMediaType(e.DataContentType()); e.DataContentType() != "" && !strings.HasSuffix(media, "json") {
		return nil, apierr.Invalid("data must be JSON, and its content type is %.80q", e.DataContentType())
	}
	// An absent time is the zero time, and a later stage could not write an earlier one as RFC 3339.
	if e.Time().Before(time.Time{}) {
		return nil, apierr.Invalid("the event's time, %s, is before the year 1", e.Time().Format(time.RFC3339))
	}
	if _, err := Limits(1).Write(e.Data()); err != nil {
		return nil, apierr.TooLarge("%v", err)
	}
	admitted := &Event{original: e}
	if err := admitted.decode(e.Data()); err != nil {
		return nil, err
	}
	admitted.Origin = cloudevent.Origin{Project: *admitted.project(), Source: e.Source(), ID: e.ID(), Time: e.Time()}
	if trace := Traceparent(cloudevent.Extension(e, "traceparent")); trace != "" {
		admitted.Origin.Traceparent = trace
		if state := cloudevent.Extension(e, "tracestate"); len(state) <= cloudevent.MaxIDBytes {
			admitted.Origin.Tracestate = state
		}
	}
	return admitted, apierr.FromValidation(admitted.data().Validate())
}

// maxValues bounds the items of all an event's lists together.
const maxValues = 200_000

// Limits returns what can be checked of an event before it is decoded. dataDepth counts the objects and lists that
// stand around the members of its data.
func Limits(dataDepth int) *jsonlimit.Scanner {
	return &jsonlimit.Scanner{Values: maxValues, Lists: map[string]int{"steps": events.MaxSteps}, ListDepth: dataDepth}
}

// Traceparent returns value, or "" if it is malformed: W3C Trace Context asks that the trace be dropped, not the work.
func Traceparent(value string) string {
	if value == "" || !traceparent.Get().MatchString(value) {
		return ""
	}
	return value
}

func (a *Event) decode(data []byte) error {
	if a.original.Type() == events.TypeRunCompleted {
		a.Run = &events.RunCompleted{}
	} else {
		a.Response = &events.ResponsePersisted{}
	}
	if len(data) == 0 {
		return apierr.Invalid("the event has no data")
	}
	err := json.Unmarshal(data, a.data())
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return apierr.Invalid("%s cannot be a JSON %s", strings.TrimSuffix("data."+wrong.Field, "."), wrong.Value)
	}
	if err != nil {
		return apierr.Invalid("malformed JSON in data: %v", err)
	}
	return nil
}

func (a *Event) data() interface{ Validate() error } {
	if a.Run != nil {
		return a.Run
	}
	return a.Response
}

func (a *Event) project() *string {
	if a.Run != nil {
		return &a.Run.Project
	}
	return &a.Response.Project
}

// Clean files the event under project, which may differ from the name it gave by an alias, and redacts it.
// It reports whether any part of the original needed redacting, including parts that Cairn drops.
func (a *Event) Clean(project string, redactor *redact.Redactor) (changed bool, err error) {
	data, changed, err := redactor.JSON(a.original.Data())
	if err != nil {
		return false, apierr.Invalid("malformed JSON in data: %v", err)
	}
	if changed {
		if err := a.decode(data); err != nil {
			return true, err
		}
		a.keepWithinLimits()
	}
	a.Origin.Project, *a.project() = project, project
	if changed {
		// The next stage validates what this one hands it, and by then the publisher can no longer be told.
		if err := a.data().Validate(); err != nil {
			return true, apierr.FromValidation(fmt.Errorf("once redacted, %w", err))
		}
	}

	dirty := func(text string) bool { return redactor.Text(text) != text }
	// A hash keeps two events apart where a redaction marker would make them one.
	for _, attribute := range []*string{&a.Origin.Source, &a.Origin.ID} {
		if dirty(*attribute) {
			*attribute, changed = "redacted-"+cloudevent.Key("", "", *attribute), true
		}
	}
	a.Origin.Tracestate = redactor.Text(a.Origin.Tracestate)
	for name := range a.original.Extensions() {
		changed = changed || dirty(name+"="+cloudevent.Extension(a.original, name))
	}
	return changed || dirty(a.original.Subject()) || dirty(a.original.DataSchema()), nil
}

// keepWithinLimits keeps a text that was within its limit there, though markers may be longer than the secrets they replace.
func (a *Event) keepWithinLimits() {
	if a.Run != nil {
		// A log tells of its failure at the end.
		a.Run.Log = clip.End(a.Run.Log, events.MaxLogBytes)
		return
	}
	for _, text := range []*string{&a.Response.Text, &a.Response.Prompt} {
		*text = clip.Start(*text, events.MaxResponseBytes)
	}
}

// Encode builds the event that carries the cleaned data under a type. With no time of its own it takes now.
func (a *Event) Encode(eventType string, now time.Time) (event.Event, error) {
	origin := a.Origin
	if origin.Time.IsZero() || origin.Time.After(now) {
		origin.Time = now
	}
	e, err := origin.Event(eventType, a.data())
	if a.Response != nil && len(a.Response.Remarks) > 0 {
		e.SetExtension(cloudevent.VariantAttribute, "remarks")
	}
	return e, err
}
