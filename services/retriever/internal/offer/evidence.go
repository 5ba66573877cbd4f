// Package offer decides what is worth telling an agent that has not asked. It does no I/O.
//
// Each memory that the moment calls up has some evidence, with a strength, and a bar that the strength must reach.
// The bar is lower for a lesson that a person vouches for, and moves with how the memory has fared before.
package offer

import "github.com/cairn/cairn/pkg/schema"

// Kind is the way in which a memory came before a session. The values are stored, so they never change.
type Kind string

// The kinds. The first four are triggers.
const (
	Error   Kind = "error"
	Command Kind = "command"
	Edit    Kind = "edit"
	Read    Kind = "read"
	// Prompt is a likeness to what a person typed, and Output to what a program printed.
	Prompt Kind = "prompt"
	Output Kind = "output"
	// Dispute is a disagreement with a memory that is offered.
	Dispute  Kind = "dispute"
	Briefing Kind = "briefing"
)

// Cause is what called a memory up. The zero Cause is an unknown one.
type Cause struct {
	Kind Kind
	// Trigger is as the memory has it, and is empty for a kind that is no trigger.
	Trigger string
}

// Evidence is the reason to think that a memory is needed now.
type Evidence struct {
	Cause
	// Loose marks a trigger that fired without quite meaning it: an error line that many failures have,
	// a command that is only quoted or only begins alike, or a file that the lesson merely mentions.
	// It also marks a likeness to a long prompt, which has many chances to match something.
	Loose bool
	// Narrowness runs from 0 for a glob that matches everything towards 1 for a long path.
	Narrowness float32
	// Similarity is a search's score, for a prompt or output.
	Similarity float32
}

// Strength is on the scale of a search's score. The order follows how often each kind is on point in real sessions.
func (e Evidence) Strength() float32 {
	exact, loose := float32(0), float32(0)
	switch e.Kind {
	case Error:
		exact, loose = 1, 0.52
	case Command:
		exact, loose = 0.9, 0.3
	case Edit:
		exact, loose = 0.75+0.05*e.Narrowness, 0.52
	case Read:
		exact, loose = 0.52, 0.3
	default:
		return min(e.Similarity, 0.9) // However like the prompt it is, verdicts can still silence it.
	}
	if e.Loose {
		return loose
	}
	return exact
}

// Match is a memory that the moment calls up.
type Match struct {
	Memory schema.Memory
	// Reflected says that a model wrote the memory from a session.
	Reflected bool
	Evidence
	// CommandRuns says that the command is the very one that a trigger of the memory names, whatever else fired.
	CommandRuns bool
	// SearchBar is what Similarity must reach in a search that someone asked for.
	SearchBar float32
	// RunnerUp says that another memory is more like the text.
	RunnerUp bool
	// Opposes is the id of the earlier match that a Dispute disagrees with.
	Opposes string
	// Copies are the ids of the memories that say the same, among those shown and the earlier matches.
	Copies []string
	// Excluded says why the memory is not for this request. Such a match is made only to explain a silence.
	Excluded schema.Silence
}
