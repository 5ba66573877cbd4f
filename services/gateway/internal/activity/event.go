// Package activity hands progress events to those who follow a project, and shows each only what they may see.
package activity

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// Event is a progress event, as a structured CloudEvent.
type Event struct {
	SpecVersion string          `json:"specversion"`
	ID          string          `json:"id"`
	Source      string          `json:"source"`
	Type        string          `json:"type"`
	Time        time.Time       `json:"time"`
	ContentType string          `json:"datacontenttype,omitempty"`
	Data        events.Progress `json:"data"`
}

// Viewer is who reads a stream.
type Viewer struct {
	UserID string
	// SharedHistory says that the project lets everyone read everyone's turns.
	SharedHistory bool
}

// For returns the event as one line of JSON, without what is private to someone else.
func (e Event) For(viewer Viewer) []byte {
	data := &e.Data
	if data.UserID != viewer.UserID {
		if !viewer.SharedHistory {
			// A model's reasoning and an error's text can both quote the turn.
			data.Query, data.Reasoning = "", ""
			if data.Error != "" {
				data.Error = "The turn could not be stored. An administrator can find it among the dead letters."
			}
		}
		listed := len(data.Cues) + len(data.StoredItems)
		data.Cues, data.StoredItems = shared(data.Cues), shared(data.StoredItems)
		if len(data.Cues)+len(data.StoredItems) < listed {
			data.Summary, data.TextLength = "", 0 // they count what was left out
		}
	}
	line, _ := json.Marshal(e) // it came from JSON
	return line
}

func shared(items []events.ProgressItem) []events.ProgressItem {
	return slices.DeleteFunc(slices.Clone(items), func(item events.ProgressItem) bool { return item.Scope == schema.ScopePersonal })
}
