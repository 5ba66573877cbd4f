package llm

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/llm/llmtest"
)

type fields = map[string]string

func exampleTurn() Turn {
	return Turn{
		Project: testrig.Project, Prompt: "From now on the request timeout is 60 seconds.",
		Response: "Done. The **gateway** doesn’t\nreload `limits.yaml` until it restarts.",
	}
}

func record(changes fields) llmtest.Reply {
	lesson := fields{"action": "add", "type": "convention", "title": "Request timeout", "content": "The request timeout is 60 seconds.", "quote": "the request timeout is 60 seconds"}
	maps.Copy(lesson, changes)
	return llmtest.Reply{Tool: recordTool, Arguments: string(testrig.Must(json.Marshal(map[string]any{"reasoning": "A rule.", "lessons": []fields{lesson}})))}
}

func search(query string) llmtest.Reply {
	return llmtest.Reply{Tool: searchTool, Arguments: string(testrig.Must(json.Marshal(fields{"query": query})))}
}

func newJudge(t *testing.T, server *llmtest.Server) (*Judge, *testrig.Rig) {
	t.Helper()
	rig := testrig.New(t, server.Configure)
	return testrig.Must(New(rig.Env)), rig
}

func TestProposalsAreCheckedAgainstTheTurn(t *testing.T) {
	t.Parallel()
	llmtest.EachProvider(t, func(t *testing.T, server *llmtest.Server) {
		judge, _ := newJudge(t, server)
		token := "ghp_" + strings.Repeat("a1B2", 9)
		server.Script(record(fields{"quote": "words that nobody said"}), record(fields{
			"quote": "The gateway doesn't reload limits.yaml", "content": "Restart with " + token, "code_example": "invented()",
		}))
		decision, err := judge.Decide(t.Context(), exampleTurn())
		if err != nil || len(decision.Lessons) != 1 {
			t.Fatalf("%+v, %v", decision, err)
		}
		got := decision.Lessons[0]
		if got.Quote != "The **gateway** doesn’t\nreload `limits.yaml" || got.Memory.Basis != schema.BasisClaimed ||
			got.Memory.Content != "Restart with [REDACTED]" || got.Memory.CodeExample != "" {
			t.Errorf("lesson: %+v", got)
		}
		requests := server.Requests()
		if !strings.Contains(requests[1].Body, "quote is not a passage") {
			t.Error("the model was not told what was wrong")
		}
		if body := requests[0].Body; strings.Index(body, `"reasoning"`) > strings.Index(body, `"lessons"`) {
			t.Error("the schema does not put reasoning first")
		}
	})
}

func TestMalformedRepliesFail(t *testing.T) {
	t.Parallel()
	llmtest.EachProvider(t, func(t *testing.T, server *llmtest.Server) {
		judge, rig := newJudge(t, server)
		cutOff := record(nil)
		cutOff.CutOff = true
		for _, c := range []struct {
			reply    llmtest.Reply
			want     string
			requests int
		}{
			{llmtest.Reply{Text: "I would skip this."}, "called no tool", 2},
			{llmtest.Reply{}, "called no tool", 2},
			{llmtest.Reply{Raw: "{}"}, "called no tool", 2},
			{llmtest.Reply{Raw: "null"}, "malformed", 2},
			{llmtest.Reply{Raw: "<html>"}, "parsing response", 1},
			{cutOff, "cut off", 2},
			{llmtest.Reply{Tool: "forget", Arguments: "{}"}, `no tool "forget"`, 2},
			{llmtest.Reply{Tool: skipTool, Arguments: `{"reasoning": `}, "malformed", 2},
			{llmtest.Reply{Tool: skipTool, Arguments: "{}"}, "reasoning is required", 2},
			{llmtest.Reply{Tool: recordTool, Arguments: `{"reasoning": "None.", "lessons": []}`}, "1 to 3 lessons", 2},
			{record(fields{"type": "fact"}), "type", 2},
			{record(fields{"quote": "is"}), "at least 12", 2},
			{record(fields{"action": "supersede", "memory_id": "guessed"}), `"guessed" is not one`, 2},
			{search("again"), "did not decide within 6", 6},
			{llmtest.Reply{Status: http.StatusBadRequest, Text: "context too long for " + llmtest.Key}, "context too long for [API key]", 1},
			{llmtest.Reply{Status: http.StatusInternalServerError}, "HTTP 500", 3},
		} {
			server.Script(c.reply)
			_, err := judge.Decide(t.Context(), exampleTurn())
			if err == nil || !strings.Contains(err.Error(), c.want) || bus.IsOutage(err) || len(server.Requests()) != c.requests {
				t.Errorf("%+v: after %d requests: %v", c.reply, len(server.Requests()), err)
			}
		}
		if rig.Count(`SELECT coalesce(sum(calls), 0)::int FROM llm_spend`) == 0 {
			t.Error("failed turns were not paid for")
		}
	})
}

func TestOutagesAreWaitedOut(t *testing.T) {
	t.Parallel()
	llmtest.EachProvider(t, func(t *testing.T, server *llmtest.Server) {
		judge, _ := newJudge(t, server)
		server.Script(llmtest.Reply{Status: http.StatusTooManyRequests, RetryAfter: "1"}, search("timeout"),
			llmtest.Reply{Status: statusOverloaded}, llmtest.Reply{Status: http.StatusUnauthorized, Raw: "no"}, record(nil))
		decision, err := judge.Decide(t.Context(), exampleTurn())
		if err != nil || decision.Lessons[0].Memory.Basis != schema.BasisStated {
			t.Fatalf("%+v, %v", decision, err)
		}
		requests := server.Requests()
		if waited := requests[1].Time.Sub(requests[0].Time); waited < time.Second {
			t.Errorf("asked again after %s, despite Retry-After", waited)
		}
		if requests[2].Body != requests[4].Body {
			t.Error("the conversation did not resume where it stopped")
		}

		server.Script(llmtest.Reply{Status: http.StatusTooManyRequests, RetryAfter: "3600"})
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { _, err := judge.Decide(ctx, exampleTurn()); ended <- err }()
		testrig.Eventually(t, "a request", func() bool { return len(server.Requests()) == 1 })
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("at shutdown: %v", err)
		}
	})
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "0.5": time.Second / 2, now.Add(time.Minute).Format(http.TimeFormat): time.Minute,
		"": 0, "soon": 0, "-1": 0, "NaN": 0, "1e99": longestRetryAfter,
	} {
		if got := retryAfter(http.Header{"Retry-After": {value}}, now); got != want {
			t.Errorf("%q: %s, want %s", value, got, want)
		}
	}
}

func TestUnusableSettingsAreRefusedAtStart(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	t.Setenv("OPENAI_BASE_URL", "")
	for baseURL, want := range map[string]string{"": "OPENAI_API_KEY", "localhost:11434": "llm.base_url must"} {
		_, err := New(service.Env{Settings: &config.Settings{LLM: config.LLM{Provider: "openai", Model: "m", BaseURL: baseURL}}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("base URL %q: %v", baseURL, err)
		}
	}
}

func FuzzLocate(f *testing.F) {
	f.Add("gateway doesn't reload", exampleTurn().Response)
	f.Add("* * * * * * * *", "anything")
	f.Fuzz(func(t *testing.T, quote, text string) {
		if span := locate(quote, text); !strings.Contains(text, span) {
			t.Errorf("%q is not in the text", span)
		}
	})
}
