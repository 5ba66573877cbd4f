package transcript

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/turn"
)

// codexReader reads Codex rollouts. Prompts come from events, in either dialect, because the user's messages to
// the model also hold injected context; those are used only in the earliest rollouts, which have no events.
type codexReader struct {
	all     *conversations
	current *conversation
	fork    codexFork
	// turnID is the current turn's. Older rollouts have none, and only a prompt shows that a turn begins.
	turnID string
	// running holds commands that outlived their call, by the session id with which the agent polls them.
	running map[string]turn.Step
	// polls maps each such poll's call to that session id.
	polls map[string]string
}

// read reports whether the record was understood.
func (r *codexReader) read(rec record) bool {
	payload := members(rec["payload"])
	kind := rec["type"].Str
	if payload == nil {
		return r.bareItem(rec)
	}
	switch kind {
	case "session_meta":
		if r.current == nil {
			r.begin(payload)
		} else { // A later one belongs to the history that a fork copied.
			r.fork.addAncestor(payload["id"].Str, payload["timestamp"].Str)
		}
	case "turn_context":
		r.enterTurn(payload["turn_id"].Str, rec["timestamp"].Str)
		r.conversation().locate(payload["cwd"].Str, "", "")
	case "event_msg":
		r.event(payload, rec["timestamp"].Str)
	case "response_item":
		if r.item(payload) {
			r.conversation().locate("", "", rec["timestamp"].Str)
		}
	case "compacted":
		summary, _ := summaryOf(rec)
		r.conversation().compact(summary)
	case "world_state", "token_usage_record":
	default:
		return false
	}
	return true
}

func (r *codexReader) begin(meta record) {
	session, subAgent := meta["id"].Str, ""
	if source := meta["source"].Get("subagent"); source.Exists() {
		session, subAgent = cmp.Or(meta["session_id"].Str, source.Get("thread_spawn.parent_thread_id").Str, session), session
	}
	r.current = r.all.get(turn.Codex, session, subAgent)
	r.current.locate(meta["cwd"].Str, meta["git"].Get("branch").Str, meta["timestamp"].Str)
	r.running, r.polls = map[string]turn.Step{}, map[string]string{}
	r.fork = codexFork{own: r.current, start: startOf(meta["id"].Str, meta["timestamp"].Str)}
	r.fork.addAncestor(meta["forked_from_id"].Str, "")
}

// enterTurn follows a fork from the history that it copied into its own.
func (r *codexReader) enterTurn(id, timestamp string) {
	before := r.conversation()
	if r.turnID != "" && (id == "" || id == r.turnID) {
		return
	}
	if before.isCopy && before.response != "" {
		before.finish() // while it still has its own first time
	}
	r.turnID = strings.Clone(id)
	r.current = r.fork.conversationOf(id, timestamp)
}

func (r *codexReader) conversation() *conversation {
	if r.current == nil {
		r.begin(nil)
	}
	return r.current
}

func (r *codexReader) event(event record, timestamp string) {
	c := r.conversation()
	switch event["type"].Str {
	case "task_started", "turn_started":
		r.enterTurn(event["turn_id"].Str, timestamp)
	case "user_message":
		r.prompt(event["message"].Str, timestamp)
	case "agent_message":
		r.say(event["phase"].Str, event["message"].Str)
	case "item_completed":
		r.completed(members(event["item"]), timestamp)
	case "task_complete", "turn_complete":
		c.say("", event["last_agent_message"].Str)
		c.locate("", "", timestamp)
		c.finish()
	case "turn_aborted":
		c.interrupt()
	}
}

func (r *codexReader) prompt(text, timestamp string) {
	r.enterTurn("", timestamp)
	if c := r.conversation(); turn.Opens(text) {
		c.prompt(text)
		c.locate("", "", timestamp)
		clear(r.running)
		clear(r.polls)
	}
}

