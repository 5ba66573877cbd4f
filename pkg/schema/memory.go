// Package schema holds Cairn's domain types, their validation, the scoring rules and the Markdown format. It does no I/O.
package schema

import (
	"encoding/json"
	"time"
)

// Type says what kind of lesson a memory is.
type Type string

// The types of memory.
const (
	TypePattern    Type = "pattern"
	TypeMistake    Type = "mistake"
	TypeConvention Type = "convention"
	TypeDependency Type = "dependency"
	TypeGotcha     Type = "gotcha"
	TypeSuccess    Type = "success"
	TypeCue        Type = "cue"
)

// Types lists every type of memory.
func Types() []Type {
	return []Type{TypePattern, TypeMistake, TypeConvention, TypeDependency, TypeGotcha, TypeSuccess, TypeCue}
}

// Icon returns the emoji that stands for t in a briefing.
func (t Type) Icon() string {
	switch t {
	case TypeMistake:
		return "⚠️"
	case TypeConvention:
		return "📖"
	case TypeDependency:
		return "📦"
	case TypeGotcha:
		return "🚨"
	case TypeSuccess:
		return "✅"
	case TypeCue:
		return "🧭"
	default:
		return "⚡"
	}
}

// Categories lists the built-in categories. A team may use any other name of letters, digits, "-" and "_".
func Categories() []string {
	return []string{"schema", "api", "ui", "testing", "auth", "performance", "inngest", "deployment", "general"}
}

// Status says whether a memory is served, and if not, why.
type Status string

// The statuses. Only an active memory is served; every other can be restored.
const (
	StatusActive     Status = "active"
	StatusSuperseded Status = "superseded"
	StatusStale      Status = "stale"
	StatusWithheld   Status = "withheld"
	StatusDeleted    Status = "deleted"
	// StatusProposed awaits a reviewer's approval, in a project whose review_mode asks for that.
	StatusProposed Status = "proposed"
)

// Source says how a memory entered Cairn.
type Source string

// The sources.
const (
	SourceAgent     Source = "agent"
	SourceManual    Source = "manual"
	SourceDistiller Source = "distiller"
	SourceImport    Source = "import"
)

// Basis says what a memory rests on.
type Basis string

// The bases: a person stated it, a command or run showed it, or an agent claimed it.
const (
	BasisStated   Basis = "stated"
	BasisObserved Basis = "observed"
	BasisClaimed  Basis = "claimed"
)

// Scope says who is served a memory.
type Scope string

// The scopes: its project, every project, or its author alone.
const (
	ScopeProject  Scope = "project"
	ScopeGlobal   Scope = "global"
	ScopePersonal Scope = "personal"
)

// Triggers call a memory up without a query.
type Triggers struct {
	Paths    []string `json:"paths" required:"false" doc:"Globs of file paths"`
	Commands []string `json:"commands" required:"false" doc:"Command prefixes"`
	Errors   []string `json:"errors" required:"false" doc:"Error signatures"`
}

// Evidence is one sighting of a lesson.
type Evidence struct {
	// EventID is the publisher's own id for the event, and Source its CloudEvents source.
	EventID   string `json:"event_id"`
	Source    string `json:"source"`
	SessionID string `json:"session_id"`
	RunID     string `json:"run_id"`
	Quote     string `json:"quote"`
	// UserID is the person whose session it was. Branch and Commit say where their code stood.
	UserID string `json:"user_id,omitempty"`
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// Memory is one lesson.
type Memory struct {
	ID      string `json:"id"`
	Project string `json:"project"`
	// Path is the memory's file in the knowledge repository. A personal memory has none.
	Path      string    `json:"path"`
	Revision  int       `json:"revision"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`

	Type          Type              `json:"type"`
	Category      string            `json:"category"`
	Title         string            `json:"title"`
	Content       string            `json:"content"`
	CodeExample   string            `json:"code_example,omitempty"`
	AffectedFiles []string          `json:"affected_files"`
	Tags          []string          `json:"tags"`
	Facets        map[string]string `json:"facets"`
	// MemoryType is "semantic", "procedural", "episodic" or empty.
	MemoryType string `json:"memory_type,omitempty"`
	// Metadata is any JSON object.
	Metadata json.RawMessage `json:"metadata,omitempty"`
	Triggers Triggers        `json:"triggers"`
	// AppliesWhen names the tasks that the lesson bears on, as a person would ask for them.
	AppliesWhen []string `json:"applies_when,omitempty"`
	// Always says that nearly every session needs the lesson, which puts it first in a briefing.
	Always bool `json:"always,omitempty"`
	// Tentative is set while the lesson rests only on the built-in classifier's reading of one session's narration.
	Tentative bool `json:"tentative,omitempty"`
	// Guard, which a reviewer sets on a verified memory, refuses a command that matches its triggers, once in a session.
	Guard bool `json:"guard,omitempty"`

	Confidence    float64 `json:"confidence"`
	HumanVerified bool    `json:"human_verified"`
	Source        Source  `json:"source"`
	Basis         Basis   `json:"basis"`
	Status        Status  `json:"status"`
	// StatusReason says why a memory is not active.
	StatusReason string `json:"status_reason,omitempty"`
	SupersededBy string `json:"superseded_by,omitempty"`
	// ConflictsWith lists the memories that disagree with this one, until a reviewer decides.
	ConflictsWith []string `json:"conflicts_with"`

	// AgentType, when set, keeps the memory to agents of that type.
	AgentType     string `json:"agent_type,omitempty"`
	Scope         Scope  `json:"scope"`
	ContributedBy string `json:"contributed_by,omitempty"`

	TimesUsed        int        `json:"times_used"`
	Quality          float64    `json:"quality"`
	ValidationCount  int        `json:"validation_count"`
	ApplicationCount int        `json:"application_count"`
	SuccessRate      float64    `json:"success_rate"`
	LastValidated    *time.Time `json:"last_validated,omitempty"`

	// Evidence holds the first sighting and the latest ones, twenty at most.
	Evidence []Evidence `json:"evidence"`
}
