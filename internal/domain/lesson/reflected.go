package lesson

import (
	"github.com/cairn/cairn/pkg/schema"
)

// Reflection names the reflection that some proposals came from. They are applied as a whole, and undone as a whole.
type Reflection struct {
	ID        string `json:"id"`
	SessionID string `json:"session_id"`
}

// Action is what a model proposes.
type Action string

// The actions. All but Add name a stored memory.
const (
	Add       Action = "add"
	Reinforce Action = "reinforce"
	Revise    Action = "revise"
	Retire    Action = "retire"
)

// Proposal is one lesson of an answer.
type Proposal struct {
	Action Action `json:"action"`
	Target string `json:"target,omitempty"`
	// Candidate always has its evidence, time and basis. Its memory has a text only for Add and Revise.
	Candidate
	// WantsAlways says that the model marked the lesson `always`, which waits for a person's words or a second session.
	WantsAlways bool `json:"wants_always,omitempty"`
	// Outside says that the lesson rests on text from outside the team, such as a web page or a tool's output.
	Outside bool `json:"outside,omitempty"`
	// Relearnt says that the built-in classifier is correcting its own work, so it needs no person's words.
	Relearnt bool `json:"relearnt,omitempty"`
	// Unmerged says that only the session's own edits, which may never be merged, put the target out of date.
	Unmerged bool `json:"unmerged,omitempty"`
}

// Stated reports whether a person's own words bear the proposal out.
func (p Proposal) Stated() bool { return p.Memory.Basis == schema.BasisStated }
