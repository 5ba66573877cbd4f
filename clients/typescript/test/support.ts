import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, type TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

import { Cairn, type CairnOptions } from "../src/index.js";

export const patienceMs = 120_000;
export const run = promisify(execFile);

const binary = process.env.CAIRN_BINARY;
let started = false;

// The tests find the server as a user's program would, in folders of their own.
export const scratch = mkdtempSync(join(tmpdir(), "cairn-typescript-"));
for (const name of Object.keys(process.env)) if (name.startsWith("CAIRN_")) delete process.env[name];
process.env.CAIRN_DATA_DIR = join(scratch, "data");
process.env.XDG_STATE_HOME = process.env.XDG_CONFIG_HOME = scratch;

after(async () => {
  if (started) await stopServer();
  rmSync(scratch, { recursive: true, force: true });
});

async function command(...args: string[]): Promise<void> {
  assert(binary, "CAIRN_BINARY must name the cairn program; check.sh sets it");
  await run(binary, args, { cwd: scratch });
}

/** Starts the real server, on a new port each time. */
export async function startServer(): Promise<void> {
  started = true;
  await command("up", "--detach", "--http", "127.0.0.1:0", "--nats", "127.0.0.1:0");
}

export function stopServer(): Promise<void> {
  return command("down");
}

/** Gives a client in a project of its own, and the warnings that it logs. */
export function connect(t: TestContext, options: CairnOptions = {}): { cairn: Cairn; warnings: string[] } {
  const warnings: string[] = [];
  const logger = { info: () => undefined, warn: (message: string) => void warnings.push(message) };
  const cairn = new Cairn({ project: `p${randomUUID()}`, promptTimeoutMs: patienceMs, logger, ...options });
  t.after(() => cairn.close());
  return { cairn, warnings };
}

/** Serves on loopback until the test ends, and gives the address. */
export async function stub(t: TestContext, listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function eventually<T>(condition: () => Promise<T | undefined>): Promise<T> {
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await setTimeout(50)) {
    const result = await condition();
    if (result) return result;
  }
  assert.fail("timed out");
}
