import type * as api from "./api.js";
import { CairnError } from "./errors.js";
import type { Link } from "./link.js";

export type Tier = "working" | "episodic" | "semantic";

/** A string, or an object whose members' order does not matter. */
export type Key = string | Record<string, unknown>;

export type Entry = Omit<api.EntryInput, "key" | "content" | "tier"> & { key: Key; content: unknown; tier?: Tier };
export type EntryQuery = Omit<api.EntryQuery, "keys" | "tier"> & { keys?: Key[]; tier?: Tier };
export type EntryFilter = Omit<api.EntryFilter, "keys" | "tier"> & { keys?: Key[]; tier?: Tier };

/** An open view of the tiered store. Its reads throw when Cairn is down, because "not there" would be a wrong answer. */
export class Store {
  readonly #link: Link;

  /** @internal */
  constructor(
    link: Link,
    readonly memoryId: string,
  ) {
    this.#link = link;
  }

  /** Writes a batch in one round trip. A bad entry is reported in `errors`, and the others are stored. */
  store(entries: Entry[]): Promise<api.StoredEntries> {
    return this.#operate("store", { entries: entries.map((entry) => ({ ...entry, tier: entry.tier ?? "working" })) });
  }

  /** Gives the entries that match every filter: the most similar to `query` first, or else by score. */
  async retrieve(query: EntryQuery = {}): Promise<api.FoundEntry[]> {
    const found = await this.#operate<api.FoundEntries>("retrieve", query);
    if (found.truncated) throw new CairnError(`the entries do not fit in one reply: ask for at most ${found.total}`);
    return found.entries;
  }

  /** Deletes the entries that match every filter, and counts them. A tier alone clears that tier. */
  async forget(filter: EntryFilter): Promise<number> {
    // The server reads an empty list as no filter, which would turn "none of these" into the whole tier.
    if (filter.keys?.length === 0 || (filter.tags?.length === 0 && !filter.keys)) {
      throw new CairnError("forget was given an empty list; to clear a tier, give only the tier");
    }
    return (await this.#operate<api.DeletedEntries>("forget", filter)).deleted;
  }

  /** Writes one value, by default to the working tier, and throws if it is refused. */
  async remember(key: Key, value: unknown, options: Omit<Entry, "key" | "content"> = {}): Promise<void> {
    const [problem] = (await this.store([{ ...options, key, content: value }])).errors;
    if (problem !== undefined) throw new CairnError(problem.replace("entries[0]: ", ""), 422);
  }

  /** Gives the value under a key, or undefined if there is none. */
  async recall(key: Key, tier: Tier = "working"): Promise<unknown> {
    return (await this.retrieve({ keys: [key], tier }))[0]?.content;
  }

  /** Copies this store's own entries to a snapshot, and counts them. */
  async save(name: string): Promise<number> {
    return (await this.#operate<api.StoreSnapshot>("save", { name })).entries;
  }

  /** Replaces this store's own entries with a snapshot's, and counts them. */
  async restore(name: string): Promise<number> {
    return (await this.#operate<api.StoreSnapshot>("restore", { name })).entries;
  }

  /** Deletes this store's own entries, and counts them. */
  async clear(): Promise<number> {
    return (await this.#operate<api.DeletedEntries>("clear", {})).deleted;
  }

  /** Closes the store, which drops its working tier. */
  async close(): Promise<void> {
    await this.#operate("close", {});
  }

  #operate<T>(operation: string, body: object): Promise<T> {
    return this.#link.call({ method: "POST", path: ["stores", this.memoryId, operation], body });
  }
}
