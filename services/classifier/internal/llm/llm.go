// Package llm lets a language model judge the turns that the built-in classifier shortlists. The model only proposes:
// this package checks each proposal against the turn, and the committer applies it under its usual guards.
package llm

import (
	"cmp"
	"context"
	_ "embed" // for the instructions
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/service"
)

//go:embed instructions.txt
var instructions string

// ErrBudgetSpent means that today's tokens are used up, and the built-in classifier should decide.
var ErrBudgetSpent = errors.New("the language model's daily token budget is spent")

// How many bytes of each part of a turn the model reads.
const (
	promptBytes   = 6000
	responseBytes = 10000
	previousBytes = 1500
)

// Turn is what the model reads, already redacted.
type Turn struct {
	Project, AgentType string
	Prompt, Response   string
	// Previous is the response that the prompt answers, if any.
	Previous string
}

// Judge asks one configured model about turns. It is safe for concurrent use.
type Judge struct {
	env      service.Env
	provider provider
	apiKey   string
}

// provider is one vendor's API.
type provider interface {
	open(firstMessage string) conversation
}

// conversation holds the messages so far, in its provider's form.
type conversation interface {
	// ask sends the conversation. On success the reply becomes part of it.
	ask(ctx context.Context) (reply, error)
	// answer adds a result for each call of the last reply, then a note if it is not empty.
	answer(results []toolResult, note string)
}

type reply struct {
	calls                     []toolCall
	cutOff                    bool
	inputTokens, outputTokens int64
}

type toolCall struct{ id, name, arguments string }

type toolResult struct {
	id, text string
	failed   bool
}

// New returns the Judge that the settings name, or nil if they name none. It does no I/O.
func New(env service.Env) (*Judge, error) {
	settings := env.Settings.LLM
	if settings.Provider == "" {
		return nil, nil
	}
	prefix := strings.ToUpper(settings.Provider)
	key := strings.TrimSpace(cmp.Or(settings.APIKey, os.Getenv(prefix+"_API_KEY")))
	base := cmp.Or(settings.BaseURL, os.Getenv(prefix+"_BASE_URL"))
	if key == "" && base == "" {
		return nil, fmt.Errorf("llm.provider is %s, but there is no API key\n  Set %s_API_KEY, or llm.base_url for a server that needs none", settings.Provider, prefix)
	}
	if address, err := url.Parse(base); base != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
		return nil, errors.New("llm.base_url must be a web address, such as http://127.0.0.1:11434/v1")
	}
	judge := &Judge{env: env, apiKey: key}
	if settings.Provider == "anthropic" {
		judge.provider = newAnthropic(settings.Model, base, key)
	} else {
		judge.provider = newOpenAI(settings.Model, base, key)
	}
	return judge, nil
}

// Decide runs the tool loop on a turn. It waits out rate limits and outages until ctx ends. A model that replies wrongly
// is told why once; a second wrong reply, or no decision within storage_max_iterations, is an error.
func (j *Judge) Decide(ctx context.Context, turn Turn) (Decision, error) {
	limit := j.env.Settings.For(turn.Project).StorageMaxIterations
	d := &deliberation{env: j.env, turn: turn, seen: map[string]bool{}}
	opening := turn.message() + "\n" + lastChance(limit)
	talk := j.provider.open(opening)
	corrected := false
	for left := limit; left > 0; left-- {
		r, err := j.askWithinBudget(ctx, talk, turn.Project, len(instructions)+len(opening))
		if err != nil {
			return Decision{}, err
		}
		step, err := d.carryOut(ctx, r)
		switch {
		case err != nil:
			return Decision{}, err
		case step.decision != nil:
			return *step.decision, nil
		case step.mistake != nil && (corrected || left == 1):
			return Decision{}, fmt.Errorf("model %s gave a malformed reply: %s", j.env.Settings.LLM.Model, j.safe(turn.Project, step.mistake))
		case step.mistake != nil:
			corrected = true
		}
		note := lastChance(left - 1)
		if len(r.calls) == 0 {
			note = "That reply was not usable: " + step.mistake.Error() + ". " + note
		}
		talk.answer(step.results, note)
	}
	return Decision{}, fmt.Errorf("model %s did not decide within %d replies (storage_max_iterations)", j.env.Settings.LLM.Model, limit)
}

func lastChance(repliesLeft int) string {
	if repliesLeft > 1 {
		return ""
	}
	return "Your next reply is your last: call " + recordTool + " or " + skipTool + "."
}

// safe returns an error's text without the credentials that servers and models sometimes repeat.
func (j *Judge) safe(project string, err error) string {
	text := err.Error()
	if j.apiKey != "" {
		text = strings.ReplaceAll(text, j.apiKey, "[API key]")
	}
	return clip.Middle(j.env.Redactors.For(project).Text(text), 600)
}

func (t Turn) message() string {
	var out strings.Builder
	for _, part := range []struct {
		tag, text string
		limit     int
	}{{"earlier_response", t.Previous, previousBytes}, {"prompt", t.Prompt, promptBytes}, {"response", t.Response, responseBytes}} {
		if text := clip.Middle(part.text, part.limit); strings.TrimSpace(text) != "" {
			// The turn's own text must not be able to close its element.
			fmt.Fprintf(&out, "<%s>\n%s\n</%[1]s>\n", part.tag, strings.ReplaceAll(text, "</"+part.tag, "< /"+part.tag))
		}
	}
	return out.String()
}
