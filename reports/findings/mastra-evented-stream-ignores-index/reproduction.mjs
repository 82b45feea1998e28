// @mastra/core 1.85.0: The run should have waited for the answer to ask1 in each1[1], but the run
// ended.
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows/evented";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const ask1 = createStep({
  id: "ask1",
  ...schemas,
  execute: async ({ inputData, resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1", lane: [inputData] }) : resumeData,
});
const each1_in = createStep({ id: "each1_in", ...schemas, execute: async () => ["a", "b"] });
const main = createWorkflow({ id: "main", ...schemas })
  .then(each1_in)
  .foreach(ask1, { concurrency: 2 })
  .commit();
const mastra = new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });
await mastra.startWorkers();

async function drained(stream) {
  await Array.fromAsync(stream.fullStream);
  return stream.result;
}

const run = await main.createRun();
let result = await drained(run.stream({ inputData: {} }));
result = await drained(run.resumeStream({
  step: result.suspended[0],
  forEachIndex: 0,
  resumeData: "ask1#1",
}));
assert.equal(result.status, "suspended", result.error?.message);
