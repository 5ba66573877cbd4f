package agent

import (
	"slices"
	"strings"
)

// A Moment is what an agent's event means to Cairn.
type Moment int

// The moments.
const (
	Ignored Moment = iota
	Started
	Prompted
	// AboutToRun comes before a shell command, which the reply may refuse.
	AboutToRun
	UsedTool
	Responded
	// Compacting is only for agents that announce no new start after a compaction.
	Compacting
	Ended
)

// Event is one of an agent's hooks.
type Event struct {
	Name   string
	Moment Moment
	// TakesContext says that the agent passes the hook's reply on to its model.
	TakesContext bool
	// Failure says that the event is sent only for a tool call that failed.
	Failure bool
	// NoExitCode says that the event is sent for a failed command too, and does not say which it was.
	NoExitCode bool
	// Matcher keeps a tool event to the tools that it names. Without one, the event is sent for them all.
	Matcher string
	// Optional events are understood, but `cairn init` does not register them.
	Optional bool
}

// Registered lists the events that `cairn init` registers.
func (a Agent) Registered() []Event {
	return slices.DeleteFunc(slices.Clone(a.Events), func(e Event) bool { return e.Optional })
}

// EventAt gives the agent's first event for a moment.
func (a Agent) EventAt(moment Moment) Event {
	for _, event := range a.Events {
		if event.Moment == moment {
			return event
		}
	}
	return Event{}
}

// AnswersLate reports whether some prompt or tool event takes no context, so that its cues must wait for one that does.
func (a Agent) AnswersLate() bool {
	return slices.ContainsFunc(a.Events, func(e Event) bool {
		return (e.Moment == Prompted || e.Moment == AboutToRun || e.Moment == UsedTool) && !e.TakesContext
	})
}

// event also knows the other agents' names, which agents borrow from one another as they grow.
func (a Agent) event(name string) Event {
	for _, known := range append([]Agent{a}, All()...) {
		for _, event := range known.Events {
			if strings.EqualFold(event.Name, name) && (known.Name == a.Name || event.Moment != Compacting) {
				event.Name = name
				return event
			}
		}
	}
	return Event{Name: name}
}
