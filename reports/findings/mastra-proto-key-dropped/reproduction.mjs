// @mastra/core 1.85.0: task1 should have seen ask1 = {"__proto__": 1}, but saw {}.
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const seen = [];
function task(id, { saw = [] } = {}) {
  if (id === "task1") seen.push(structuredClone(saw[0]));
  return "done";
}

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const ask1 = createStep({
  id: "ask1",
  ...schemas,
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1" }) : resumeData,
});
const ask2 = createStep({
  id: "ask2",
  ...schemas,
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask2" }) : resumeData,
});
const task1 = createStep({
  id: "task1",
  ...schemas,
  execute: async ({ getStepResultAsync }) =>
    task("task1", { saw: [await getStepResultAsync("ask1")] }),
});
const main = createWorkflow({ id: "main", ...schemas }).then(ask1).then(ask2).then(task1).commit();
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], resumeData: { ["__proto__"]: 1 } });
result = await run.resume({ step: result.suspended[0], resumeData: "ask2#1" });
assert.deepEqual(seen[0], { ["__proto__"]: 1 });
