package mcpserver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	defaultResults = 5
	maxResults     = 20
	resultLength   = 2000
	// untypedAgent stands in the routes that need a type, for an agent that has none.
	untypedAgent = "builder"
)

type searchInput struct {
	Query    string   `json:"query" jsonschema:"What you are about to do or want to know, in a sentence, or the text of an error"`
	Files    []string `json:"files,omitempty" jsonschema:"Files involved, from the repository's root"`
	Type     string   `json:"type,omitempty" jsonschema:"Only this type: pattern, mistake, convention, dependency, gotcha, success or cue"`
	Category string   `json:"category,omitempty" jsonschema:"Only this category"`
	Limit    int      `json:"limit,omitempty" jsonschema:"5 by default, 20 at most"`
}

type saveInput struct {
	Content     string       `json:"content" jsonschema:"One lesson that makes sense without this conversation: what to do, when, and why. Name the files, symbols and commands involved"`
	Title       string       `json:"title,omitempty" jsonschema:"The lesson in under ten words"`
	Type        string       `json:"type,omitempty" jsonschema:"pattern, mistake, convention, dependency, gotcha, success or cue; derived if left out"`
	Category    string       `json:"category,omitempty" jsonschema:"Such as testing, api, schema, auth, ui, performance or deployment"`
	Tags        []string     `json:"tags,omitempty"`
	AppliesWhen []string     `json:"applies_when,omitempty" jsonschema:"One to three short phrases for the tasks that it bears on"`
	Triggers    saveTriggers `json:"triggers,omitzero" jsonschema:"What calls it up unasked. Give one only if the lesson matters nearly every time that it matches"`
	Replaces    string       `json:"replaces,omitempty" jsonschema:"The id of a memory that this one corrects"`
}

type saveTriggers struct {
	Paths    []string `json:"paths,omitempty" jsonschema:"Files or narrow globs, from the repository's root"`
	Commands []string `json:"commands,omitempty" jsonschema:"How the command starts, with its subcommand"`
	Errors   []string `json:"errors,omitempty" jsonschema:"A distinctive fragment of the error"`
}

type feedbackInput struct {
	MemoryID    string `json:"memory_id" jsonschema:"The memory's id, or the path shown with a cue"`
	Helpful     bool   `json:"helpful" jsonschema:"True if it helped; false if it was wrong, outdated or beside the point"`
	Reason      string `json:"reason,omitempty" jsonschema:"What was wrong with it. A reason sends it to the team's reviewers"`
	RetrievalID string `json:"retrieval_id,omitempty" jsonschema:"From memory_search, if that is where you saw it"`
}

type historyInput struct {
	Query string `json:"query" jsonschema:"What was discussed or done. It may say when, as in \"last week\""`
	Limit int    `json:"limit,omitempty" jsonschema:"5 by default, 20 at most"`
}

func (t tools) addLongTerm() {
	add(t, "memory_search", "Search the lessons that this team and its agents have learned: conventions, past mistakes, gotchas, fixes, "+
		"where things live. Use it before changing unfamiliar code, before choosing a library or an approach, and when an error is "+
		"puzzling. No result means that nothing relevant is known: do not retry with other words.", true, t.search)
	add(t, "memory_save", "Save a lesson for every later session and teammate. Use it when the user states a rule or corrects you, "+
		"when you find the non-obvious cause of a failure, or when a decision is made for a reason that the code does not show. "+
		"Do not save progress reports, guesses, secrets, or anything that reading the code would tell.", false, t.save)
	add(t, "memory_feedback", "Say whether a memory that you were shown held up. Use it when one saved you work, and above all when one "+
		"proved wrong or outdated.", false, t.feedback)
	add(t, "history_search", "Search past conversations in this project, word for word. Use it when the user refers to earlier work "+
		"(\"as we did last week\") or asks why something was decided. For lessons and rules, use memory_search.", true, t.history)
}

func resultLimit(asked int) int {
	if asked <= 0 {
		return defaultResults
	}
	return min(asked, maxResults)
}

