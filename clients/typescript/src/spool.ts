import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { CairnError } from "./errors.js";

const maxBytes = 256 << 20;
const firstRetryMs = 250;
const longestRetryMs = 30_000;

/** Cairn will never accept the event. */
export class InvalidEventError extends CairnError {}

export interface Sender {
  sendEvent(event: string, signal: AbortSignal): Promise<void>;
  report(consequence: string, error: unknown): void;
}

/** A folder of unsent events. Processes may share one, because sending an event twice is harmless. */
export class Spool {
  #folder: string;
  #bytes: number;
  #added = 0;
  /** The latest round of sending that was asked for. Each begins when the one before has ended. */
  #round: Promise<void> = Promise.resolve();
  #roundIsWaiting = false;
  #retry: NodeJS.Timeout | undefined;
  #retryMs = firstRetryMs;
  #closing = new AbortController();

  constructor(
    folder: string,
    private readonly sender: Sender,
  ) {
    this.#folder = folder;
    this.#bytes = this.#size();
    if (this.#bytes > 0) void this.#wake();
  }

  /** The event is on disk when this returns, so a process that exits at once does not lose it. */
  add(event: string): void {
    const size = Buffer.byteLength(event);
    if (this.#bytes + size > maxBytes) {
      throw new CairnError(`${this.#folder} holds its limit of ${maxBytes >> 20} MiB of unsent turns`);
    }
    try {
      this.#write(event);
    } catch {
      this.#folder = mkdtempSync(join(tmpdir(), "cairn-spool-")); // Many containers have a read-only home folder.
      this.#write(event);
    }
    this.#bytes += size;
    if (this.#retry === undefined) void this.#wake();
  }

  /** Tries now to send everything, and says whether nothing is left. */
  async flush(timeoutMs: number): Promise<boolean> {
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([this.#wake(), new Promise((resolve) => (timer = setTimeout(resolve, timeoutMs)))]);
    clearTimeout(timer);
    return this.#waiting().length === 0;
  }

  /** Flushes, and then stops sending until another event is added. */
  async close(timeoutMs: number): Promise<boolean> {
    const sent = await this.flush(timeoutMs);
    this.#closing.abort();
    await this.#round;
    this.#cancelRetry();
    this.#closing = new AbortController();
    return sent;
  }

  #write(event: string): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    // Names sort in the order of the turns, even within a millisecond.
    const name = join(this.#folder, `${Date.now()}-${String(this.#added++).padStart(9, "0")}-${randomUUID()}`);
    writeFileSync(`${name}.draft`, event, { mode: 0o600, flag: "wx" });
    renameSync(`${name}.draft`, `${name}.json`);
  }

  #waiting(): string[] {
    try {
      const names = readdirSync(this.#folder).filter((name) => name.endsWith(".json"));
      return names.sort().map((name) => join(this.#folder, name));
    } catch {
      return []; // Nothing was ever spooled.
    }
  }

  #size(): number {
    return this.#waiting().reduce((sum, path) => sum + (statSync(path, { throwIfNoEntry: false })?.size ?? 0), 0);
  }

  #wake(): Promise<void> {
    if (!this.#roundIsWaiting) {
      this.#roundIsWaiting = true;
      this.#round = this.#round.then(() => this.#sendAll());
    }
    return this.#round;
  }

  async #sendAll(): Promise<void> {
    this.#roundIsWaiting = false;
    this.#cancelRetry();
    try {
      for (const path of this.#waiting()) await this.#send(path);
      this.#retryMs = firstRetryMs;
    } catch (error) {
      this.sender.report(`keeping unsent turns in ${this.#folder}`, error);
      // The timer does not keep the process alive: what is left waits on disk for the next client.
      this.#retry = setTimeout(() => void this.#wake(), this.#retryMs).unref();
      this.#retryMs = Math.min(2 * this.#retryMs, longestRetryMs);
    }
    this.#bytes = this.#size();
  }

  async #send(path: string): Promise<void> {
    try {
      await this.sender.sendEvent(await readFile(path, "utf8"), this.#closing.signal);
    } catch (error) {
      const sentByAnotherProcess = (error as NodeJS.ErrnoException).code === "ENOENT";
      if (error instanceof InvalidEventError) this.sender.report("a turn was refused, and is dropped", error);
      else if (!sentByAnotherProcess) throw error;
    }
    await rm(path, { force: true });
  }

  #cancelRetry(): void {
    clearTimeout(this.#retry);
    this.#retry = undefined;
  }
}
