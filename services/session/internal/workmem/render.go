package workmem

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/domain/entity"
	"github.com/cairn/cairn/pkg/schema"
)

// EpisodesHeading opens a list of [State.EpisodeLines].
const EpisodesHeading = "# Earlier in This Session"

// View returns the state as callers see it.
func (s *State) View(sessionID string) schema.WorkingMemory {
	view := schema.WorkingMemory{
		SessionID: sessionID, Goal: s.Goal, Text: s.Block(), Entities: s.Entities(),
		Todos: append([]schema.Task{}, s.Todos...), Facts: append([]string{}, s.Facts...), Episodes: []schema.Episode{},
	}
	for _, past := range s.Episodes {
		view.Episodes = append(view.Episodes, past.Episode)
	}
	return view
}

// Summary returns the state's line in a list of sessions.
func (s *State) Summary(sessionID string, updated time.Time) schema.SessionSummary {
	summary := schema.SessionSummary{
		SessionID: sessionID, Goal: s.Goal, Todos: len(s.Todos), Facts: len(s.Facts), Ended: s.Ended, UpdatedAt: updated,
	}
	for _, task := range s.Todos {
		if isCompleted(task) {
			summary.Completed++
		}
	}
	return summary
}

// Block renders the goal, todos and facts, leaving out empty sections. It is "" when all are empty.
func (s *State) Block() string {
	var sections, todos, facts []string
	if s.Goal != "" {
		sections = append(sections, "## Goal\n"+GoalLine(s.Goal))
	}
	for _, task := range s.Todos {
		box := "[ ]"
		if isCompleted(task) {
			box = "[x]"
		}
		todos = append(todos, fmt.Sprintf("- %s %s: %s (%s)", box, task.ID, oneLine(task.Subject), task.Status))
	}
	if len(todos) > 0 {
		sections = append(sections, "## Todos\n"+strings.Join(todos, "\n"))
	}
	for _, fact := range s.Facts {
		facts = append(facts, "- "+oneLine(fact))
	}
	if len(facts) > 0 {
		sections = append(sections, "## Facts\n"+strings.Join(facts, "\n"))
	}
	if len(sections) == 0 {
		return ""
	}
	return "# Working Memory\n" + strings.Join(sections, "\n\n")
}

// BlockWithEpisodes is what a session is told when it resumes.
func (s *State) BlockWithEpisodes() string {
	lines := s.EpisodeLines()
	if len(lines) == 0 {
		return s.Block()
	}
	return strings.TrimLeft(s.Block()+"\n\n"+EpisodesHeading+"\n"+strings.Join(lines, "\n"), "\n")
}

// GoalLine renders a goal so that it cannot pass for a heading.
func GoalLine(goal string) string {
	line := oneLine(goal)
	if rest := strings.TrimLeft(line, "#"); rest != line && (rest == "" || rest[0] == ' ') {
		return `\` + line
	}
	return line
}

// EpisodeLines renders the episodes, latest first, without one that only repeats the block.
func (s *State) EpisodeLines() []string {
	var lines []string
	for _, past := range slices.Backward(s.Episodes) {
		if !past.Built || past.Summary != s.summary() {
			lines = append(lines, fmt.Sprintf("- Ended %s: %s", past.EndedAt.UTC().Format(time.DateOnly), oneLine(past.Summary)))
		}
	}
	return lines
}

// Entities lists the files, symbols and packages that the facts name, in order of first mention.
func (s *State) Entities() []string {
	names, seen := []string{}, map[string]bool{}
	for _, fact := range s.Facts {
		for _, name := range entity.Extract(fact) {
			if key := entity.Key(name); !seen[key] {
				seen[key], names = true, append(names, name)
			}
		}
	}
	return names
}

func (s *State) summary() string {
	var lines []string
	add := func(label string, items []string) {
		if len(items) > 0 {
			lines = append(lines, label+": "+strings.TrimSuffix(oneLine(strings.Join(items, "; ")), ".")+".")
		}
	}
	var done, open []string
	for _, task := range s.Todos {
		if isCompleted(task) {
			done = append(done, task.Subject)
		} else {
			open = append(open, fmt.Sprintf("%s (%s)", task.Subject, task.Status))
		}
	}
	if s.Goal != "" {
		add("Goal", []string{s.Goal})
	}
	add("Done", done)
	add("Open", open)
	add("Facts", s.Facts)
	return strings.Join(lines, "\n")
}

// oneLine joins the lines of stored text, so that it cannot add sections or items to the block.
func oneLine(text string) string {
	lines := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("\n\v\f\u0085\u2028\u2029", r) })
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), " ")
}

// OpenSubjects lists the subjects of the tasks that are not completed, those in progress first.
func (s *State) OpenSubjects() []string {
	var started, waiting []string
	for _, task := range s.Todos {
		if task.Status == schema.TaskInProgress {
			started = append(started, task.Subject)
		} else if !isCompleted(task) {
			waiting = append(waiting, task.Subject)
		}
	}
	return append(started, waiting...)
}
