/** Cairn refused a call, or did not answer as it should. `status` is the HTTP status, if there was one. */
export class CairnError extends Error {
  override name = "CairnError";

  constructor(
    message: string,
    readonly status?: number,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Cairn is down, slow or overloaded. The same call may work later. */
export class CairnUnavailableError extends CairnError {
  override name = "CairnUnavailableError";
}

/** Where the client reports what it does not throw: an outage to `info`, and what someone must act on to `warn`. */
export interface Logger {
  info(message: string): void;
  warn(message: string): void;
}

/** @internal */
export function messageOf(error: unknown): string {
  // Node gives an error with only a code when every address of a host refuses.
  return error instanceof Error ? error.message || String((error as NodeJS.ErrnoException).code) : String(error);
}
