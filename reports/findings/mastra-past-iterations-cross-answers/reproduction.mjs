// @mastra/core 1.50.0: The run should have waited for the answer to ask1 in each1[1], but the run
// went on to task1.
import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const ran = [];
function task(id, { lane = [] } = {}) {
  ran.push([id, ...lane].join("/"));
  return setImmediate("done");
}

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const ask1 = createStep({
  id: "ask1",
  ...schemas,
  execute: async ({ inputData, resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1", lane: [inputData] }) : resumeData,
});
const task1 = createStep({
  id: "task1",
  ...schemas,
  execute: async ({ getInitData }) => task("task1", { lane: [getInitData()] }),
});
const each1 = createWorkflow({ id: "each1", ...schemas }).then(ask1).then(task1).commit();
const each1_in = createStep({ id: "each1_in", ...schemas, execute: async () => ["a", "b"] });
const main = createWorkflow({ id: "main", ...schemas })
  .then(each1_in)
  .foreach(each1, { concurrency: 2 })
  .commit();
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], forEachIndex: 0, resumeData: "ask1#1" });
assert.deepEqual(ran, ["task1/a"].slice(0, ran.length));
