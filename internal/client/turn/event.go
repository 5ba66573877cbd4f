package turn

import (
	"encoding/json"
	"time"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/pkg/events"
)

// cloudEvent is written by hand, because the SDK's encoder costs a hook more than the rest of its work.
type cloudEvent struct {
	SpecVersion string                   `json:"specversion"`
	Type        string                   `json:"type"`
	Source      string                   `json:"source"`
	ID          string                   `json:"id"`
	Time        time.Time                `json:"time,omitzero"`
	ContentType string                   `json:"datacontenttype"`
	Data        events.ResponsePersisted `json:"data"`
}

// Event encodes t as a structured CloudEvent, without the environment's secrets. Data gives the project, and
// whatever else the caller knows.
func (t Turn) Event(data events.ResponsePersisted, secrets *envscrub.Scrubber) ([]byte, error) {
	data.Prompt, data.Text = secrets.Text(t.Prompt), secrets.Text(t.Text)
	data.SessionID, data.Branch, data.Files = t.Session, t.Branch, t.Files
	for _, remark := range t.Remarks {
		data.Remarks = append(data.Remarks, secrets.Text(remark))
	}
	if t.Compaction != nil {
		data.Compaction = &events.Compaction{Summary: secrets.Text(t.Compaction.Summary)}
	}
	for _, s := range t.Steps {
		data.Steps = append(data.Steps, events.Step{
			Tool: s.Tool, Command: secrets.Text(s.Command), Files: s.Files, ExitCode: s.ExitCode, Output: clip.Middle(secrets.Text(s.Output), failure.MaxOutput),
		})
	}
	return json.Marshal(cloudEvent{"1.0", events.TypeResponsePersisted, "agents/" + t.Agent, t.ID, t.Time.UTC(), "application/json", data})
}
