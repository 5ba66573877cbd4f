import assert from "node:assert/strict";
import { before, test } from "node:test";
import { fileURLToPath } from "node:url";

import { CairnError, CairnUnavailableError, type NewMemory } from "../src/index.js";
import { connect, eventually, run, startServer, stopServer } from "./support.js";

const cents: NewMemory = {
  type: "convention",
  category: "api",
  title: "Keep money in integer cents",
  content: "Never keep money as a float; use integer cents.",
};

before(startServer);

test("a person's rule in a turn is learnt, without the environment's secrets, and comes back as a cue", async (t) => {
  const { cairn, warnings } = connect(t);
  process.env.HARBOUR_API_KEY = "tide-pool-window";
  cairn.publishTurn({ prompt: cents.content, text: "Understood, with tide-pool-window.", session_id: "s1" });
  assert.equal(await cairn.flush(), true);
  const cue = await eventually(async () => (await cairn.cues({ query: "Should money be a float or cents?" })).cues[0]);
  assert.match(cue.content, /integer cents/);
  const turn = await eventually(async () => (await cairn.history({ query: "integer cents" }))[0]);
  assert.match(turn.text, /with \[REDACTED\]/);
  assert.deepEqual(warnings, []);
});

test("memories are created, edited, paged, reported and deleted", async (t) => {
  const { cairn } = connect(t);
  const first = await cairn.memories.create(cents);
  await cairn.memories.create({ ...cents, title: "Dates are in UTC", content: "Store every date in UTC." });
  assert.equal((await cairn.memories.edit(first.id, { title: "Cents" })).title, "Cents");
  assert.equal((await cairn.memories.get(first.id.slice(0, 8))).revision, first.revision + 1);
  const titles = [];
  for await (const memory of cairn.memories.all({ limit: 1 })) titles.push(memory.title);
  assert.deepEqual(titles.sort(), ["Cents", "Dates are in UTC"]);
  assert.notEqual((await cairn.memories.wrong(first.id, "We use decimals")).status, "active");
  assert.equal((await cairn.memories.delete(first.id)).status, "deleted");
  await assert.rejects(cairn.memories.create({ ...cents, type: "rumour" }), { name: "CairnError", message: /type/ });
});

test("working memory is shared with a sub-agent, under any session id", async (t) => {
  for (const id of ["s1", "..", "a/b?c=d#é %"]) {
    const { cairn } = connect(t);
    const session = cairn.session(id);
    await session.setGoal("Make exports resumable");
    const task = await session.forSubAgent().taskCreate("Save a cursor");
    await session.taskUpdate(task.task_id, "completed");
    await session.remember("A page has 500 rows");
    const { session_id, goal, todos, facts } = await session.get();
    assert.deepEqual(
      [session_id, goal, todos[0]?.status, facts],
      [id, "Make exports resumable", "completed", ["A page has 500 rows"]],
    );
    assert.match((await session.context("What next?")).text, /Make exports resumable/);
    await session.end("The cursor is saved.");
    assert.match((await session.resume()).text, /The cursor is saved/);
    assert.equal((await cairn.sessions()).length, 1);
    await session.delete();
    assert.deepEqual(await cairn.sessions(), []);
  }
});

test("the tiered store keeps its tiers apart, and restores a snapshot", async (t) => {
  const { cairn } = connect(t);
  const store = await cairn.openStore({ namespace: "research" });
  await store.remember("cursor", 0);
  const { stored, errors } = await store.store([
    { key: { page: 1 }, content: "Refunds take five days", tier: "episodic" },
    { key: "bad", content: 1, ttl: -1 },
  ]);
  assert.deepEqual([stored, errors.length], [[{ page: 1 }], 1]);
  await assert.rejects(store.remember("bad", 1, { ttl: -1 }), { message: /ttl/ });
  await assert.rejects(store.forget({ keys: [], tier: "working" }), CairnError);
  assert.equal(await store.save("before"), 2);
  assert.equal(await store.forget({ tier: "working" }), 1);
  assert.equal(await store.recall("cursor"), undefined);
  assert.equal(await store.restore("before"), 2);
  assert.equal(await cairn.store(store.memoryId).recall("cursor"), 0);
  await store.close();

  const next = await cairn.openStore({ namespace: "research" });
  assert.deepEqual(
    (await next.retrieve()).map((entry) => entry.key),
    [{ page: 1 }],
  );
  assert.equal(await next.clear(), 1);
});

test("an invalid turn is dropped with a warning, and does not hold up the next", async (t) => {
  const { cairn, warnings } = connect(t);
  cairn.publishTurn({});
  cairn.publishTurn({ text: "The zeppelin is moored." });
  assert.equal(await cairn.flush(), true);
  assert.equal(warnings.length, 1);
  await eventually(async () => (await cairn.history({ query: "zeppelin" }))[0]);
});

test("a bad token gives no cues, and one warning", async (t) => {
  const { cairn, warnings } = connect(t, { token: "not-a-token" });
  for (let i = 0; i < 2; i++) assert.deepEqual((await cairn.cues({ query: "money" })).cues, []);
  assert.equal(warnings.length, 1);
  await assert.rejects(cairn.memories.list(), { status: 401 });
});

test("the example gives its worker the briefing", async (t) => {
  const { cairn } = connect(t);
  await cairn.memories.create(cents);
  const example = fileURLToPath(new URL("../examples/orchestrator.js", import.meta.url));
  const env = { ...process.env, CAIRN_PROJECT: cairn.project };
  await eventually(async () => {
    const { stdout } = await run(process.execPath, [example, "Add a discount"], { env });
    return /integer cents[^]*Task: Add a discount/.test(stdout);
  });
});

test("turns outlast an outage and their client, and a running client finds the server's new port", async (t) => {
  const { cairn, warnings } = connect(t);
  const { cairn: running } = connect(t);
  await stopServer();
  cairn.publishTurn({ text: "The zeppelin is moored." }, "twice");
  cairn.publishTurn({ text: "The zeppelin is moored." }, "twice");
  assert.equal((await cairn.briefing()).text, "");
  await assert.rejects(running.memories.list(), CairnUnavailableError);
  assert.equal(await cairn.close(), false);

  await startServer();
  assert.deepEqual((await running.memories.list()).memories, []);
  const { cairn: next } = connect(t, { project: cairn.project });
  assert.equal(await next.flush(), true);
  await eventually(async () => (await next.history({ query: "zeppelin" }))[0]);
  assert.equal((await next.history({ query: "zeppelin" })).length, 1);
  assert.deepEqual(warnings, []);
});
