package bus

import (
	"crypto/rand"
	"time"

	"github.com/cairn/cairn/pkg/events"
)

// ProgressSubject carries a project's progress events. Only services may read it, because they can hold prompts.
func ProgressSubject(project string) string { return "cairn.progress." + project }

// Progress publishes a progress event, filling in the status that its type implies. It may be lost, and never blocks.
func (b *Bus) Progress(project, eventType string, data events.Progress) {
	switch eventType {
	case events.TypeStorageStarted:
		data.Status = "pending"
	case events.TypeStorageFailed:
		data.Status = "error"
	default:
		data.Status, data.Success = "success", true
	}
	data.StoredItems = append([]events.ProgressItem{}, data.StoredItems...)
	data.Cues = append([]events.ProgressItem{}, data.Cues...)
	e, err := Origin{Source: "/cairn/" + project, ID: rand.Text(), Time: time.Now().UTC()}.Event(eventType, data)
	if err != nil {
		return
	}
	if structured, err := e.MarshalJSON(); err == nil {
		_ = b.Conn.Publish(ProgressSubject(project), structured)
	}
}
