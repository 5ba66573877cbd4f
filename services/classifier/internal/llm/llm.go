// Package llm carries a reflection's request to the server's language model, and its reply back. A call is one plain
// message: providers disagree over tools and response formats, and all of them take text.
package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/service"
)

// CallTimeout leaves room for a local model on a slow machine.
const CallTimeout = 5 * time.Minute

// A reply may take a sixth of what the request may, so that a context of 32,000 tokens holds both by default.
const (
	outputShare       = 6
	leastOutputTokens = 1500
)

// ErrTooLong means that the request does not fit the model's context.
var ErrTooLong = errors.New("the request does not fit the model's context")

// Client asks one configured model.
type Client struct {
	env      service.Env
	provider provider
	apiKey   string
}

// provider is one vendor's API.
type provider interface {
	complete(ctx context.Context, text string, outputTokens int64) (reply, error)
}

type reply struct {
	text string
	// refused says that the model, or a filter before it, declined to answer.
	refused                   bool
	inputTokens, outputTokens int
}

// New returns the Client that the settings name, or nil if they name none. It does no I/O.
func New(env service.Env) (*Client, error) {
	settings := env.Settings.LLM
	if settings.Provider == "" {
		return nil, nil
	}
	prefix := strings.ToUpper(settings.Provider)
	key := strings.TrimSpace(cmp.Or(settings.APIKey, os.Getenv(prefix+"_API_KEY")))
	base := cmp.Or(settings.BaseURL, os.Getenv(prefix+"_BASE_URL"))
	if key == "" && base == "" {
		return nil, fmt.Errorf("llm.provider is %s, but there is no API key\n  Set %s_API_KEY, or llm.base_url for a server that needs none",
			settings.Provider, prefix)
	}
	if base != "" && !isWebAddress(base) {
		return nil, errors.New("llm.base_url must be a web address, such as http://127.0.0.1:11434/v1")
	}
	client := &Client{env: env, apiKey: key}
	if settings.Provider == "anthropic" {
		client.provider = newAnthropic(settings.Model, base, key)
	} else {
		client.provider = newOpenAI(settings.Model, base, key)
	}
	return client, nil
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

// Name gives the provider and model, or "" for a nil Client.
func (c *Client) Name() string {
	if c == nil {
		return ""
	}
	return c.env.Settings.LLM.Provider + "/" + c.env.Settings.LLM.Model
}

// Question is one request.
type Question struct {
	Project, Text string
	// MaxTokens is the bound that the request was written to.
	MaxTokens int
	// Again doubles the room for the reply, since a model that thinks first may have been cut off.
	Again bool
}

// Ask makes one call, and records its tokens. The error is an *Outage, wraps ErrTooLong, or is this request's own.
// It holds no credential.
func (c *Client) Ask(ctx context.Context, q Question) (reflection.ReflectionAnswer, error) {
	outputTokens := max(q.MaxTokens/outputShare, leastOutputTokens)
	if q.Again {
		outputTokens *= 2
	}
	calling, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	r, err := c.provider.complete(calling, q.Text, int64(outputTokens))
	if err != nil {
		return reflection.ReflectionAnswer{}, c.explain(calling, q.Project, err)
	}

	sent := injected.Tokens(q.Text)
	answer := reflection.ReflectionAnswer{
		Text: r.text, InputTokens: cmp.Or(max(r.inputTokens, 0), sent), OutputTokens: cmp.Or(max(r.outputTokens, 0), injected.Tokens(r.text)),
	}
	c.recordSpend(ctx, q.Project, answer)
	switch {
	case r.refused:
		return answer, errors.New("the model refused to answer")
	case sent > truncatedAbove && answer.InputTokens < sent/2:
		return answer, fmt.Errorf("%w: it read %d of about %d tokens", ErrTooLong, answer.InputTokens, sent)
	}
	return answer, nil
}

// truncatedAbove is where a low count of input tokens means that the server cut the request without a word, as Ollama
// does. Below it, a cached beginning could explain the difference.
const truncatedAbove = 6000

// explain sorts a failed call, without the credentials that servers sometimes repeat.
func (c *Client) explain(calling context.Context, project string, err error) error {
	text := err.Error()
	if c.apiKey != "" {
		text = strings.ReplaceAll(text, c.apiKey, "[API key]")
	}
	text = clip.Middle(c.env.Redactors.For(project).Text(text), 600)
	refusal, refused := errors.AsType[*callError](err)
	switch {
	case errors.Is(calling.Err(), context.DeadlineExceeded):
		return fmt.Errorf("no reply within %s", CallTimeout)
	case refused && refusal.isTooLong():
		return fmt.Errorf("%w: %s", ErrTooLong, text)
	case refused && refusal.isOutage():
		return &Outage{detail: text, RetryAfter: refusal.retryAfter}
	}
	return errors.New(text)
}
