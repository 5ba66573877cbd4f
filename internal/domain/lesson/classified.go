// Package lesson is what the classifier, the distiller and imports ask the committer to do.
// Its JSON rests in streams and the outbox, so fields may be added but not changed.
package lesson

import (
	"time"

	"github.com/cairn/cairn/pkg/schema"
)

// FileSourcePrefix, followed by the file's path, is the source in an imported rule's evidence.
const FileSourcePrefix = "files/"

// Classified is the data of a message on the candidates queue: everything learnt from one event.
type Classified struct {
	Candidates  []Candidate  `json:"candidates,omitempty"`
	Retractions []Retraction `json:"retractions,omitempty"`
	Uses        []Use        `json:"uses,omitempty"`
	// Proposals are a model's: from Reflection if that is set, and otherwise from an agent that saves a lesson itself.
	Proposals  []Proposal  `json:"proposals,omitempty"`
	Reflection *Reflection `json:"reflection,omitempty"`
	// Verdicts are a reflection's, on memories that the session was shown.
	Verdicts []Verdict `json:"verdicts,omitempty"`
	// Served lists the memories that the session was shown. A candidate that matches one is not evidence for it.
	Served []string `json:"served,omitempty"`
	// UserID is the author of the turn.
	UserID string `json:"user_id,omitempty"`
	// Branch and Commit say where the turn's code stood, for the candidates whose evidence does not.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	// GroupID, when set, has the committer publish that group's finished progress event, with Reasoning.
	GroupID   string `json:"group_id,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
}

// Candidate is a lesson that may be new, or may reinforce, supersede or conflict with a stored one.
type Candidate struct {
	// Memory needs a type, title, content, confidence, source and basis. A withheld one also gives its StatusReason.
	Memory   schema.Memory   `json:"memory"`
	Evidence schema.Evidence `json:"evidence"`
	// Witness is the independent sighting, which counts once. By default it is the evidence's session, else its run, else its event.
	Witness string `json:"witness,omitempty"`
	// Key, when set, is the lesson's identity: it merges with the memory of that key or of the same text, and meaning is not compared.
	Key string `json:"key,omitempty"`
	// ComparesMeaning has a keyed lesson compared with the others after all, while no memory has its key.
	ComparesMeaning bool `json:"compares_meaning,omitempty"`
	// Rewrite has a match by Key take this candidate's text, unless a person verified it or it is the later lesson.
	Rewrite bool `json:"rewrite,omitempty"`
	// RuleFiles are the rule files that an imported lesson came from.
	RuleFiles []string `json:"rule_files,omitempty"`
	// Time orders lessons. By default it is the event's.
	Time time.Time `json:"time,omitzero"`
	// Corrects says that the speaker was amending something said before.
	Corrects bool `json:"corrects,omitempty"`
	// Objects says that the speaker was putting the agent right. If the lesson goes against a memory, it is the correction.
	Objects bool `json:"objects,omitempty"`
	// OnlyIfItBears drops the lesson unless it repeats or plainly goes against a memory.
	OnlyIfItBears bool `json:"only_if_it_bears,omitempty"`
	// ContextBytes is how much of the end of the content only says where the lesson came up.
	ContextBytes int `json:"context_bytes,omitempty"`
	// Reinforces and Supersedes name the memory that a language model proposed. The usual guards still apply.
	Reinforces string `json:"reinforces,omitempty"`
	Supersedes string `json:"supersedes,omitempty"`
}

// Statement is the content without its context.
func (c Candidate) Statement() string {
	return c.Memory.Content[:len(c.Memory.Content)-min(c.ContextBytes, len(c.Memory.Content))]
}

// AddContext ends the content with a paragraph that helps a reader or a search, and is no part of what the lesson says.
func (c *Candidate) AddContext(paragraph string) {
	c.Memory.Content += "\n\n" + paragraph
	c.ContextBytes += len("\n\n" + paragraph)
}

// Retraction withdraws a lesson that a session taught earlier and then took back.
// The memory is retired if that session is its only evidence, and is otherwise left as it is.
type Retraction struct {
	SessionID string `json:"session_id"`
	// Content is the lesson's, as its candidate gave it.
	Content string `json:"content"`
	// Reason quotes the retraction.
	Reason string `json:"reason"`
	// Doubtful withholds the memory for review instead of retiring it.
	Doubtful bool `json:"doubtful,omitempty"`
}

// The outcomes of a use.
const (
	Successful = "successful"
	Failed     = "failed"
)

// Use is one application of a memory.
type Use struct {
	MemoryID string `json:"memory_id"`
	// Key makes the use count once: a run's id, say.
	Key     string  `json:"key"`
	AgentID string  `json:"agent_id,omitempty"`
	Outcome string  `json:"outcome"`
	Score   float64 `json:"score"`
}

// What became of a candidate.
const (
	Created    = "created"
	Reinforced = "reinforced"
	Updated    = "updated"
	Skipped    = "skipped"
)

// Result says what became of a candidate, and of which memory.
type Result struct {
	Action string        `json:"action"`
	Reason string        `json:"reason,omitempty"`
	Memory schema.Memory `json:"memory"`
}
