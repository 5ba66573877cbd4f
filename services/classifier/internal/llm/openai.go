package llm

import (
	"cmp"
	"context"
	"net/url"

	"github.com/openai/openai-go"
	"github.com/openai/openai-go/option"
)

// openAIOutputTokens leaves room for models that count their hidden reasoning as output.
const openAIOutputTokens = 8192

// openAI speaks Chat Completions, the endpoint that compatible servers have. It builds that one service rather than a
// whole client, which lets the linker drop the rest of the SDK.
type openAI struct {
	service openai.ChatCompletionService
	model   string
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

type openAIConversation struct {
	*openAI
	request openai.ChatCompletionNewParams
}

func (p *openAI) open(firstMessage string) conversation {
	request := openai.ChatCompletionNewParams{
		Model: p.model, MaxCompletionTokens: openai.Int(openAIOutputTokens),
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(instructions), openai.UserMessage(firstMessage)},
	}
	for _, t := range tools() {
		request.Tools = append(request.Tools, openai.ChatCompletionToolParam{Function: openai.FunctionDefinitionParam{
			Name: t.name, Description: openai.String(t.description),
			Parameters: openai.FunctionParameters{"type": "object", "properties": t.properties, "required": t.required},
		}})
	}
	return &openAIConversation{openAI: p, request: request}
}

func (c *openAIConversation) ask(ctx context.Context) (reply, error) {
	completion, err := c.service.New(ctx, c.request)
	if err != nil || completion == nil {
		return reply{}, err
	}
	r := reply{inputTokens: completion.Usage.PromptTokens, outputTokens: completion.Usage.CompletionTokens}
	if len(completion.Choices) == 0 {
		return r, nil
	}
	choice := completion.Choices[0]
	r.cutOff = choice.FinishReason == "length"
	for _, call := range choice.Message.ToolCalls {
		r.calls = append(r.calls, toolCall{id: call.ID, name: call.Function.Name, arguments: call.Function.Arguments})
	}
	if len(r.calls) > 0 || choice.Message.Content != "" { // the API refuses an empty message
		c.request.Messages = append(c.request.Messages, choice.Message.ToParam())
	}
	return r, nil
}

func (c *openAIConversation) answer(results []toolResult, note string) {
	for _, result := range results {
		c.request.Messages = append(c.request.Messages, openai.ToolMessage(result.text, result.id))
	}
	if note != "" {
		c.request.Messages = append(c.request.Messages, openai.UserMessage(note))
	}
}
