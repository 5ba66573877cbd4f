package agent

import (
	"slices"

	"github.com/cairn/cairn/internal/domain/reflection"
)

// Headless is how to have an agent answer one request from standard input: with no hooks, no tools that change
// anything, and no saved transcript, but with the person's own log-in and provider.
type Headless struct {
	Args func(HeadlessCall) ([]string, error)
	// Read takes the answer and its tokens from what the agent printed. If the agent says that it failed, Error is set.
	Read func(output []byte) reflection.ReflectionAnswer
	// Terms says, for `cairn init`, what the vendor's terms leave open.
	Terms string
}

// HeadlessCall describes one call.
type HeadlessCall struct {
	// Dir is the empty folder in which the agent will run, and HomeFolder the agent's own.
	Dir, HomeFolder string
	// Model may be empty, for the one that the agent is set up to use.
	Model string
}

// headlessInstructions take the place of an agent's own, which are long and about writing code.
const headlessInstructions = "Follow the instructions in the user's message. Use no tools, and reply with the JSON object alone."

// Answering lists the agents that can be a runner for reflection.
func Answering() []Agent {
	return slices.DeleteFunc(All(), func(a Agent) bool { return a.Headless == nil })
}