func (r *codexReader) say(phase, text string) {
	if phase == "commentary" {
		r.conversation().builder.Remark(text)
	} else {
		r.conversation().say("", text)
	}
}

// completed reads the newer dialect. A tool's item has its call's id, so the two records make one step.
func (r *codexReader) completed(item record, timestamp string) {
	c := r.conversation()
	id := item["id"].Str
	switch item["type"].Str {
	case "UserMessage":
		r.prompt(turn.Text(item["content"]), timestamp)
	case "AgentMessage":
		r.say(item["phase"].Str, turn.Text(item["content"]))
	case "CommandExecution":
		step, called := c.calls[id]
		if !called {
			step = turn.NewStep(id, "Bash", gjson.Parse(`{"command":`+cmp.Or(item["command"].Raw, `""`)+`}`), c.root, c.origin.Dir)
		}
		delete(c.calls, id)
		c.builder.Add(step.WithExit(item["aggregated_output"].Str, int(item["exit_code"].Int())))
	case "FileChange":
		if _, called := c.calls[id]; !called {
			c.builder.Add(turn.NewEdit(id, changedFiles(item["changes"]), c.root, c.origin.Dir))
		}
	}
}

func changedFiles(changes gjson.Result) []string {
	var names []string
	changes.ForEach(func(key, change gjson.Result) bool {
		names = append(names, cmp.Or(key.Str, change.Get("path").Str))
		return true
	})
	return names
}

// item reads what passed between Codex and the model, and reports whether it was the agent's doing.
func (r *codexReader) item(item record) bool {
	c := r.conversation()
	id := cmp.Or(item["call_id"].Str, item["name"].Str, item["function"].Get("name").Str)
	switch item["type"].Str {
	case "message":
		if item["role"].Str != "assistant" {
			return false
		}
		r.say(item["phase"].Str, turn.Text(item["content"]))
	case "function_call":
		if item["name"].Str == "write_stdin" {
			c.response = ""
			r.polls[strings.Clone(id)] = strings.Clone(gjson.Get(item["arguments"].Str, "session_id").String())
		} else {
			c.call(id, cmp.Or(item["name"].Str, id), item["arguments"])
		}
	case "custom_tool_call":
		c.call(id, item["name"].Str, item["input"])
	case "local_shell_call":
		c.call(id, "Bash", item["action"])
	case "function_call_output", "custom_tool_call_output", "function_result":
		r.output(id, turn.Text(item["output"]))
	default:
		return false
	}
	return true
}

// output follows a slow command through the agent's polls, so that its step has its real output and exit code.
func (r *codexReader) output(id, output string) {
	c := r.conversation()
	step, ok := c.calls[id]
	if process, isPoll := r.polls[id]; isPoll {
		step, ok = r.running[process]
	}
	delete(c.calls, id)
	delete(r.polls, id)
	if !ok {
		return
	}
	earlier := step.Output
	step = step.WithResult(output, false)
	if earlier != "" {
		step = step.After(earlier)
	}
	c.builder.Add(step)
	if _, rest, running := strings.Cut(output[:min(len(output), 200)], "Process running with session ID "); running && len(r.running) < maxOpenCalls {
		process, _, _ := strings.Cut(rest, "\n")
		r.running[strings.Clone(process)] = step
	}
}

// bareItem reads the earliest rollouts, whose items have no envelope.
func (r *codexReader) bareItem(rec record) bool {
	timestamp := cmp.Or(rec["timestamp"].Str, rec["created_at"].Str)
	text := cmp.Or(turn.Text(rec["content"]), rec["message"].Str)
	switch {
	case rec["role"].Str == "user":
		r.prompt(text, timestamp)
	case rec["role"].Str == "assistant":
		r.say("", text)
	case r.current == nil && rec["id"].Exists() && rec["instructions"].Exists():
		r.begin(rec)
	case rec["record_type"].Exists(), rec["type"].Str == "reasoning":
	default:
		return strings.Contains(rec["type"].Str, "_") && r.item(rec)
	}
	return true
}
