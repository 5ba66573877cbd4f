package llm

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"sync/atomic"

	"github.com/openai/openai-go"
	"github.com/openai/openai-go/option"
)

// openAI speaks Chat Completions, the endpoint that compatible servers have. It builds that one service rather than a
// whole client, which lets the linker drop the rest of the SDK.
type openAI struct {
	service openai.ChatCompletionService
	model   string
	// newLimitName is set once the server has refused max_tokens, as OpenAI's reasoning models do. It is not the
	// default, because Ollama and others ignore max_completion_tokens without a word.
	newLimitName atomic.Bool
}

func newOpenAI(model, baseURL, key string) *openAI {
	if address, err := url.Parse(baseURL); err == nil && address.Host != "" && len(address.Path) <= 1 {
		baseURL = address.JoinPath("v1").String()
	}
	options := []option.RequestOption{
		option.WithBaseURL(cmp.Or(baseURL, "https://api.openai.com/v1")), option.WithMaxRetries(0), option.WithMiddleware(inspect),
	}
	if key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	return &openAI{service: openai.NewChatCompletionService(options...), model: model}
}

// reasoningRoom multiplies the limit for the models that count their hidden reasoning as output. Their contexts are large.
const reasoningRoom = 4

func (p *openAI) complete(ctx context.Context, text string, outputTokens int64) (reply, error) {
	request := openai.ChatCompletionNewParams{Model: p.model, Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(text)}}
	if p.newLimitName.Load() {
		request.MaxCompletionTokens = openai.Int(reasoningRoom * outputTokens)
	} else {
		request.MaxTokens = openai.Int(outputTokens)
	}
	completion, err := p.service.New(ctx, request)
	refusal, refused := errors.AsType[*callError](err)
	if refused && refusal.mentions("unsupported") && refusal.mentions("max_completion_tokens") && !p.newLimitName.Swap(true) {
		return p.complete(ctx, text, outputTokens)
	}
	if err != nil || completion == nil {
		return reply{}, err
	}
	r := reply{inputTokens: int(completion.Usage.PromptTokens), outputTokens: int(completion.Usage.CompletionTokens)}
	if len(completion.Choices) > 0 {
		choice := completion.Choices[0]
		r.text = choice.Message.Content
		r.refused = choice.Message.Refusal != "" || choice.FinishReason == "content_filter"
	}
	return r, nil
}
