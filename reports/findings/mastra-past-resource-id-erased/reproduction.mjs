// @mastra/core 1.60.0: The run's record should be readable, but reading it broke down: Error: a
// stored run has lost its resourceId: "main"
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
  const main = createWorkflow({ id: "main", ...schemas }).then(ask1).commit();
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

let run = await main.createRun({ resourceId: "user1" });
let result = await run.start({ inputData: {} });
await restart();
run = await main.createRun({ runId: run.runId });
result = await run.resume({ step: result.suspended[0], resumeData: "ask1#1" });
const { runs } = await (await storage.getStore("workflows")).listWorkflowRuns({});
const owners = runs.filter((row) => row.runId === run.runId).map((row) => row.resourceId);
assert.deepEqual(owners, Array(owners.length).fill("user1"));
