package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/turn"
)

const (
	turnsFolder   = "turns"
	journalSuffix = ".v1.jsonl"
	memoSuffix    = ".v1.json"
	// maxJournal is where a very long turn starts to keep only its failures, and twice that where it keeps nothing more.
	maxJournal = 2 << 20
	maxServed  = 200
	maxCounts  = 5000
)

// An entry is one thing that happened in the turn in progress.
type entry struct {
	Opening *opening   `json:"opening,omitempty"`
	Step    *turn.Step `json:"step,omitempty"`
	Served  []string   `json:"served,omitempty"`
}

// An opening holds enough to publish a turn whose agent never comes back.
type opening struct {
	Prompt    turn.Prompt `json:"prompt"`
	Agent     string      `json:"agent"`
	Session   string      `json:"session"`
	Project   string      `json:"project"`
	Branch    string      `json:"branch,omitempty"`
	Commit    string      `json:"commit,omitempty"`
	AgentType string      `json:"agent_type,omitempty"`
	// TranscriptSize is how long the transcript was as the turn began, if there is one.
	TranscriptSize *int64 `json:"transcript_size,omitempty"`
	// Server is the server that the turn is meant for.
	Server string    `json:"server"`
	Time   time.Time `json:"time"`
}

// A memo is what is remembered of a conversation from turn to turn.
type memo struct {
	reflectionMemo
	Counts turn.Counts `json:"counts"`
	// Served lists the memories in the agent's context. Repeating one of them is no evidence for it.
	Served []string `json:"served,omitempty"`
	// Working and Response are digests of the working memory last given and of the last response.
	Working  string `json:"working,omitempty"`
	Response string `json:"response,omitempty"`
	// Handled holds digests of the latest events, for an agent that may send each twice.
	Handled []string `json:"handled,omitempty"`
	// These are owed to an agent that could not be told at the time.
	OwedBriefing bool      `json:"owed_briefing,omitempty"`
	OwedPrompt   string    `json:"owed_prompt,omitempty"`
	OwedSteps    owedSteps `json:"owed_steps,omitzero"`
}

func (m *memo) serve(ids []string) {
	m.Served = slices.DeleteFunc(m.Served, func(id string) bool { return slices.Contains(ids, id) })
	m.Served = append(m.Served, ids...)
	m.Served = m.Served[max(len(m.Served)-maxServed, 0):]
}

// A journal carries one conversation from hook to hook, each of which is a new process. An open journal is locked,
// because agents run hooks side by side; nothing that holds it waits for the server.
type journal struct {
	state clientstate.Dir
	key   string
	file  *os.File
}

func openJournal(state clientstate.Dir, key string) (*journal, error) {
	path := state.Path(turnsFolder, key+journalSuffix)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if errors.Is(err, os.ErrNotExist) && os.MkdirAll(state.Path(turnsFolder), 0o700) == nil {
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err != nil {
		return nil, err
	}
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX) // A file system without locks still gets its turns captured.
	return &journal{state, key, file}, nil
}

func (j *journal) close() { j.file.Close() }

func (j *journal) append(e entry) error {
	if info, err := j.file.Stat(); err == nil && e.Step != nil && info.Size() > maxJournal && (!e.Step.Failed() || info.Size() > 2*maxJournal) {
		return nil
	}
	line, err := json.Marshal(e)
	if err == nil {
		_, err = j.file.Write(append([]byte("\n"), line...)) // The newline comes first, to end a line that a crash cut.
	}
	return err
}

// A pending turn is what a journal holds.
type pending struct {
	opening opening
	steps   []turn.Step
	served  []string
}

func (j *journal) read() pending {
	var p pending
	data, _ := io.ReadAll(io.NewSectionReader(j.file, 0, 4*maxJournal)) // What cannot be read is gone either way.
	for line := range bytes.Lines(data) {
		var e entry
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		if e.Opening != nil {
			p.opening = *e.Opening
		}
		if e.Step != nil {
			p.steps = append(p.steps, *e.Step)
		}
		p.served = append(p.served, e.Served...)
	}
	return p
}

func (p pending) builder() *turn.Builder {
	var b turn.Builder
	b.Start(p.opening.Prompt)
	for _, step := range p.steps {
		b.Add(step)
	}
	return &b
}

func (j *journal) clear() error { return j.file.Truncate(0) }

func (j *journal) remove() {
	_ = os.Remove(j.file.Name())
	_ = os.Remove(j.state.Path(turnsFolder, j.key+memoSuffix))
}

func (j *journal) memo() memo {
	var m memo
	data, _ := os.ReadFile(j.state.Path(turnsFolder, j.key+memoSuffix)) // A new conversation has none.
	if json.Unmarshal(data, &m) != nil || m.Counts == nil || len(m.Counts) > maxCounts {
		m.Counts = turn.Counts{}
	}
	return m
}

func (j *journal) save(m memo) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return j.state.Write(data, turnsFolder, j.key+memoSuffix)
}

// idleJournals lists the conversations that need attention: a turn left unfinished, or a session too old to resume.
func idleJournals(state clientstate.Dir) (abandoned, expired []string) {
	const abandonedAfter, expiredAfter = 6 * time.Hour, 30 * 24 * time.Hour
	entries, _ := os.ReadDir(state.Path(turnsFolder))
	for _, file := range entries {
		key, isJournal := strings.CutSuffix(file.Name(), journalSuffix)
		if !isJournal {
			continue
		}
		switch info, err := file.Info(); {
		case err != nil:
		case time.Since(info.ModTime()) > expiredAfter:
			expired = append(expired, key)
		case time.Since(info.ModTime()) > abandonedAfter && info.Size() > 0:
			abandoned = append(abandoned, key)
		}
	}
	return abandoned, expired
}
