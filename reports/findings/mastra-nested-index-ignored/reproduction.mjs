// @mastra/core 1.85.0: The run should have waited for the answer to ask1 in call1 > each1[1], but
// the run ended.
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const call1_ask1 = createStep({
  id: "call1_ask1",
  ...schemas,
  execute: async ({ inputData, resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1", lane: ["call1", inputData] }) : resumeData,
});
const call1_each1_in = createStep({
  id: "call1_each1_in",
  ...schemas,
  execute: async () => ["a", "b"],
});
const call1_sub1 = createWorkflow({ id: "call1_sub1", ...schemas })
  .then(call1_each1_in)
  .foreach(call1_ask1, { concurrency: 2 })
  .commit();
const call1_in = createStep({ id: "call1_in", ...schemas, execute: async () => "x" });
const main = createWorkflow({ id: "main", ...schemas }).then(call1_in).then(call1_sub1).commit();
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], forEachIndex: 0, resumeData: "ask1#1" });
assert.equal(result.status, "suspended", result.error?.message);
