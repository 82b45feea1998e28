// @mastra/core 1.31.0: task1 should not have been reached, but was.
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const ran = [];
function task(id) {
  ran.push(id);
  return "done";
}

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const if1_in = createStep({
  id: "if1_in",
  ...schemas,
  execute: async ({ inputData }) => inputData,
});
const ask1 = createStep({
  id: "ask1",
  ...schemas,
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1" }) : resumeData,
});
const fail1 = createStep({
  id: "fail1",
  ...schemas,
  execute: async () => {
    throw new Error("fail1");
  },
});
const if1_then = createWorkflow({ id: "if1_then", ...schemas }).then(ask1).then(fail1).commit();
const each1 = createWorkflow({ id: "each1", ...schemas })
  .then(if1_in)
  .branch([[async ({ inputData }) => inputData === "x2", if1_then]])
  .commit();
const each1_in = createStep({ id: "each1_in", ...schemas, execute: async () => ["x2"] });
const task1 = createStep({ id: "task1", ...schemas, execute: async () => task("task1") });
const main = createWorkflow({ id: "main", ...schemas })
  .then(each1_in)
  .foreach(each1)
  .then(task1)
  .commit();
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], resumeData: "ask1#1" });
assert.deepEqual(ran, []);
