// @mastra/core 1.50.0: The run should have gone on, but failed: on resume, inputData differs from
// the one in suspendData: {"now":"\"b\"","then":"\"a\""}
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const changed = [];
function compareInputs(now, then) {
  if (now !== then) changed.push({ now, then });
}

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const ask1 = createStep({
  id: "ask1",
  ...schemas,
  execute: async ({ inputData, resumeData, suspend, suspendData }) => {
    const input = JSON.stringify(inputData);
    if (resumeData !== undefined) compareInputs(input, suspendData?.input);
    return resumeData === undefined
      ? suspend({ ask: "ask1", lane: [inputData], input })
      : resumeData;
  },
});
const each1_in = createStep({ id: "each1_in", ...schemas, execute: async () => ["a", "b"] });
const main = createWorkflow({ id: "main", ...schemas })
  .then(each1_in)
  .foreach(ask1, { concurrency: 2 })
  .commit();
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], forEachIndex: 1, resumeData: "ask1#2" });
assert.deepEqual(changed, []);
