package llmtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// request has the fields of both APIs that are checked.
type request struct {
	Model               string
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	Tools               json.RawMessage
	Messages            []struct {
		Role    string
		Content json.RawMessage
	}
}

// check refuses what any provider of either API would. Several refuse tools, or a conversation that has used them.
func (body request) check() error {
	if body.Tools != nil || len(body.Messages) != 1 || body.Messages[0].Role != "user" || len(body.Messages[0].Content) == 0 {
		return errors.New("a call must be one message from the user, with no tools")
	}
	if (body.MaxTokens > 0) == (body.MaxCompletionTokens > 0) {
		return errors.New("give one of max_tokens and max_completion_tokens")
	}
	return nil
}

func checkOpenAI(r *http.Request, body request) error {
	if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+Key {
		return fmt.Errorf("wrong path or key at %s", r.URL.Path)
	}
	return body.check()
}

func checkAnthropic(r *http.Request, body request) error {
	if r.URL.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != Key || r.Header.Get("Anthropic-Version") == "" || body.MaxTokens < 1 {
		return fmt.Errorf("wrong path, key, version or max_tokens at %s", r.URL.Path)
	}
	return body.check()
}

func encodeOpenAI(reply Reply, inputTokens int) object {
	if reply.Status != 0 {
		return object{"error": object{"message": reply.Text, "type": "api_error", "param": nil, "code": nil}}
	}
	message := object{"role": "assistant", "content": reply.Text, "refusal": nil}
	if reply.Refused {
		message["content"], message["refusal"] = nil, "I cannot help with that."
	}
	return object{
		"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": Model,
		"choices": []object{{"index": 0, "message": message, "finish_reason": "stop"}},
		"usage":   object{"prompt_tokens": inputTokens, "completion_tokens": OutputTokens, "total_tokens": inputTokens + OutputTokens},
	}
}

func encodeAnthropic(reply Reply, inputTokens int) object {
	if reply.Status != 0 {
		return object{"type": "error", "error": object{"type": "api_error", "message": reply.Text}}
	}
	content := []object{{"type": "thinking", "thinking": "Let me read it {first}.", "signature": "x"}, {"type": "text", "text": reply.Text}}
	stop := "end_turn"
	if reply.Refused {
		content, stop = []object{}, "refusal"
	}
	return object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": Model, "content": content, "stop_reason": stop, "stop_sequence": nil,
		"usage": object{"input_tokens": inputTokens, "output_tokens": OutputTokens},
	}
}
