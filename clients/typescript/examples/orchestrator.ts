// Hands a task to a worker, with the project's briefing inside the task, and publishes what the worker did.
// The worker needs no access to Cairn, and the task goes ahead when Cairn is down.
//
//	node orchestrator.js TASK
import { randomUUID } from "node:crypto";

import { Cairn } from "cairn-client";

interface Task {
  description: string;
  briefing: string;
}

/** Stands for your own worker, which would put the briefing in its model's system prompt. */
function work(task: Task): string {
  console.log(`The worker starts with:\n${task.briefing || "(no briefing)"}\nTask: ${task.description}`);
  return "Done.";
}

const description = process.argv[2];
if (!description) {
  console.error("usage: orchestrator TASK");
  process.exit(2);
}

const cairn = new Cairn({ project: process.env.CAIRN_PROJECT || "demo", promptTimeoutMs: 2000 });
const session_id = randomUUID();
const briefing = await cairn.briefing({ session_id });
const text = work({ description, briefing: briefing.text });

// The task is left out, because a turn's prompt is taken as a person's words. `served` keeps a lesson that the
// worker merely repeats from counting as evidence for it.
cairn.publishTurn({ text, session_id, served: briefing.memories.map((memory) => memory.id) });
await cairn.close();
