package transcript

import (
	"cmp"
	"hash/crc32"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/turn"
)

// claudeReader reads Claude Code's records in file order. That includes branches abandoned by a rewind: they
// happened, and a hook would have captured them.
type claudeReader struct {
	all    *conversations
	copied Copied
	// seen holds the messages read so far, because Claude Code writes some again after a compaction or a resume.
	seen map[uint64]struct{}
}

// read reports whether the record was understood.
func (r *claudeReader) read(rec record) bool {
	switch kind := rec["type"].Str; kind {
	case "user", "assistant":
		return r.message(kind, rec)
	case "attachment":
		// Other attachments are context that was injected, Cairn's own included.
		if queued := rec["attachment"]; queued.Get("type").Str == "queued_command" {
			if prompt := turn.Text(queued.Get("prompt")); turn.Opens(prompt) {
				c := r.conversation(rec)
				c.response = ""
				c.prompt(prompt)
			}
		}
	case "system":
		if subtype := rec["subtype"].Str; subtype == "stop_hook_summary" || subtype == "turn_duration" {
			r.conversation(rec).finish()
		}
	case "tool_use":
		r.conversation(rec).call(cmp.Or(rec["id"].Str, rec["name"].Str), rec["name"].Str, rec["input"])
	case "tool_result":
		r.conversation(rec).result(cmp.Or(rec["tool_use_id"].Str, rec["name"].Str), turn.Text(rec["output"]), rec["is_error"].Bool())
	case "progress", "summary", "ai-title", "custom-title", "agent-name", "last-prompt", "queue-operation", "file-history-snapshot",
		"permission-mode", "mode", "pr-link", "api-request", "api-request-route", "api-request-blob", "api-request-shape",
		"atis-latch", "tools-used", "cost-state", "call-started":
	default:
		return false
	}
	return true
}

func (r *claudeReader) conversation(rec record) *conversation {
	subAgent := ""
	if rec["isSidechain"].Bool() {
		subAgent = cmp.Or(rec["agentId"].Str, "sidechain")
	}
	source := cmp.Or(r.copied[rec["uuid"].Str], rec["forkedFrom"].Get("sessionId").Str)
	c := r.all.get(turn.ClaudeCode, cmp.Or(source, rec["sessionId"].Str), subAgent)
	c.isCopy = source != ""
	return c
}

func (r *claudeReader) message(kind string, rec record) bool {
	message := members(rec["message"])
	content := message["content"]
	if content.Type != gjson.String && !content.IsArray() {
		return false
	}
	if r.isRepeat(rec["uuid"].Str, content.Raw) {
		return true
	}
	c := r.conversation(rec)
	if kind == "user" {
		readUser(c, rec, content) // Before locate: a prompt ends the previous turn, which keeps its own time.
	}
	c.locate(rec["cwd"].Str, rec["gitBranch"].Str, rec["timestamp"].Str)
	if kind == "assistant" && message["model"].Str != "<synthetic>" && !rec["isApiErrorMessage"].Bool() {
		for _, block := range content.Array() {
			switch fields := members(block); {
			case fields["type"].Str == "tool_use":
				c.call(fields["id"].Str, fields["name"].Str, fields["input"])
			case fields["type"].Str == "text", block.Type == gjson.String:
				c.say(message["id"].Str, turn.Text(block))
			}
		}
	}
	return true
}

func (r *claudeReader) isRepeat(uuid, content string) bool {
	if uuid == "" {
		return false
	}
	key := uint64(crc32.ChecksumIEEE([]byte(uuid)))<<32 | uint64(crc32.ChecksumIEEE([]byte(content)))
	_, repeat := r.seen[key]
	if len(r.seen) >= maxRemembered {
		clear(r.seen)
	}
	r.seen[key] = struct{}{}
	return repeat
}

func readUser(c *conversation, rec record, content gjson.Result) {
	var texts []string
	hasResult := false
	for _, block := range content.Array() {
		switch fields := members(block); {
		case fields["type"].Str == "tool_result":
			hasResult = true
			readResult(c, fields, rec["toolUseResult"])
		case fields["type"].Str == "text", block.Type == gjson.String:
			texts = append(texts, turn.Text(block))
		}
	}
	text := strings.Join(texts, "\n")
	origin := rec["origin"].Get("kind").Str
	switch {
	case strings.HasPrefix(text, "[Request interrupted by user"):
		c.interrupt()
	case strings.HasPrefix(text, "Stop hook feedback:"), strings.HasPrefix(text, "<task-notification>"), origin != "" && origin != "human":
		if c.response != "" {
			c.finish()
		}
	case rec["isCompactSummary"].Bool():
		c.compact(text)
	case rec["isMeta"].Bool():
	case turn.Opens(text) || len(texts) == 0 && !hasResult: // Words typed during a tool call come with its result.
		c.prompt(text)
	}
}

func readResult(c *conversation, block record, details gjson.Result) {
	id, failed := block["tool_use_id"].Str, block["is_error"].Bool()
	if step, ok := c.calls[id]; !ok || step.Command == "" && !failed {
		c.result(id, "", false)
		return
	}
	output := turn.Text(block["content"])
	if !failed && details.Get("stdout").Exists() {
		output = turn.Text(details) // What a hook is given.
	}
	// A call that was refused or malformed never ran.
	if failed && (strings.HasPrefix(output, "<tool_use_error>") || strings.HasPrefix(output, "The user doesn't want")) {
		delete(c.calls, id)
	}
	c.result(id, output, failed)
}
