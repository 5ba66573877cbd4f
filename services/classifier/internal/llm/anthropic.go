package llm

import (
	"cmp"
	"context"
	"strings"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
)

// anthropicAPI speaks the Messages endpoint.
type anthropicAPI struct {
	service anthropic.MessageService
	model   string
}

func newAnthropic(model, baseURL, key string) *anthropicAPI {
	baseURL = strings.TrimSuffix(strings.TrimSuffix(baseURL, "/"), "/v1") // the SDK adds it
	options := []option.RequestOption{
		option.WithBaseURL(cmp.Or(baseURL, "https://api.anthropic.com")), option.WithMaxRetries(0), option.WithMiddleware(inspect),
	}
	if key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	return &anthropicAPI{service: anthropic.NewMessageService(options...), model: model}
}

func (p *anthropicAPI) complete(ctx context.Context, text string, outputTokens int64) (reply, error) {
	message, err := p.service.New(ctx, anthropic.MessageNewParams{
		Model: anthropic.Model(p.model), MaxTokens: outputTokens,
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(text))},
	}, option.WithRequestTimeout(CallTimeout)) // Without one, the SDK refuses a call that it guesses will be long.
	if err != nil || message == nil {
		return reply{}, err
	}
	usage := message.Usage
	r := reply{
		refused:      message.StopReason == anthropic.StopReasonRefusal,
		inputTokens:  int(usage.InputTokens + usage.CacheCreationInputTokens + usage.CacheReadInputTokens),
		outputTokens: int(usage.OutputTokens),
	}
	for _, block := range message.Content {
		r.text += block.Text // A block of thinking has none.
	}
	return r, nil
}
