import type { ContextReply, SessionChange, WorkingMemory } from "./api.js";
import type { Link } from "./link.js";

export type TaskStatus = "pending" | "in_progress" | "completed" | "blocked";

/** A session's tasks and facts, as a sub-agent shares them. */
export class SubAgentSession {
  /** @internal */
  constructor(
    /** @internal */
    protected readonly link: Link,
    readonly id: string,
  ) {}

  /** Reads working memory for a prompt. It is empty when Cairn is down. */
  get(): Promise<WorkingMemory> {
    return this.link.callForPrompt({ method: "GET", path: ["sessions", this.id] }, emptyMemory(this.id));
  }

  /** Assembles everything that this turn should be told. It is empty when Cairn is down. */
  context(query: string, options: { max_tokens?: number } = {}): Promise<ContextReply> {
    const body = { ...options, query, session_id: this.id, agent_type: this.link.settings.agentType };
    const nothing: ContextReply = { text: "", tokens: 0, layers: [], served: [] };
    return this.link.callForPrompt({ method: "POST", path: ["context"], body }, nothing);
  }

  /** Adds a pending task, whose number is the reply's `task_id`. */
  taskCreate(subject: string, description?: string): Promise<SessionChange & { task_id: string }> {
    return this.act("task_create", { subject, description });
  }

  taskUpdate(taskId: string, status: TaskStatus): Promise<SessionChange> {
    return this.act("task_update", { task_id: taskId, status });
  }

  /** Notes a fact for the rest of the session. */
  remember(content: string): Promise<SessionChange> {
    return this.act("remember", { content });
  }

  /** @internal */
  protected act<T>(action: string, body: object): Promise<T> {
    return this.link.call({ method: "POST", path: ["sessions", this.id, action], body });
  }
}

/** One session's working memory. */
export class Session extends SubAgentSession {
  /** Replaces the goal. */
  setGoal(goal: string): Promise<SessionChange> {
    return this.act("set_goal", { goal });
  }

  /** As `get`, with the session's episodes in `text`, for when it starts again. */
  resume(): Promise<WorkingMemory> {
    return this.link.callForPrompt({ method: "POST", path: ["sessions", this.id, "resume"] }, emptyMemory(this.id));
  }

  /** Stores an episode: the summary, or else one built from the goal, tasks and facts. */
  end(summary?: string): Promise<WorkingMemory> {
    return this.act("end", { summary });
  }

  /** Erases the session's working memory and episodes. */
  async delete(): Promise<void> {
    await this.link.call({ method: "DELETE", path: ["sessions", this.id] });
  }

  /** Gives a handle that shares the tasks and facts, but cannot change the goal or end the session. */
  forSubAgent(): SubAgentSession {
    return new SubAgentSession(this.link, this.id);
  }
}

function emptyMemory(id: string): WorkingMemory {
  return { session_id: id, goal: "", todos: [], facts: [], entities: [], episodes: [], text: "" };
}
