package llm

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/services/classifier/internal/llm/llmtest"
)

func TestEachFailureIsSortedByWhoseItIs(t *testing.T) {
	t.Parallel()
	llmtest.EachProvider(t, func(t *testing.T, model *llmtest.Server) {
		client := testrig.Must(New(testrig.New(t, model.Configure).Env))
		question := Question{Project: testrig.Project, Text: strings.Repeat("Some words. ", 4000), MaxTokens: 24000}
		for _, c := range []struct {
			reply llmtest.Reply
			want  string
		}{
			{llmtest.Reply{Text: "{}"}, "answer"},
			{llmtest.Reply{Status: http.StatusTooManyRequests, RetryAfter: "90"}, "outage"},
			{llmtest.Reply{Status: http.StatusUnauthorized, Text: "Incorrect key " + llmtest.Key}, "outage"},
			{llmtest.Reply{Status: 529}, "outage"},
			{llmtest.Reply{Status: http.StatusBadRequest, Text: "Your credit balance is too low"}, "outage"},
			{llmtest.Reply{Status: http.StatusBadRequest, Text: "You have reached your specified API usage limits."}, "outage"},
			{llmtest.Reply{Status: http.StatusBadRequest, Text: "This model's maximum context length is 8192 tokens."}, "too long"},
			{llmtest.Reply{Text: "{}", Reads: 4096}, "too long"},
			{llmtest.Reply{Refused: true}, "own"},
			{llmtest.Reply{Status: http.StatusInternalServerError}, "own"},
			{llmtest.Reply{Raw: `{"choices": [{"mess`}, "own"},
			{llmtest.Reply{Raw: `"` + strings.Repeat("x", longestReply) + `"`}, "own"},
		} {
			model.Script(c.reply)
			answer, err := client.Ask(t.Context(), question)
			outage, isOutage := errors.AsType[*Outage](err)
			got := "own"
			switch {
			case err == nil && answer.Text == "{}" && answer.OutputTokens == llmtest.OutputTokens:
				got = "answer"
			case err == nil || strings.Contains(err.Error(), llmtest.Key):
				t.Errorf("got %+v and %v", answer, err)
			case isOutage && (c.reply.RetryAfter == "" || outage.RetryAfter == 90*time.Second):
				got = "outage"
			case errors.Is(err, ErrTooLong):
				got = "too long"
			}
			if got != c.want {
				t.Errorf("%d %.60q is taken as %s (%.200v), want %s", c.reply.Status, c.reply.Text+c.reply.Raw, got, err, c.want)
			}
		}
	})
}

func TestTheOutputLimitIsSentUnderTheNameThatTheServerReads(t *testing.T) {
	t.Parallel()
	llmtest.EachProvider(t, func(t *testing.T, model *llmtest.Server) {
		client := testrig.Must(New(testrig.New(t, model.Configure).Env))
		question := Question{Project: testrig.Project, Text: "Reflect.", MaxTokens: 24000}
		model.Script(llmtest.Reply{Text: "{}"})
		testrig.Must(client.Ask(t.Context(), question))
		if body := model.Requests()[0].Body; !strings.Contains(body, `"max_tokens":4000`) {
			t.Errorf("sent %s", body)
		}
		if model.Provider() != "openai" {
			return
		}
		const refusal = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
		model.Script(llmtest.Reply{Status: http.StatusBadRequest, Text: refusal}, llmtest.Reply{Text: "{}"})
		testrig.Must(client.Ask(t.Context(), question))
		testrig.Must(client.Ask(t.Context(), question))
		if requests := model.Requests(); len(requests) != 3 || !strings.Contains(requests[2].Body, `"max_completion_tokens":16000`) {
			t.Errorf("sent %+v", requests)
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
