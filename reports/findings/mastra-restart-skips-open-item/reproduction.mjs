// @mastra/core 1.85.0: the process dies while one item of a foreach is resumed, and restart()
// skips the other's ask.
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const schemas = { inputSchema: z.any(), outputSchema: z.any() };

async function boot(rows = []) {
  const execute = async ({ resumeData, suspend }) => resumeData ?? suspend({});
  const ask = createStep({ id: "ask", ...schemas, execute });
  const main = createWorkflow({ id: "main", ...schemas }).foreach(ask, { concurrency: 2 }).commit();
  const storage = new InMemoryStore();
  new Mastra({ workflows: { main }, storage, logger: false });
  const store = await storage.getStore("workflows");
  for (const { createdAt, updatedAt, ...row } of rows) await store.persistWorkflowSnapshot(row);
  const stored = async () => JSON.parse(JSON.stringify((await store.listWorkflowRuns({})).runs));
  return { store, stored, run: await main.createRun({ runId: "run" }) };
}

const first = await boot();
await first.run.start({ inputData: ["a", "b"] });

// The second process dies after it has stored one snapshot of the resume.
const second = await boot(await first.stored());
const persist = second.store.persistWorkflowSnapshot.bind(second.store);
const left = Promise.withResolvers();
second.store.persistWorkflowSnapshot = async (snapshot) => {
  await persist(snapshot);
  left.resolve(await second.stored());
  await new Promise(() => {});
};
second.run.resume({ forEachIndex: 0, resumeData: "yes to a" });

const third = await boot(await left.promise);
const { status, result } = await third.run.restart();
assert.equal(status, "suspended", `b has no answer, but the result is ${JSON.stringify(result)}`);
