// @mastra/core 1.85.0: The run should have gone on, but failed: Nested workflow run id not found:
// [...]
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
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1" }) : resumeData,
});
const each1_out = createStep({
  id: "each1_out",
  ...schemas,
  execute: async ({ getInitData }) => getInitData()?.each1_index,
});
const each1 = createWorkflow({ id: "each1", ...schemas }).then(ask1).then(each1_out).commit();
const each1_in = createStep({
  id: "each1_in",
  ...schemas,
  execute: async () => ["a"].map((item, index) => ({ each1_item: item, each1_index: index })),
});
const main = createWorkflow({ id: "main", ...schemas }).then(each1_in).foreach(each1).commit();
const mastra = new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });
await mastra.startWorkers();

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], resumeData: "ask1#1" });
assert.equal(result.status, "success", result.error?.message);
