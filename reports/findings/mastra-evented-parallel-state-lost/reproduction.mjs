// @mastra/core 1.85.0: task1 should have seen var1 = "new", but saw "old".
import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows/evented";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const seen = [];
function task(id, { saw = [] } = {}) {
  if (id === "task1") seen.push(saw[0]);
  return setImmediate("done");
}

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const set1 = createStep({
  id: "set1",
  ...schemas,
  execute: async ({ updateState }) => {
    await updateState({ var1: "new" });
    return {};
  },
});
const ask1 = createStep({
  id: "ask1",
  ...schemas,
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1" }) : resumeData,
});
const task1 = createStep({
  id: "task1",
  ...schemas,
  execute: async ({ getState }) => task("task1", { saw: [(await getState())?.var1] }),
});
const parallel1_branch1 = createWorkflow({ id: "parallel1_branch1", ...schemas })
  .then(set1)
  .then(ask1)
  .then(task1)
  .commit();
const task2 = createStep({ id: "task2", ...schemas, execute: async () => task("task2") });
const main = createWorkflow({ id: "main", ...schemas })
  .parallel([parallel1_branch1, task2])
  .commit();
const mastra = new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });
await mastra.startWorkers();

const run = await main.createRun();
let result = await run.start({ inputData: {}, initialState: { var1: "old" } });
result = await run.resume({
  step: result.suspended.find(([id]) => id === "parallel1_branch1"),
  resumeData: "ask1#1",
});
assert.deepEqual(seen[0], "new");
