// @mastra/core 1.0.4: The run should have gone on, but the engine crashed: Error: a suspended step
// has lost its suspend payload: ["ask1"]
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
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
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], forEachIndex: 0, resumeData: "ask1#1" });
const { steps } = result;
const suspended = result.suspended?.map(([id]) => steps[id]) ?? [];
const payloads = suspended.map((step) => step.suspendPayload);
assert.deepEqual(payloads.filter((payload) => !payload?.ask), []);