// search names no session: a session is not shown a cue twice, but an agent that asks should get its answer.
func (t tools) search(ctx context.Context, in searchInput) (string, error) {
	if strings.TrimSpace(in.Query) == "" && len(in.Files) == 0 {
		return "", errors.New("query is empty: say what you want to know")
	}
	request := schema.CueRequest{
		Query: in.Query, Files: in.Files, Type: schema.Type(in.Type), Category: in.Category, Limit: resultLimit(in.Limit), AgentType: t.AgentType,
	}
	if t.LoadedFiles != nil {
		request.LoadedFiles = t.LoadedFiles()
	}
	reply, err := api.GetCues.Call(ctx, t.API, request)
	if err != nil || len(reply.Cues) == 0 {
		return "Nothing relevant is known.", err
	}
	text := "retrieval_id: " + reply.RetrievalID
	for _, cue := range reply.Cues {
		basis := string(cue.Basis)
		if cue.HumanVerified {
			basis = "verified by a person"
		}
		text += fmt.Sprintf("\n\n%s %s (%s; id %s; %s; %s)\n%s", cue.Type.Icon(), cue.Title, cue.Type, cue.ID, basis,
			cue.UpdatedAt.Format(time.DateOnly), clip.Middle(strings.TrimSpace(cue.Content+"\n"+cue.CodeExample), resultLength))
	}
	return injected.Wrap(text), nil
}

func (t tools) save(ctx context.Context, in saveInput) (string, error) {
	kind, session := cmp.Or(t.AgentType, untypedAgent), t.session(ctx)
	body := schema.RememberRequest{
		Content: in.Content, Title: in.Title, Type: schema.Type(in.Type), Category: in.Category, Tags: in.Tags,
		AppliesWhen: in.AppliesWhen, Triggers: schema.Triggers(in.Triggers), Replaces: in.Replaces,
		AllTypes: true, AgentID: instanceName(kind, session), SessionID: session,
	}
	memory, err := api.AgentRemember.Call(ctx, t.API, body, kind)
	if err != nil {
		return "", err
	}
	if memory.Status == schema.StatusProposed {
		return fmt.Sprintf("Proposed as %s: %s. It will be served once a reviewer approves it.", memory.ID, memory.Title), nil
	}
	if memory.Status != schema.StatusActive {
		return fmt.Sprintf("Stored as %s, but it is %s and will not be served. %s", memory.ID, memory.Status, memory.StatusReason), nil
	}
	if in.Replaces != "" && len(memory.ConflictsWith) > 0 {
		return fmt.Sprintf("Saved as %s. The older memory is a person's, so it stays, marked as disputed, until a reviewer decides.", memory.ID), nil
	}
	return fmt.Sprintf("Saved as %s: %s", memory.ID, memory.Title), nil
}

func (t tools) feedback(ctx context.Context, in feedbackInput) (string, error) {
	vote := schema.NewVote{MemoryID: in.MemoryID, RetrievalID: in.RetrievalID, VoteType: "like", Reason: in.Reason}
	if !in.Helpful {
		vote.VoteType, vote.RequestReview = "dislike", in.Reason != ""
	}
	_, err := api.CastVote.Call(ctx, t.API, vote)
	return "Recorded.", err
}

func (t tools) history(ctx context.Context, in historyInput) (string, error) {
	reply, err := api.SearchHistory.Call(ctx, t.API, schema.HistoryRequest{Query: in.Query, Limit: resultLimit(in.Limit)})
	if err != nil || len(reply.Results) == 0 {
		return "No past conversation matches.", err
	}
	var parts []string
	for _, result := range reply.Results {
		parts = append(parts, fmt.Sprintf("%s, session %s:\n%s", result.Time.Format(time.RFC3339), result.SessionID, clip.Middle(result.Text, resultLength)))
	}
	return injected.Wrap(strings.Join(parts, "\n\n")), nil
}

// instanceName names an agent after its session, so that a session is one instance however often it saves.
func instanceName(agentType, session string) string {
	sum := sha256.Sum256([]byte(session + "\x00"))
	return agentType + "_" + hex.EncodeToString(sum[:4])
}
