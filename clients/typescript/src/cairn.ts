import { createHash, randomUUID } from "node:crypto";
import { join } from "node:path";

import type * as api from "./api.js";
import { findProject, spoolFolder } from "./discovery.js";
import type { Logger } from "./errors.js";
import { Link } from "./link.js";
import { Memories } from "./memories.js";
import { scrubbed } from "./scrub.js";
import { Session } from "./session.js";
import { Spool } from "./spool.js";
import { Store } from "./store.js";

const closeTimeoutMs = 2000;

export interface CairnOptions {
  /** The default is `CAIRN_URL`, else the server of `cairn login`, else the local one. */
  url?: string;
  /** The default is `CAIRN_TOKEN`, else the one stored for that server. */
  token?: string;
  /** The default is `CAIRN_PROJECT`, else the name in the nearest `.cairn.yaml`. */
  project?: string;
  /** With a service's token, the person that it acts for. */
  userId?: string;
  /** The default is `CAIRN_AGENT_TYPE`. */
  agentType?: string;
  /** How long a read for a prompt waits. The default is 500. */
  promptTimeoutMs?: number;
  /** How long any other call waits. The default is 30,000. */
  timeoutMs?: number;
  /** The default drops `info`, and gives `warn` to the console. */
  logger?: Logger;
}

/** One turn of an agent. It needs one or more of `text`, `prompt` and `steps`. */
export type Turn = Omit<api.TurnData, "project">;

/** A client for one project. Making one sends nothing but the turns that an earlier client left in the spool. */
export class Cairn {
  readonly project: string;
  readonly memories: Memories;
  readonly #link: Link;
  readonly #spool: Spool;

  constructor(options: CairnOptions = {}) {
    this.project = options.project || findProject(process.cwd());
    this.#link = new Link({
      url: options.url,
      token: options.token,
      project: this.project,
      userId: options.userId,
      agentType: options.agentType || process.env.CAIRN_AGENT_TYPE || undefined,
      promptTimeoutMs: options.promptTimeoutMs ?? 500,
      timeoutMs: options.timeoutMs ?? 30_000,
      logger: options.logger ?? { info: () => undefined, warn: (message) => console.warn(message) },
    });
    this.memories = new Memories(this.#link);
    // Turns wait for the server and token that they were meant for, and no other.
    const owner = createHash("sha256").update(this.#link.identity).digest("hex").slice(0, 16);
    this.#spool = new Spool(join(spoolFolder(), owner), this.#link);
  }

  /** Gives the lessons that fit a prompt, file, command or error; none when nothing does, or Cairn is down. */
  cues(request: api.CueRequest): Promise<api.CueReply> {
    const body = { agent_type: this.#link.settings.agentType, ...request };
    const nothing: api.CueReply = { retrieval_id: "", cues: [], text: "" };
    return this.#link.callForPrompt({ method: "POST", path: ["cues"], body }, nothing);
  }

  /** Gives what to know before starting; nothing when Cairn is down. */
  briefing(request: api.BriefingRequest = {}): Promise<api.Briefing> {
    const body = { agent_type: this.#link.settings.agentType, ...request };
    const nothing: api.Briefing = { retrieval_id: "", memories: [], omitted: 0, text: "" };
    return this.#link.callForPrompt({ method: "POST", path: ["briefing"], body }, nothing);
  }

  /** Searches past turns. */
  async history(request: api.HistoryRequest): Promise<api.HistoryResult[]> {
    const call = { method: "POST", path: ["history", "search"], body: request };
    return (await this.#link.call<api.HistoryReply>(call)).results;
  }

  /**
   * Hands a turn over to be learnt from, and gives its event's id. Turns with one id count once.
   * It waits for no network and throws for no outage: the turn is kept on disk until Cairn has it.
   */
  publishTurn(turn: Turn, eventId: string = randomUUID()): string {
    const { userId, agentType } = this.#link.settings;
    const event = JSON.stringify({
      specversion: "1.0",
      type: "cairn.response.persisted",
      source: "cairn-typescript",
      id: eventId,
      time: new Date().toISOString(),
      datacontenttype: "application/json",
      data: { user_id: userId, agent_type: agentType, ...scrubbed(turn), project: this.project },
    });
    try {
      this.#spool.add(event);
    } catch (error) {
      this.#link.report("a turn could not be kept for sending, and is dropped", error);
    }
    return eventId;
  }

  /** Tries now to send the turns that are waiting, and says whether none is left. */
  flush(timeoutMs: number = this.#link.settings.timeoutMs): Promise<boolean> {
    return this.#spool.flush(timeoutMs);
  }

  /** Tries for two seconds to send what is left, and says whether it did. The rest waits for the next client. */
  close(): Promise<boolean> {
    return this.#spool.close(closeTimeoutMs);
  }

  /** Gives a handle on a session's working memory. */
  session(id: string): Session {
    return new Session(this.#link, id);
  }

  /** Lists one's own sessions that have working memory, the latest first. */
  async sessions(limit?: number): Promise<api.SessionSummary[]> {
    return (await this.#link.call<api.SessionList>({ method: "GET", path: ["sessions"], query: { limit } })).sessions;
  }

  /** Opens a view of the tiered store. */
  async openStore(request: api.OpenStoreRequest = {}): Promise<Store> {
    const opened = await this.#link.call<api.OpenedStore>({ method: "POST", path: ["stores"], body: request });
    return this.store(opened.memory_id);
  }

  /** Gives a handle on a store that is already open. */
  store(memoryId: string): Store {
    return new Store(this.#link, memoryId);
  }
}
