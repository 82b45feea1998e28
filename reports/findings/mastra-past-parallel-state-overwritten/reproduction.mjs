// @mastra/core 1.70.0: task2 should have seen var1 = "x", but saw 1.
import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const seen = [];
function task(id, { saw = [] } = {}) {
  if (id === "task2") seen.push(saw[0]);
  return setImmediate("done");
}

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const ask1 = createStep({
  id: "ask1",
  ...schemas,
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1" }) : resumeData,
});
const set1 = createStep({
  id: "set1",
  ...schemas,
  execute: async ({ setState }) => {
    await setState({ var1: "x" });
    return {};
  },
});
const parallel1_branch1 = createWorkflow({ id: "parallel1_branch1", ...schemas })
  .then(ask1)
  .then(set1)
  .commit();
const ask2 = createStep({
  id: "ask2",
  ...schemas,
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask2" }) : resumeData,
});
const task1 = createStep({ id: "task1", ...schemas, execute: async () => task("task1") });
const parallel1_branch2 = createWorkflow({ id: "parallel1_branch2", ...schemas })
  .then(ask2)
  .then(task1)
  .commit();
const task2 = createStep({
  id: "task2",
  ...schemas,
  execute: async ({ state }) => task("task2", { saw: [state?.var1] }),
});
const main = createWorkflow({ id: "main", ...schemas })
  .parallel([parallel1_branch1, parallel1_branch2])
  .then(task2)
  .commit();
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {}, initialState: { var1: 1 } });
result = await run.resume({
  step: result.suspended.find(([id]) => id === "parallel1_branch1"),
  resumeData: "ask1#1",
});
result = await run.resume({
  step: result.suspended.find(([id]) => id === "parallel1_branch2"),
  resumeData: "ask2#1",
});
assert.deepEqual(seen[0], "x");
