// @mastra/core 1.32.1: The run should have gone on, but the engine crashed: TypeError: Cannot read
// properties of undefined (reading 'length')
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

function boot(storage) {
  const schemas = { inputSchema: z.any(), outputSchema: z.any() };
  const ask1 = createStep({
    id: "ask1",
    ...schemas,
    execute: async ({ resumeData, suspend }) =>
      resumeData === undefined ? suspend({ ask: "ask1" }) : resumeData,
  });
  const main = createWorkflow({ id: "main", ...schemas })
    .map(async () => ["a"])
    .foreach(ask1)
    .commit();
  new Mastra({ workflows: { main }, storage, logger: false });
  return main;
}
let storage = new InMemoryStore();
let main = boot(storage);

// Only the stored rows remain, passed through JSON as in a database.
async function restart() {
  const { runs } = await (await storage.getStore("workflows")).listWorkflowRuns({});
  storage = new InMemoryStore();
  main = boot(storage);
  for (const { createdAt, updatedAt, ...row } of JSON.parse(JSON.stringify(runs))) {
    await (await storage.getStore("workflows")).persistWorkflowSnapshot(row);
  }
}

let run = await main.createRun();
let result = await run.start({ inputData: {} });
await restart();
run = await main.createRun({ runId: run.runId });
await assert.doesNotReject(run.resume({ step: result.suspended[0], resumeData: "ask1#1" }));
