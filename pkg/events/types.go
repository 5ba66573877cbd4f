// Package events defines the CloudEvents that Cairn accepts and announces, and connects outside programs to them over NATS.
package events

import (
	"embed"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/pkg/schema"
)

// The event types. Programs publish the first two, and Cairn announces the others.
const (
	TypeResponsePersisted = "cairn.response.persisted"
	TypeRunCompleted      = "cairn.run.completed"
	TypeMemoryStored      = "cairn.memory.stored"
	TypeMemoryRetired     = "cairn.memory.retired"
	TypeMemoryProposed    = "cairn.memory.proposed"
)

// The JetStream streams that outside programs reach.
const (
	StreamIn     = "CAIRN_IN"
	StreamEvents = "CAIRN_EVENTS"
)

// Limits on what is published. Past one, the publisher is refused.
const (
	// MaxResponseBytes bounds the text, and the prompt, of a response.
	MaxResponseBytes = 1 << 20
	MaxSteps         = 200
	MaxRemarks       = 1000
	MaxBatchEvents   = 1000
	MaxBatchBytes    = 64 << 20
	MaxLogBytes      = 64 << 20
	// MaxMessageBytes bounds a NATS message. A larger log goes over HTTP.
	MaxMessageBytes = 8 << 20
)

// ResponsePersisted is one turn of an agent. It needs one or more of Text, Prompt and Steps.
type ResponsePersisted struct {
	Project string `json:"project"`
	// Text is the agent's response.
	Text      string            `json:"text,omitempty"`
	Prompt    string            `json:"prompt,omitempty"`
	Steps     []Step            `json:"steps,omitempty"`
	Remarks   Remarks           `json:"remarks,omitempty"`
	SessionID string            `json:"session_id,omitempty"`
	RunID     string            `json:"run_id,omitempty"`
	UserID    string            `json:"user_id,omitempty"`
	AgentType string            `json:"agent_type,omitempty"`
	AgentID   string            `json:"agent_id,omitempty"`
	Branch    string            `json:"branch,omitempty"`
	Facets    map[string]string `json:"facets,omitempty"`
	Files     []string          `json:"files,omitempty"`
	// Commit is the one that was checked out.
	Commit string `json:"commit,omitempty"`
	// Served lists the ids of the memories that this turn was shown, so that repeating one is not taken as evidence.
	Served []string `json:"served,omitempty"`
	// Compaction is set if the agent's context was compacted during or just before the turn. The session is then due for reflection.
	Compaction *Compaction `json:"compaction,omitempty"`
}

// Compaction is an agent's condensing of its own context.
type Compaction struct {
	// Summary is the agent's account of the session so far, up to MaxResponseBytes. Leave it out if any turn was private.
	Summary string `json:"summary,omitempty"`
}

// Remarks are what the agent said between its tool calls, in order. Together they may hold MaxResponseBytes.
type Remarks []string

// UnmarshalJSON also takes one string, as a single remark.
func (r *Remarks) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] == '"' {
		*r = Remarks{""}
		return json.Unmarshal(data, &(*r)[0])
	}
	return json.Unmarshal(data, (*[]string)(r))
}

// Step is one tool call.
type Step struct {
	Tool     string   `json:"tool"`
	Command  string   `json:"command,omitempty"`
	Files    []string `json:"files,omitempty"`
	ExitCode *int     `json:"exit_code,omitempty"`
	// Output is cut to 2,000 characters around the error.
	Output string `json:"output,omitempty"`
}

// The statuses of a run.
const (
	RunSuccess = "success"
	RunFailure = "failure"
)

// RunCompleted is one finished CI job.
type RunCompleted struct {
	Project       string       `json:"project"`
	RunID         string       `json:"run_id"`
	Status        string       `json:"status"`
	Log           string       `json:"log,omitempty"`
	Workflow      string       `json:"workflow,omitempty"`
	Job           string       `json:"job,omitempty"`
	Attempt       int          `json:"attempt,omitempty"`
	Branch        string       `json:"branch,omitempty"`
	Commit        string       `json:"commit,omitempty"`
	CommitMessage string       `json:"commit_message,omitempty"`
	FilesAdded    []string     `json:"files_added,omitempty"`
	FilesChanged  []string     `json:"files_changed,omitempty"`
	MergedPR      *PullRequest `json:"merged_pr,omitempty"`
	Served        []string     `json:"served,omitempty"`
	AgentType     string       `json:"agent_type,omitempty"`
}

// PullRequest is the pull request that a run merged.
type PullRequest struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	Body   string `json:"body,omitempty"`
}

// What happened to a stored memory.
const (
	ActionCreated    = "created"
	ActionReinforced = "reinforced"
	ActionUpdated    = "updated"
	// ActionRetired is only ever proposed. Once it has happened, the event is memory.retired.
	ActionRetired = "retired"
)

// MemoryStored announces a memory that is in Postgres and in git. Commit is empty when commits are off.
type MemoryStored struct {
	Memory schema.Memory `json:"memory"`
	Action string        `json:"action"`
	Commit string        `json:"commit"`
}

// MemoryRetired announces a memory that is no longer served.
type MemoryRetired struct {
	Memory schema.Memory `json:"memory"`
	Reason string        `json:"reason"`
	Commit string        `json:"commit"`
}

// MemoryProposed announces what awaits a reviewer: a memory to be created, or one to be updated or retired.
// Memory is as proposed, without its evidence.
type MemoryProposed struct {
	Memory schema.Memory `json:"memory"`
	Action string        `json:"action"`
}

// New builds an event, timed now. Cairn acts once on each pair of source and id, so a retry should reuse them.
func New(eventType, source, id string, data any) (event.Event, error) {
	e := event.New()
	e.SetType(eventType)
	e.SetSource(source)
	e.SetID(id)
	e.SetTime(time.Now().UTC())
	if err := e.SetData(event.ApplicationJSON, data); err != nil {
		return e, fmt.Errorf("encode %s data: %w", eventType, err)
	}
	return e, e.Validate()
}

// Subject returns the NATS subject on which a project's events of one type travel.
func Subject(project, eventType string) string {
	direction := "cairn.in."
	if eventType == TypeMemoryStored || eventType == TypeMemoryRetired || eventType == TypeMemoryProposed {
		direction = "cairn.events."
	}
	return direction + project + "." + strings.TrimPrefix(eventType, "cairn.")
}

//go:embed schemas/*.json
var schemas embed.FS

// Schema returns the JSON Schema of an event type's data.
func Schema(eventType string) (document []byte, ok bool) {
	document, err := schemas.ReadFile("schemas/" + eventType + ".json")
	return document, err == nil
}
