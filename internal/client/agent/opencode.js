// Written by `cairn init`, which replaces this file. It connects OpenCode to Cairn, and does nothing without it.
import { execFile } from "node:child_process";

const program = "cairn";
const timeoutMs = 3000;
const workingMemoryTools = ["cairn_set_goal", "cairn_task_create", "cairn_task_update", "cairn_remember"];

/** Runs the hook, and gives its reply. Whatever goes wrong, the reply is merely empty. */
function runHook(payload) {
  return new Promise((resolve) => {
    const child = execFile(program, ["hook", "opencode"], { timeout: timeoutMs }, (_error, stdout) => {
      try {
        resolve(JSON.parse(stdout));
      } catch {
        resolve({});
      }
    });
    child.stdin?.on("error", () => {});
    child.stdin?.end(JSON.stringify(payload));
  }).catch(() => ({}));
}

export const Cairn = async ({ client, directory }) => {
  const sessions = new Map();

  /** A session that was not seen to be created is one that is being resumed. */
  function sessionOf(id) {
    if (!sessions.has(id)) {
      sessions.set(id, { id, top: id, source: "resume", started: false, texts: [], queue: Promise.resolve() });
    }
    return sessions.get(id);
  }

  /** Calls the hook after the session's earlier calls, because OpenCode does not wait for a plugin's event handler. */
  function hook(session, event, fields = {}) {
    const subAgent = session.top === session.id ? {} : { agent_id: session.id, agent_type: session.agent };
    const payload = { hook_event_name: event, session_id: session.top, cwd: directory, ...subAgent, ...fields };
    session.queue = session.queue.then(() => runHook(payload));
    return session.queue;
  }

  /** Shows the person a reply's notice, and gives its text for the model. */
  function contextOf(reply) {
    if (reply.systemMessage) {
      client.tui?.showToast({ body: { message: reply.systemMessage, variant: "info" } }).catch(() => {});
    }
    return reply.hookSpecificOutput?.additionalContext ?? "";
  }

  function end(session) {
    sessions.delete(session.id);
    return session.started && session.top === session.id ? hook(session, "SessionEnd") : session.queue;
  }

  function onEvent({ type, properties }) {
    const part = properties?.part;
    if (type === "session.created") {
      const { id, parentID, agent } = properties.info;
      Object.assign(sessionOf(id), { source: "startup", agent, top: parentID ? sessionOf(parentID).top : id });
    } else if (type === "session.idle") {
      const session = sessionOf(properties.sessionID);
      const response = session.texts.splice(0).join("\n\n");
      hook(session, session.top === session.id ? "Stop" : "SubagentStop", { last_assistant_message: response });
    } else if (type === "session.compacted") {
      sessionOf(properties.sessionID).texts = []; // The summary is not a response.
      hook(sessionOf(properties.sessionID), "PreCompact");
    } else if (type === "session.deleted") {
      end(sessionOf(properties.info.id));
    } else if (type === "message.part.updated" && part.type === "tool" && part.state.status === "error") {
      const session = sessionOf(part.sessionID);
      const call = { tool_name: part.tool, tool_use_id: part.callID, tool_input: part.state.input };
      const neverRan = part.callID === session.refused; // A guard's refusal is no failure to learn from.
      if (!neverRan) {
        hook(session, "PostToolUseFailure", { ...call, error: part.state.error });
      }
    }
  }

  return {
    event: async ({ event }) => onEvent(event),

    dispose: () => Promise.all([...sessions.values()].map(end)),

    config: async (config) => {
      config.mcp ??= {};
      config.mcp.cairn ??= { type: "local", command: [program, "mcp", "--agent", "opencode"] };
      config.command ??= {};
      config.command["cairn-goal"] ??= {
        description: "Set the session's goal in Cairn's working memory",
        template: "Record this as the goal of the session with Cairn's set_goal tool, then confirm it in one line.\n\n$ARGUMENTS",
      };
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const session = sessionOf(sessionID);
      const contexts = [];
      if (!session.started) {
        session.started = true;
        const event = session.top === session.id ? "SessionStart" : "SubagentStart";
        contexts.push(contextOf(await hook(session, event, { source: session.source })));
      }
      session.texts = [];
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      contexts.push(contextOf(await hook(session, "UserPromptSubmit", { prompt: typed.join("\n") })));
      const text = contexts.filter(Boolean).join("\n\n");
      if (text && parts.length > 0) {
        // Parts are ordered by id, and a synthetic one is not shown as the person's words.
        parts.push({ id: `${parts.at(-1).id}c`, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      }
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      sessionOf(sessionID).texts.push(text);
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const session = sessionOf(sessionID);
      session.texts = []; // Only what follows the last tool call is the response.
      if (workingMemoryTools.includes(tool)) {
        args.session_id ||= session.top; // One MCP server serves all of this process's sessions.
      } else if (tool === "bash") {
        const reply = await hook(session, "PreToolUse", { tool_name: tool, tool_use_id: callID, tool_input: args });
        contextOf(reply);
        if (reply.hookSpecificOutput?.permissionDecision === "deny") {
          session.refused = callID;
          throw new Error(reply.hookSpecificOutput.permissionDecisionReason); // This is how a plugin stops a tool.
        }
      }
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const response = tool === "bash" ? { output: result.output, exit_code: result.metadata?.exit } : undefined;
      const call = { tool_name: tool, tool_use_id: callID, tool_input: args, tool_response: response };
      const text = contextOf(await hook(sessionOf(sessionID), "PostToolUse", call));
      if (text && Array.isArray(result.content)) {
        result.content.push({ type: "text", text });
      } else if (text) {
        result.output += `\n\n${text}`;
      }
    },
  };
};
