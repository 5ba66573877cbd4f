package reflector

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/pkg/schema"
)

// Answer is a model's reply. Each entry is decoded by itself, so that a bad one does not spoil the rest.
type Answer struct {
	Lessons  []json.RawMessage `json:"lessons"`
	Verdicts []json.RawMessage `json:"verdicts"`
}

// proposed is a lesson as the model wrote it.
type proposed struct {
	Action      lesson.Action   `json:"action"`
	ID          string          `json:"id"`
	Type        schema.Type     `json:"type"`
	Category    string          `json:"category"`
	Title       string          `json:"title"`
	Content     string          `json:"content"`
	AppliesWhen []string        `json:"applies_when"`
	Always      bool            `json:"always"`
	Scope       schema.Scope    `json:"scope"`
	Triggers    schema.Triggers `json:"triggers"`
	Unmerged    bool            `json:"unmerged"`
	Quote       string          `json:"quote"`
}

type judged struct {
	ID      string           `json:"id"`
	Verdict lesson.Judgement `json:"verdict"`
}

// maxObjectsTried bounds the search through a reply that is full of braces.
const maxObjectsTried = 20

// ParseAnswer finds the answer in a reply, which may have a code fence, a sentence or a model's thinking around it.
func ParseAnswer(reply string) (Answer, error) {
	if _, afterThinking, thought := strings.Cut(reply, "</think>"); thought {
		reply = afterThinking
	}
	if strings.TrimSpace(reply) == "" {
		return Answer{}, errors.New("the reply is empty")
	}
	var firstProblem error
	for range maxObjectsTried {
		start := strings.IndexByte(reply, '{')
		if start < 0 {
			break
		}
		var answer Answer
		err := json.NewDecoder(strings.NewReader(reply[start:])).Decode(&answer)
		if err == nil && (answer.Lessons != nil || answer.Verdicts != nil) {
			return answer, nil
		}
		if firstProblem == nil {
			firstProblem = err
		}
		reply = reply[start+1:]
	}
	if firstProblem != nil {
		return Answer{}, fmt.Errorf("the reply is not a whole JSON object: %w", firstProblem)
	}
	return Answer{}, errors.New(`the reply holds no JSON object with a "lessons" list`)
}

// RepairNote follows the request when it is sent again.
func RepairNote(problem error) string {
	return fmt.Sprintf("\nYour earlier reply could not be used: %v. Reply with the JSON object alone, and keep it short.\n", problem)
}
