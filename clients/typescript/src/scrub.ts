// Removes the values of sensitive environment variables, which only the client can see.
import { existsSync } from "node:fs";

const marker = "[REDACTED]";
const shortestValue = 8;
/** Of a value with several lines, whose short lines are often mere syntax. */
const shortestLine = 24;
const sensitive = /key|secret|passw(or)?d|passphrase|token|auth|credential|private|jwt/;
/** These only happen to hold a sensitive word, and their values are names that lessons need. */
const harmless = /xauthority|author(?!i[sz])|goprivate|git_config_key_|keyboard|keymap|keyring_backend|tokenizer/g;
const common = ["postgres", "password", "localhost", "disabled", "required", "optional", "development", "production"];
const plainURL = /^https?:\/\/[^/@?#]+(\/[^/?#]{0,15})*$/;

/** Gives a copy of a JSON value with a marker in place of each secret. The environment is read anew each time. */
export function scrubbed<T>(value: T): T {
  const secrets = Object.entries(process.env)
    .flatMap(([name, text = ""]) => (isSecret(name.toLowerCase(), text.trim()) ? spellings(text.trim()) : []))
    .sort((a, b) => b.length - a.length); // Longest first, so that a value inside another leaves none of the longer one.
  const scrub = (text: string): string => secrets.reduce((rest, secret) => rest.replaceAll(secret, marker), text);
  return JSON.parse(JSON.stringify(value), (_name, member: unknown) => {
    if (typeof member === "string") return scrub(member);
    if (member === null || typeof member !== "object" || Array.isArray(member)) return member;
    return Object.fromEntries(Object.entries(member).map(([name, inner]) => [scrub(name), inner]));
  }) as T;
}

function spellings(value: string): string[] {
  const lines = value.split("\n").map((line) => line.trim());
  return [
    value,
    encodeURIComponent(value),
    new URLSearchParams({ v: value }).toString().slice("v=".length),
    JSON.stringify(value).slice(1, -1),
    ...lines.filter((line) => line.length >= shortestLine && !line.startsWith("-----")),
  ];
}

function isSecret(name: string, value: string): boolean {
  if (value.length < shortestValue || marker.includes(value) || !sensitive.test(name.replace(harmless, "")))
    return false;
  return !common.includes(value) && !isPath(name, value) && !plainURL.test(value);
}

/** Tells a path from a Base64 secret that happens to start with a slash. */
function isPath(name: string, value: string): boolean {
  if (!value.startsWith("/")) return /^(~|\.\.?)\//.test(value);
  const namedAsPath = /(^|_)(file|path|dir|sock|socket)$/.test(name);
  const shapedAsPath = value.lastIndexOf("/") > 0 && (value === value.toLowerCase() || value.includes("."));
  return namedAsPath || shapedAsPath || existsSync(value);
}
