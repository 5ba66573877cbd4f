// Package workmem holds the rules of working memory: its actions, caps and rendering. It does no I/O.
package workmem

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/pkg/schema"
)

// Limits, in characters. Working memory is never cut to fit a budget, so it has to stay small.
const (
	maxGoal        = 4000
	maxSubject     = 500
	maxDescription = 4000
	maxFact        = 2000
	maxSummary     = 16_000
)

const maxEpisodes = 10

// Rules are a project's settings for working memory.
type Rules struct {
	MaxFacts, MaxTodos int
	Redact             func(string) string
}

// State is a session's working memory as it is stored. Fields may be added, but never renamed.
type State struct {
	Goal     string        `json:"goal,omitempty"`
	Todos    []schema.Task `json:"todos,omitempty"`
	Facts    []string      `json:"facts,omitempty"`
	LastTask int           `json:"last_task,omitempty"`
	Episodes []episode     `json:"episodes,omitempty"`
	Ended    bool          `json:"ended,omitempty"`
}

type episode struct {
	schema.Episode
	// Built marks a summary made from the state rather than given by the caller.
	Built bool `json:"built,omitempty"`
}

// clean returns text as it is stored. It checks the length first, so that a refusal is quick.
func (r Rules) clean(field, text string, limit int) (string, error) {
	if length := utf8.RuneCountInString(text); length > limit {
		return "", apierr.TooLarge("%s has %d characters, and the limit is %d: shorten it", field, length, limit)
	}
	text = strings.Map(func(r rune) rune {
		if r == '\r' {
			return '\n'
		} else if r == '\ufeff' || unicode.IsControl(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	return r.Redact(strings.TrimSpace(text)), nil
}

func (r Rules) required(field, text string, limit int) (string, error) {
	text, err := r.clean(field, text, limit)
	if err == nil && text == "" {
		err = apierr.Invalid("%s is required", field)
	}
	return text, err
}

// SetGoal replaces the goal.
func (s *State) SetGoal(rules Rules, goal string) (schema.SessionChange, error) {
	goal, err := rules.required("goal", goal, maxGoal)
	if err != nil {
		return schema.SessionChange{}, err
	}
	if goal == s.Goal {
		return schema.SessionChange{Message: "That is already the goal."}, nil
	}
	s.Goal = goal
	return schema.SessionChange{Changed: true, Message: "Goal set."}, nil
}

// CreateTask adds a pending task. At the cap the oldest completed task leaves; with none, it fails.
func (s *State) CreateTask(rules Rules, subject, description string) (change schema.SessionChange, err error) {
	task := schema.Task{ID: fmt.Sprint("t", s.LastTask+1), Status: schema.TaskPending}
	if task.Subject, err = rules.required("subject", subject, maxSubject); err != nil {
		return change, err
	}
	if task.Description, err = rules.clean("description", description, maxDescription); err != nil {
		return change, err
	}
	kept, left := slices.Clone(s.Todos), []string(nil)
	for len(kept) >= rules.MaxTodos { // more than once only if the cap was lowered
		oldest := slices.IndexFunc(kept, isCompleted)
		if oldest < 0 {
			return change, apierr.Conflict("the task list is full (max_todos is %d): mark a task completed first", rules.MaxTodos)
		}
		left = append(left, kept[oldest].ID)
		kept = slices.Delete(kept, oldest, oldest+1)
	}
	s.Todos, s.LastTask = append(kept, task), s.LastTask+1
	change = schema.SessionChange{Changed: true, TaskID: task.ID, Evicted: left, Message: fmt.Sprintf("Created %s.", task.ID)}
	if len(left) > 0 {
		change.Message += fmt.Sprintf(" The list was full (%d), so completed %s left it.", rules.MaxTodos, strings.Join(left, ", "))
	}
	return change, nil
}

func isCompleted(task schema.Task) bool { return task.Status == schema.TaskCompleted }

// UpdateTask sets a task's status.
func (s *State) UpdateTask(id string, status schema.TaskStatus) (schema.SessionChange, error) {
	err := suggest.OneOf("status", status, schema.TaskPending, schema.TaskInProgress, schema.TaskCompleted, schema.TaskBlocked)
	if err != nil {
		return schema.SessionChange{}, apierr.Invalid("%v", err)
	}
	var known []string
	for i := range s.Todos {
		task := &s.Todos[i]
		if strings.EqualFold(task.ID, strings.TrimSpace(id)) {
			changed := task.Status != status
			task.Status = status
			return schema.SessionChange{Changed: changed, TaskID: task.ID, Message: fmt.Sprintf("%s is %s.", task.ID, status)}, nil
		}
		known = append(known, task.ID)
	}
	if len(known) == 0 {
		return schema.SessionChange{}, apierr.NotFound("unknown task %.80q: this session has no tasks", id)
	}
	return schema.SessionChange{}, apierr.NotFound("unknown task %.80q: the tasks are %s", id, strings.Join(known, ", "))
}

// Remember adds a fact. A repeat changes nothing, and at the cap the oldest fact leaves.
func (s *State) Remember(rules Rules, content string) (schema.SessionChange, error) {
	fact, err := rules.required("content", content, maxFact)
	if err != nil {
		return schema.SessionChange{}, err
	}
	shown := oneLine(fact)
	if slices.ContainsFunc(s.Facts, func(known string) bool { return oneLine(known) == shown }) {
		return schema.SessionChange{Message: "Already remembered."}, nil
	}
	change := schema.SessionChange{Changed: true, Message: "Remembered."}
	s.Facts = append(s.Facts, fact)
	if excess := len(s.Facts) - rules.MaxFacts; excess > 0 {
		change.Evicted, s.Facts = s.Facts[:excess], s.Facts[excess:]
		change.Message += fmt.Sprintf(" Working memory was full (%d facts), so the oldest left it: %s",
			rules.MaxFacts, oneLine(strings.Join(change.Evicted, "; ")))
	}
	return change, nil
}

// End stores an episode: the summary, or one built from the state. Ending twice stores it once, and a
// built episode replaces a built one just before it, since that told the same story less far.
func (s *State) End(rules Rules, summary string, now time.Time) error {
	summary, err := rules.clean("summary", summary, maxSummary)
	if err != nil {
		return err
	}
	next := episode{Episode: schema.Episode{Summary: summary, EndedAt: now}}
	if summary == "" {
		next.Summary, next.Built = s.summary(), true
	}
	wasEnded := s.Ended
	s.Ended = true
	if next.Summary == "" || next.Built && wasEnded {
		return nil
	}
	if last := len(s.Episodes) - 1; last >= 0 && (s.Episodes[last].Summary == next.Summary || s.Episodes[last].Built && next.Built) {
		s.Episodes = s.Episodes[:last]
	}
	s.Episodes = append(s.Episodes[max(0, len(s.Episodes)+1-maxEpisodes):], next)
	return nil
}
