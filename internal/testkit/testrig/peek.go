package testrig

import (
	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/internal/lib/cloudevent"
)

// Events returns the events that a stream holds, without taking them. The stream is a bus.Queue or events.StreamEvents.
func (r *Rig) Events(name string) []event.Event {
	r.T.Helper()
	stream := Must(r.Bus.JetStream.Stream(r.T.Context(), name))
	var held []event.Event
	state := stream.CachedInfo().State
	for sequence := max(state.FirstSeq, 1); sequence <= state.LastSeq; sequence++ {
		if message, err := stream.GetMsg(r.T.Context(), sequence); err == nil {
			held = append(held, Must(cloudevent.Decode(message.Header, message.Data)))
		}
	}
	return held
}

// Data returns the data of the events of one type.
func Data[T any](held []event.Event, eventType string) []T {
	var all []T
	for _, e := range held {
		if e.Type() == eventType {
			var data T
			all = append(all, data)
			if err := e.DataAs(&all[len(all)-1]); err != nil {
				panic(err)
			}
		}
	}
	return all
}
