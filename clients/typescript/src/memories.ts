import type { Memory, MemoryFilter, MemoryPage, MemoryPatch, NewMemory } from "./api.js";
import type { Link } from "./link.js";

/** The project's long-term memories. An id may be given by its start. */
export class Memories {
  readonly #link: Link;

  /** @internal */
  constructor(link: Link) {
    this.#link = link;
  }

  /** Gives one page, newest first. */
  list(filter: MemoryFilter = {}): Promise<MemoryPage> {
    return this.#link.call({ method: "GET", path: ["memories"], query: filter });
  }

  /** Gives every memory that matches, fetching pages as they are needed. */
  async *all(filter: MemoryFilter = {}): AsyncGenerator<Memory> {
    let cursor = filter.cursor;
    do {
      const page = await this.list({ ...filter, cursor });
      yield* page.memories;
      cursor = page.next_cursor;
    } while (cursor);
  }

  get(id: string): Promise<Memory> {
    return this.#link.call({ method: "GET", path: ["memories", id] });
  }

  create(memory: NewMemory): Promise<Memory> {
    return this.#link.call({ method: "POST", path: ["memories"], body: memory });
  }

  /** Changes the fields that the patch has. */
  edit(id: string, patch: MemoryPatch): Promise<Memory> {
    return this.#link.call({ method: "PATCH", path: ["memories", id], body: patch });
  }

  /** Withholds a memory until a reviewer decides. */
  wrong(id: string, reason?: string): Promise<Memory> {
    return this.#link.call({ method: "POST", path: ["memories", id, "wrong"], body: { reason } });
  }

  /** Deletes a memory, which a reviewer can restore. */
  delete(id: string): Promise<Memory> {
    return this.#link.call({ method: "DELETE", path: ["memories", id] });
  }
}
