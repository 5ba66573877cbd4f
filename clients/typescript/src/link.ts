import { findServer, type Server } from "./discovery.js";
import { CairnError, CairnUnavailableError, messageOf, type Logger } from "./errors.js";
import { exchange, refusal, statedReason, type Request, type Response } from "./http.js";
import { scrubbed } from "./scrub.js";
import { InvalidEventError } from "./spool.js";

const sendTimeoutMs = 10_000;

export interface LinkSettings {
  url: string | undefined;
  token: string | undefined;
  project: string;
  userId: string | undefined;
  agentType: string | undefined;
  timeoutMs: number;
  promptTimeoutMs: number;
  logger: Logger;
}

/** A request under the project's address. */
export interface Call {
  method: string;
  /** The path's parts, each of which is escaped. */
  path: string[];
  body?: object;
  query?: object;
}

/** What every handle of one client shares: the server, and how to call it. */
export class Link {
  #server: Server;
  #lost: boolean;
  #lastWarning = "";

  constructor(readonly settings: LinkSettings) {
    this.#server = findServer(settings.url, settings.token);
    this.#lost = !this.#server.token;
  }

  get identity(): string {
    return `${this.#server.identity}\n${this.settings.project}`;
  }

  async call<T>(call: Call, timeoutMs = this.settings.timeoutMs): Promise<T> {
    const query = new URLSearchParams();
    for (const [name, value] of Object.entries({ ...call.query, user_id: this.settings.userId })) {
      if (value !== undefined) query.set(name, String(value));
    }
    const path = `/v1/projects/${[this.settings.project, ...call.path].map(segment).join("/")}?${query.toString()}`;
    const body = call.body && JSON.stringify(scrubbed(call.body));
    const response = await this.#exchange({ method: call.method, path, body, timeoutMs });
    if (response.status < 200 || response.status > 299) throw refusal(this.#server, response);
    try {
      return JSON.parse(response.text || "{}") as T;
    } catch {
      throw refusal(this.#server, response);
    }
  }

  /** Makes a read for a prompt, which gives up quickly, and answers with `nothing` where it would throw. */
  async callForPrompt<T extends { text: string }>(call: Call, nothing: T): Promise<T> {
    try {
      const reply = await this.call<T>(call, this.settings.promptTimeoutMs);
      if (typeof reply.text !== "string") throw new CairnError(`${this.#server.url} did not answer as Cairn does`);
      return reply;
    } catch (error) {
      this.report(`going on without ${call.path[0] ?? ""}`, error);
      return nothing;
    }
  }

  /** Returns only if Cairn itself accepts the event, and calls it invalid only if Cairn itself does. */
  async sendEvent(body: string, signal: AbortSignal): Promise<void> {
    const request = { method: "POST", path: "/v1/events", contentType: "application/cloudevents+json" };
    const response = await this.#exchange({ ...request, body, signal, timeoutMs: sendTimeoutMs });
    if (response.status === 202) return;
    const reason = [400, 413, 422].includes(response.status) && statedReason(response);
    throw reason ? new InvalidEventError(reason, response.status) : refusal(this.#server, response);
  }

  /** An outage is expected, and passes. Anything else needs someone to act, and is not repeated. */
  report(consequence: string, error: unknown): void {
    const message = `Cairn: ${consequence}: ${messageOf(error)}`;
    if (error instanceof CairnUnavailableError || message === this.#lastWarning) {
      this.settings.logger.info(message);
      return;
    }
    this.#lastWarning = message;
    this.settings.logger.warn(message);
  }

  async #exchange(request: Request): Promise<Response> {
    if (this.#lost) {
      // A local server may start later, or come back on another port. Another server is not the one that was meant.
      const found = findServer(this.settings.url, this.settings.token);
      if (found.identity === this.#server.identity) this.#server = found;
      this.#lost = !this.#server.token;
    }
    try {
      return await exchange(this.#server, request);
    } catch (error) {
      this.#lost = true;
      throw error;
    }
  }
}

function segment(value: string): string {
  if (!value) throw new CairnError("an id or a name is empty");
  return encodeURIComponent(value).replaceAll(".", "%2E");
}
