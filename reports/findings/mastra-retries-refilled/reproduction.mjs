// @mastra/core 1.85.0: The run should have gone on, but failed: on resume, the step got back the
// retry that it had used
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
let ask1_refilled;
const ask1 = createStep({
  id: "ask1",
  ...schemas,
  resumeSchema: z.enum(["yes", "no"]),
  retries: 1,
  execute: async ({ resumeData, suspend, retryCount }) => {
    if (retryCount === 0 && resumeData !== undefined) ask1_refilled = true;
    if (retryCount === 0) throw new Error("try again");
    if (ask1_refilled && resumeData !== undefined) throw new Error(
      "on resume, the step got back the retry that it had used",
    );
    return resumeData === undefined ? suspend({ ask: "ask1" }) : resumeData;
  },
});
const main = createWorkflow({ id: "main", ...schemas }).then(ask1).commit();
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], resumeData: "yes" });
assert.equal(result.status, "success", result.error?.message);
