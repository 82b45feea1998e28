// @mastra/core 1.85.0: The run should have gone on, but failed: on resume, inputData differs from
// the one in suspendData: {"now":"[[{}]]","then":"[{}]"}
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
  inputSchema: z.any().transform((input) => [input]),
  resumeSchema: z.enum(["0", "false"]),
  execute: async ({ inputData, resumeData, suspend, suspendData }) => {
    const input = JSON.stringify(inputData);
    if (resumeData !== undefined) compareInputs(input, suspendData?.input);
    return resumeData === undefined ? suspend({ ask: "ask1", input }) : resumeData;
  },
});
const main = createWorkflow({ id: "main", ...schemas }).then(ask1).commit();
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], resumeData: "0" });
assert.deepEqual(changed, []);
