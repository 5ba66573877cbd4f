package turn

import (
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/clip"
)

// Prompt is what a person typed.
type Prompt struct {
	// Text is empty if the prompt was all a harness's, all private, or off the record.
	Text string `json:"text"`
	// Digest identifies the prompt whatever is taken out of Text. It is empty if the prompt opens no turn.
	Digest string `json:"digest"`
	// OffTheRecord is set when the person asks that the turn not be remembered. Such a turn is never sent.
	OffTheRecord bool `json:"off_the_record,omitempty"`
	// Private is set if the prompt is off the record, or any part of it is marked as private.
	Private bool `json:"private,omitempty"`
}

// NewPrompt reads a prompt as an agent reports it.
func NewPrompt(reported string) Prompt {
	identity := clip.Middle(typed.Identity(reported), maxText)
	if identity == "" {
		return Prompt{}
	}
	prompt := Prompt{Digest: digest(withoutSpace(identity)), OffTheRecord: typed.OffTheRecord(reported)}
	prompt.Private = prompt.OffTheRecord || typed.WithoutPrivate(reported) != reported
	if !prompt.OffTheRecord {
		prompt.Text = clip.Middle(typed.Prompt(reported), maxText)
	}
	return prompt
}

// Opens reports whether a prompt opens a turn. An agent's notice to itself does not.
func Opens(reported string) bool { return typed.Identity(reported) != "" }
