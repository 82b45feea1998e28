// @mastra/core 1.85.0: The run should have gone on, but the engine crashed: Error: Multiple
// suspended steps found: [ask2], [ask3]. Please specify which step to resume using the "step" [...]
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
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1" }, { resumeLabel: "ask1" }) : resumeData,
});
const ask2 = createStep({
  id: "ask2",
  ...schemas,
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask2" }, { resumeLabel: "ask2" }) : resumeData,
});
const ask3 = createStep({
  id: "ask3",
  ...schemas,
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask3" }, { resumeLabel: "ask3" }) : resumeData,
});
const main = createWorkflow({ id: "main", ...schemas }).parallel([ask1, ask2, ask3]).commit();
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
await run.start({ inputData: {} });
await run.resume({ label: "ask1", resumeData: "ask1#1" });
await assert.doesNotReject(run.resume({ label: "ask2", resumeData: "ask2#1" }));
