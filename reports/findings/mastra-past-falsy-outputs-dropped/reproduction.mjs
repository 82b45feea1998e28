// @mastra/core 1.32.1: task1 should have seen each1 = 0, but saw nothing.
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const seen = [];
function task(id, { saw = [] } = {}) {
  if (id === "task1") seen.push(saw[0]);
  return "done";
}

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const ask1 = createStep({
  id: "ask1",
  ...schemas,
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1" }) : resumeData,
});
const each1_in = createStep({ id: "each1_in", ...schemas, execute: async () => ["a"] });
const task1 = createStep({
  id: "task1",
  ...schemas,
  execute: async ({ inputData }) => task("task1", { saw: [inputData?.at?.(-1)] }),
});
const main = createWorkflow({ id: "main", ...schemas })
  .then(each1_in)
  .foreach(ask1)
  .then(task1)
  .commit();
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], resumeData: 0 });
assert.deepEqual(seen[0], 0);
