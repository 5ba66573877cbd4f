import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { findProject, findServer } from "../src/discovery.js";
import { scrubbed } from "../src/scrub.js";
import { connect, eventually, scratch, stub } from "./support.js";

const faults: Record<string, RequestListener> = {
  "never answers": () => undefined,
  "stops in mid-reply": (_request, response) => response.writeHead(200).write('{"text": "'),
  "hangs up": (request) => request.socket.destroy(),
  "shows a sign-in page": (_request, response) => response.end("<html>Sign in"),
  "is another program": (_request, response) => response.end("{}"),
  "is behind a proxy that refuses": (_request, response) => response.writeHead(413).end("Too large"),
};

for (const [name, fault] of Object.entries(faults)) {
  test(`when the server ${name}, reads give nothing and turns are kept`, async (t) => {
    const { cairn } = connect(t, { url: await stub(t, fault), promptTimeoutMs: 50 });
    const session = cairn.session("s1");
    const reads = [
      cairn.cues({ query: "money" }),
      cairn.briefing(),
      session.get(),
      session.resume(),
      session.context("Hi"),
    ];
    for (const reply of await Promise.all(reads)) assert.equal(reply.text, "");
    cairn.publishTurn({ text: "Done." });
    assert.equal(await cairn.flush(100), false);
  });
}

test("turns are sent again unasked, in order", async (t) => {
  const received: string[] = [];
  let refusals = 2;
  const url = await stub(t, (request, response) => {
    void text(request).then((body) => {
      if (refusals-- <= 0) received.push((JSON.parse(body) as { id: string }).id);
      response.writeHead(refusals < 0 ? 202 : 503).end();
    });
  });
  const { cairn } = connect(t, { url });
  const ids = Array.from({ length: 12 }, () => cairn.publishTurn({ text: "Done." }));
  await eventually(() => Promise.resolve(received.length === ids.length));
  assert.deepEqual(received, ids);
});

test("a saved token goes only to its own server", () => {
  mkdirSync(join(scratch, "cairn"), { recursive: true });
  writeFileSync(join(scratch, "cairn", "login.json"), JSON.stringify({ url: "http://team.example", token: "saved" }));
  assert.equal(findServer("team.example/", undefined).token, "saved");
  assert.equal(findServer("http://other.example", undefined).token, "");
});

test("the project's file is read however it was saved", () => {
  const root = join(scratch, "repository");
  mkdirSync(join(root, ".git"), { recursive: true });
  assert.throws(() => findProject(root), /cairn init/);
  const yaml = '\ufeff# Ours\r\nproject: "shop" # The name\r\n';
  for (const bytes of [Buffer.from(yaml), Buffer.from(yaml, "utf16le"), Buffer.from(yaml, "utf16le").swap16()]) {
    writeFileSync(join(root, ".cairn.yaml"), bytes);
    assert.equal(findProject(join(root, "packages", "web")), "shop");
  }
});

test("secrets are removed in any spelling, and names that only look like them stay", () => {
  Object.assign(process.env, { DB_PASSWORD: "p@ss word/1", GIT_AUTHOR_NAME: "Someone Else", KEY_FILE: "/etc/app/key" });
  const kept = "Someone Else read /etc/app/key";
  assert.deepEqual(scrubbed({ "p@ss word/1": ["p%40ss%20word%2F1", "p%40ss+word%2F1", kept, null] }), {
    "[REDACTED]": ["[REDACTED]", "[REDACTED]", kept, null],
  });
});
