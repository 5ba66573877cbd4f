// One HTTP exchange. It uses node:http, because fetch cannot be given a team's own certificate authority.
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { rootCertificates } from "node:tls";

import type { Server } from "./discovery.js";
import { CairnError, CairnUnavailableError, messageOf } from "./errors.js";

const maxReplyBytes = 64 << 20;

export interface Request {
  method: string;
  /** Already escaped. It is sent as it is, because a URL would resolve an id such as "..". */
  path: string;
  body?: string;
  contentType?: string;
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface Response {
  status: number;
  text: string;
}

/** Throws a CairnUnavailableError unless a whole response arrives in time. */
export async function exchange(server: Server, request: Request): Promise<Response> {
  if (!URL.canParse(server.url)) throw new CairnError(`"${server.url}" is not the address of a server`);
  const base = new URL(server.url);
  const outgoing = (base.protocol === "https:" ? https : http).request(base, {
    ...trust(server),
    method: request.method,
    path: base.pathname.replace(/\/$/, "") + request.path,
    signal: request.signal,
    headers: {
      ...(server.token && { Authorization: `Bearer ${server.token}` }),
      ...(request.body !== undefined && { "Content-Type": request.contentType ?? "application/json" }),
    },
  });
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<Response>((resolve, reject) => {
      timer = setTimeout(() => reject(new Error(`no answer in ${request.timeoutMs} ms`)), request.timeoutMs);
      outgoing.on("error", reject);
      outgoing.on("response", (incoming) => void readAll(incoming).then(resolve, reject));
      outgoing.end(request.body);
    });
  } catch (cause) {
    outgoing.destroy();
    throw new CairnUnavailableError(`reach Cairn at ${server.url}: ${messageOf(cause)}`, undefined, { cause });
  } finally {
    clearTimeout(timer);
  }
}

async function readAll(incoming: http.IncomingMessage): Promise<Response> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxReplyBytes) throw new Error(`the reply is over the limit of ${maxReplyBytes >> 20} MiB`);
    chunks.push(chunk);
  }
  return { status: incoming.statusCode ?? 0, text: Buffer.concat(chunks).toString() };
}

function trust(server: Server): https.RequestOptions {
  const file = server.certFile || server.caFile;
  if (!file || !server.url.startsWith("https:")) return {};
  let certificates: string;
  try {
    certificates = readFileSync(file, "utf8");
  } catch (cause) {
    throw new CairnError(`read the certificates in ${file}: ${messageOf(cause)}`, undefined, { cause });
  }
  if (!server.certFile) return { ca: [...rootCertificates, certificates] };
  // The local server's certificate names it for other machines, and need not cover loopback.
  return { ca: certificates, allowPartialTrustChain: true, checkServerIdentity: () => undefined };
}

/** Gives the reason in one of Cairn's own refusals. A proxy's page has none. */
export function statedReason(response: Response): string | undefined {
  try {
    const problem = JSON.parse(response.text) as { detail?: string; errors?: { location?: string; message: string }[] };
    const causes = (problem.errors ?? []).map((cause) => `${cause.location ?? ""}: ${cause.message}`);
    return problem.detail ? [problem.detail, ...causes].join("; ") : undefined;
  } catch {
    return undefined;
  }
}

export function refusal(server: Server, response: Response): CairnError {
  const { status } = response;
  const message =
    statedReason(response) ?? `${server.url} answered ${status}, and not as Cairn does: check the address`;
  const passes = status === 408 || status === 429 || status >= 500;
  return passes ? new CairnUnavailableError(message, status) : new CairnError(message, status);
}
