// @mastra/core 1.4.0: ask2 has its answer and should not be listed, but still is.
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
  const ask2 = createStep({
    id: "ask2",
    ...schemas,
    execute: async ({ resumeData, suspend }) =>
      resumeData === undefined ? suspend({ ask: "ask2" }) : resumeData,
  });
  const ask3 = createStep({
    id: "ask3",
    ...schemas,
    execute: async ({ resumeData, suspend }) =>
      resumeData === undefined ? suspend({ ask: "ask3" }) : resumeData,
  });
  const set1 = createStep({
    id: "set1",
    ...schemas,
    execute: async ({ setState }) => {
      await setState({ var1: "x" });
      return {};
    },
  });
  const if1_otherwise = createWorkflow({ id: "if1_otherwise", ...schemas })
    .then(ask3)
    .then(set1)
    .commit();
  const main = createWorkflow({ id: "main", ...schemas })
    .then(ask1)
    .map(async ({ inputData }) => inputData)
    .branch([
      [async ({ inputData }) => inputData === "yes", ask2],
      [async ({ inputData }) => !(inputData === "yes"), if1_otherwise],
    ])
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
let result = await run.start({ inputData: {}, initialState: { var1: "x" } });
await restart();
run = await main.createRun({ runId: run.runId });
result = await run.resume({ step: result.suspended[0], resumeData: "yes" });
await restart();
run = await main.createRun({ runId: run.runId });
result = await run.resume({ step: result.suspended[0], resumeData: "ask2#1" });
assert.equal(result.status, "success", result.error?.message);
