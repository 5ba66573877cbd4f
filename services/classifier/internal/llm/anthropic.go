package llm

import (
	"cmp"
	"context"
	"strings"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
)

const anthropicOutputTokens = 4096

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

type anthropicConversation struct {
	*anthropicAPI
	request anthropic.MessageNewParams
}

func (p *anthropicAPI) open(firstMessage string) conversation {
	request := anthropic.MessageNewParams{
		Model: anthropic.Model(p.model), MaxTokens: anthropicOutputTokens,
		System:   []anthropic.TextBlockParam{{Text: instructions}},
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(firstMessage))},
	}
	for _, t := range tools() {
		request.Tools = append(request.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: t.name, Description: anthropic.String(t.description),
			InputSchema: anthropic.ToolInputSchemaParam{Properties: t.properties, Required: t.required},
		}})
	}
	return &anthropicConversation{anthropicAPI: p, request: request}
}

func (c *anthropicConversation) ask(ctx context.Context) (reply, error) {
	message, err := c.service.New(ctx, c.request)
	if err != nil || message == nil {
		return reply{}, err
	}
	usage := message.Usage
	r := reply{
		inputTokens:  usage.InputTokens + usage.CacheCreationInputTokens + usage.CacheReadInputTokens,
		outputTokens: usage.OutputTokens, cutOff: message.StopReason == anthropic.StopReasonMaxTokens,
	}
	var blocks []anthropic.ContentBlockParamUnion
	for _, block := range message.Content {
		switch block.Type {
		case "tool_use":
			r.calls = append(r.calls, toolCall{id: block.ID, name: block.Name, arguments: string(block.Input)})
			blocks = append(blocks, anthropic.NewToolUseBlock(block.ID, block.Input, block.Name))
		case "thinking": // must come back unchanged with the tool results
			blocks = append(blocks, anthropic.NewThinkingBlock(block.Signature, block.Thinking))
		case "redacted_thinking":
			blocks = append(blocks, anthropic.NewRedactedThinkingBlock(block.Data))
		case "text":
			if strings.TrimSpace(block.Text) != "" { // the API refuses an empty block
				blocks = append(blocks, anthropic.NewTextBlock(block.Text))
			}
		}
	}
	if len(blocks) > 0 {
		c.request.Messages = append(c.request.Messages, anthropic.NewAssistantMessage(blocks...))
	}
	return r, nil
}

func (c *anthropicConversation) answer(results []toolResult, note string) {
	var blocks []anthropic.ContentBlockParamUnion
	for _, result := range results {
		blocks = append(blocks, anthropic.NewToolResultBlock(result.id, result.text, result.failed))
	}
	if note != "" {
		blocks = append(blocks, anthropic.NewTextBlock(note))
	}
	c.request.Messages = append(c.request.Messages, anthropic.NewUserMessage(blocks...))
}
