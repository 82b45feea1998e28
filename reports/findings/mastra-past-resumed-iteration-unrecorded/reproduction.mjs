// @mastra/core 1.70.0: The record should have task1 in each1[0] once, but lacks it.
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

function task() {
  return "done";
}

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const ask1 = createStep({
  id: "ask1",
  ...schemas,
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1" }) : resumeData,
});
const task1 = createStep({ id: "task1", ...schemas, execute: async () => task("task1") });
const each1 = createWorkflow({ id: "each1", ...schemas }).then(ask1).then(task1).commit();
const each1_in = createStep({ id: "each1_in", ...schemas, execute: async () => ["a"] });
const main = createWorkflow({ id: "main", ...schemas }).then(each1_in).foreach(each1).commit();
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], resumeData: "ask1#1" });
const { steps } = await main.getWorkflowRunById(run.runId);
const pattern = /^[^[]*each1\[0\][^[]*task1$/;
const stored = Object.keys(steps).flatMap((key) => (pattern.test(key) ? steps[key] : []));
assert.equal(stored.filter((step) => step?.status === "success").length, 1);
