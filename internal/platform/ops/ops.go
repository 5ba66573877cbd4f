// Package ops declares the operations that services answer for one another, a file for each subject.
//
// An operation's name is its NATS subject, and starts with the service that answers it. Services are upgraded in any
// order, so a name never changes, and an input or output only gains optional fields.
package ops

// About is an argument, and the id of what it is for: a session, a store, a memory, a vote or a type of agent.
type About[T any] struct {
	ID       string `json:"id"`
	Argument T      `json:"argument"`
}
