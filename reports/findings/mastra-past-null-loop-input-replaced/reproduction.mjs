// @mastra/core 1.32.1: The run should have gone on, but failed: on resume, inputData differs from
// the one in suspendData: {"now":"{}","then":"null"}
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
    return resumeData === undefined ? suspend({ ask: "ask1", input }) : resumeData;
  },
});
const main = createWorkflow({ id: "main", ...schemas })
  .dountil(ask1, async ({ iterationCount }) => iterationCount >= 2)
  .commit();
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], resumeData: null });
result = await run.resume({ step: result.suspended[0], resumeData: "ask1#2" });
assert.deepEqual(changed, []);
