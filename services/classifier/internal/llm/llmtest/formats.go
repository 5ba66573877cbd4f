package llmtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

type objectSchema struct {
	Type       string
	Properties object
}

// request has the fields of both APIs that are checked.
type request struct {
	Model     string
	MaxTokens int `json:"max_tokens"`
	Tools     []struct {
		Type, Name  string
		InputSchema objectSchema `json:"input_schema"`
		Function    struct {
			Name       string
			Parameters objectSchema
		}
	}
	Messages []struct {
		Role       string
		Content    json.RawMessage
		ToolCallID string                `json:"tool_call_id"`
		ToolCalls  []struct{ ID string } `json:"tool_calls"`
	}
}

var errUnanswered = errors.New("each tool call must be followed at once by its result")

func checkOpenAI(r *http.Request, body request) error {
	if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+Key {
		return fmt.Errorf("wrong path or key at %s", r.URL.Path)
	}
	for _, tool := range body.Tools {
		if schema := tool.Function.Parameters; tool.Type != "function" || tool.Function.Name == "" || schema.Type != "object" || len(schema.Properties) == 0 {
			return errors.New("malformed tool")
		}
	}
	var open []string
	for _, message := range body.Messages {
		switch {
		case message.Role == "tool" && len(open) > 0 && open[0] == message.ToolCallID:
			open = open[1:]
		case message.Role == "tool" || len(open) > 0:
			return errUnanswered
		case !slices.Contains([]string{"system", "user", "assistant"}, message.Role) || len(message.Content)+len(message.ToolCalls) == 0:
			return errors.New("a message needs a role and content")
		}
		for _, call := range message.ToolCalls {
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return errUnanswered
	}
	return nil
}

func checkAnthropic(r *http.Request, body request) error {
	if r.URL.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != Key || r.Header.Get("Anthropic-Version") == "" || body.MaxTokens < 1 {
		return fmt.Errorf("wrong path, key, version or max_tokens at %s", r.URL.Path)
	}
	for _, tool := range body.Tools {
		if tool.Name == "" || tool.InputSchema.Type != "object" || len(tool.InputSchema.Properties) == 0 {
			return errors.New("malformed tool")
		}
	}
	var open []string
	for _, message := range body.Messages {
		var blocks []struct {
			Type, Text, ID string
			Input          object
			ToolUseID      string `json:"tool_use_id"`
		}
		if err := json.Unmarshal(message.Content, &blocks); err != nil || len(blocks) == 0 || message.Role != "user" && message.Role != "assistant" {
			return errors.New("a message needs a role and content blocks")
		}
		for _, block := range blocks {
			switch {
			case block.Type == "tool_use":
				open = append(open, block.ID)
			case block.Type == "tool_result" && len(open) > 0 && open[0] == block.ToolUseID:
				open = open[1:]
			case block.Type == "tool_result" || len(open) > 0:
				return errUnanswered
			case block.Text == "":
				return errors.New("a text block may not be empty")
			}
		}
	}
	if len(open) > 0 {
		return errUnanswered
	}
	return nil
}

func encodeOpenAI(reply Reply, id string) object {
	if reply.Status != 0 {
		return object{"error": object{"message": reply.Text, "type": "api_error", "param": nil, "code": nil}}
	}
	message, finish := object{"role": "assistant", "content": reply.Text, "refusal": nil}, "stop"
	if reply.Tool != "" {
		message["content"], finish = nil, "tool_calls"
		message["tool_calls"] = []object{{"id": id, "type": "function", "function": object{"name": reply.Tool, "arguments": reply.Arguments}}}
	}
	if reply.CutOff {
		finish = "length"
	}
	return object{
		"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": Model,
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
		"usage":   object{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens},
	}
}

func encodeAnthropic(reply Reply, id string) object {
	if reply.Status != 0 {
		return object{"type": "error", "error": object{"type": "api_error", "message": reply.Text}}
	}
	content, stop := []object{{"type": "text", "text": reply.Text}}, "end_turn"
	if reply.Tool != "" {
		input := json.RawMessage(reply.Arguments)
		if !json.Valid(input) { // this API parses the arguments itself
			input = json.RawMessage("{}")
		}
		content, stop = append(content, object{"type": "tool_use", "id": id, "name": reply.Tool, "input": input}), "tool_use"
	}
	if reply.CutOff {
		stop = "max_tokens"
	}
	return object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": Model, "content": content, "stop_reason": stop, "stop_sequence": nil,
		"usage": object{"input_tokens": InputTokens, "output_tokens": OutputTokens},
	}
}
