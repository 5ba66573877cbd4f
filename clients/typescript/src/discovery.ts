import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

import { CairnError } from "./errors.js";

const defaultURL = "http://127.0.0.1:7700";

export interface Server {
  url: string;
  token: string;
  /** Names the server and whoever is signed in to it, and stays the same while a local server is down. */
  identity: string;
  /** Authorities to trust besides the usual ones. */
  caFile: string;
  /** A local server's own certificate, which is then the only one trusted. */
  certFile: string;
}

/**
 * Completes what was given from the environment, the saved login and the local server, as the `cairn` command does.
 * A stored token is used only with the server that it was stored for.
 */
export function findServer(givenURL: string | undefined, givenToken: string | undefined): Server {
  let url = (givenURL || process.env.CAIRN_URL || "").trim().replace(/\/+$/, "");
  if (url && !url.includes("://")) url = `http://${url}`;
  let token = (givenToken || process.env.CAIRN_TOKEN || "").trim();
  let caFile = process.env.CAIRN_TLS_CA_FILE ?? "";

  const login = readObject(join(folder("XDG_CONFIG_HOME", ".config"), "login.json"));
  if (login.url && (url === "" || url === login.url)) {
    url = login.url;
    token ||= login.token ?? "";
    caFile ||= login.ca_file ?? "";
  }

  const data = process.env.CAIRN_DATA_DIR || folder("XDG_DATA_HOME", ".local/share");
  const identity = `${url || data}\n${token}`;
  const local = readObject(join(data, "server.json"));
  if (local.url && (url === "" || url === local.url)) {
    token ||= readText(join(data, "admin.token")).trim();
    return { url: local.url, token, identity, caFile, certFile: local.cert_file ?? "" };
  }
  return { url: url || defaultURL, token, identity, caFile, certFile: "" };
}

/** Gives `CAIRN_PROJECT`, or else the name in the nearest `.cairn.yaml` of this repository. */
export function findProject(start: string): string {
  const named = process.env.CAIRN_PROJECT?.trim();
  if (named) return named;
  for (let dir = start; ; dir = dirname(dir)) {
    const name = /^["']?project["']?\s*:[ \t]*["']?([^\s"'#]+)/im.exec(readText(join(dir, ".cairn.yaml")))?.[1];
    if (name) return name;
    if (dir === dirname(dir) || existsSync(join(dir, ".git"))) {
      throw new CairnError("no project here: pass project, set CAIRN_PROJECT, or run `cairn init` in this repository");
    }
  }
}

export function spoolFolder(): string {
  return join(folder("XDG_STATE_HOME", ".local/state"), "typescript-spool");
}

function folder(variable: string, underHome: string): string {
  return join(process.env[variable] || join(homedir(), underHome), "cairn");
}

/** Every file read here is optional. */
function readText(path: string): string {
  try {
    const bytes = readFileSync(path);
    const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
    return new TextDecoder(encoding).decode(bytes);
  } catch {
    return "";
  }
}

function readObject(path: string): Partial<Record<string, string>> {
  try {
    return { ...(JSON.parse(readText(path)) as object) };
  } catch {
    return {}; // A damaged file is as good as none.
  }
}
