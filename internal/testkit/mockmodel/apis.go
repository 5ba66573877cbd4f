package mockmodel

import "fmt"

func anthropicMessages(out stream, a answer) {
	type part struct{ whole, start, delta object }
	var parts []part
	stop := "end_turn"
	if a.text != "" {
		parts = append(parts, part{
			whole: object{"type": "text", "text": a.text},
			start: object{"type": "text", "text": ""},
			delta: object{"type": "text_delta", "text": a.text},
		})
	}
	if a.call.name != "" {
		stop = "tool_use"
		parts = append(parts, part{
			whole: object{"type": "tool_use", "id": "toolu_" + a.id, "name": a.call.name, "input": a.input},
			start: object{"type": "tool_use", "id": "toolu_" + a.id, "name": a.call.name, "input": object{}},
			delta: object{"type": "input_json_delta", "partial_json": a.arguments()},
		})
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	message := object{"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": "mock", "content": []object{}, "usage": usage}
	if !out.streaming {
		var content []object
		for _, p := range parts {
			content = append(content, p.whole)
		}
		message["content"], message["stop_reason"] = content, stop
		out.send(message)
		return
	}
	out.send(object{"type": "message_start", "message": message})
	for i, p := range parts {
		out.send(object{"type": "content_block_start", "index": i, "content_block": p.start})
		out.send(object{"type": "content_block_delta", "index": i, "delta": p.delta})
		out.send(object{"type": "content_block_stop", "index": i})
	}
	out.send(object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage})
	out.send(object{"type": "message_stop"})
}

func openAIResponses(out stream, a answer) {
	var items []object
	if a.text != "" {
		phase := "final_answer"
		if a.call.name != "" {
			phase = "commentary"
		}
		content := []object{{"type": "output_text", "text": a.text}}
		items = append(items, object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "phase": phase, "content": content})
	}
	if a.call.name != "" {
		call := object{"type": "function_call", "id": "fc_" + a.id, "call_id": "call_" + a.id, "name": a.call.name, "arguments": a.arguments()}
		if a.call.namespace != "" {
			call["namespace"] = a.call.namespace
		}
		items = append(items, call)
	}
	usage := object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
	response := object{"id": "resp_" + a.id, "object": "response", "status": "completed", "output": items, "usage": usage}
	if !out.streaming {
		out.send(response)
		return
	}
	out.send(object{"type": "response.created", "response": object{"id": response["id"]}})
	for i, item := range items {
		out.send(object{"type": "response.output_item.done", "output_index": i, "item": item})
	}
	out.send(object{"type": "response.completed", "response": response})
}

func chatCompletions(out stream, a answer) {
	message, finish := object{"role": "assistant", "content": a.text}, "stop"
	if a.call.name != "" {
		function := object{"name": a.call.name, "arguments": a.arguments()}
		message["tool_calls"] = []object{{"index": 0, "id": "call_" + a.id, "type": "function", "function": function}}
		finish = "tool_calls"
	}
	completion := func(kind string, choice object) object {
		choice["index"] = 0
		usage := object{"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
		return object{"id": "chat_" + a.id, "object": kind, "created": 1, "model": "mock", "choices": []object{choice}, "usage": usage}
	}
	if !out.streaming {
		out.send(completion("chat.completion", object{"message": message, "finish_reason": finish}))
		return
	}
	out.send(completion("chat.completion.chunk", object{"delta": message}))
	out.send(completion("chat.completion.chunk", object{"delta": object{}, "finish_reason": finish}))
	fmt.Fprint(out.w, "data: [DONE]\n\n")
}

func geminiContent(out stream, a answer) {
	var parts []object
	if a.text != "" {
		parts = append(parts, object{"text": a.text})
	}
	if a.call.name != "" {
		parts = append(parts, object{"functionCall": object{"name": a.call.name, "args": a.input}})
	}
	out.send(object{
		"candidates":    []object{{"index": 0, "content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	})
}
