// @mastra/core 1.85.0: The run should have gone on, but task1, which had finished, ran again (it
// should run twice in all).
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows/evented";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const ran = [];
function task(id) {
  ran.push(id);
  return "done";
}

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const task1 = createStep({ id: "task1", ...schemas, execute: async () => task("task1") });
const ask1 = createStep({
  id: "ask1",
  ...schemas,
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1" }) : resumeData,
});
const repeat1 = createWorkflow({ id: "repeat1", ...schemas }).then(task1).then(ask1).commit();
const main = createWorkflow({ id: "main", ...schemas })
  .dountil(repeat1, async ({ iterationCount }) => iterationCount >= 2)
  .commit();
const mastra = new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });
await mastra.startWorkers();

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], resumeData: "ask1#1" });
result = await run.resume({ step: result.suspended[0], resumeData: "ask1#2" });
assert.deepEqual(ran, ["task1", "task1"]);
