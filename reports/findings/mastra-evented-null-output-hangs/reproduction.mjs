// @mastra/core 1.85.0: The run should have paused or ended, but hung: no reply in 5 s.
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows/evented";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const ask1 = createStep({
  id: "ask1",
  ...schemas,
  execute: async ({ resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1" }) : resumeData,
});
const each1_in = createStep({ id: "each1_in", ...schemas, execute: async () => ["a"] });
const main = createWorkflow({ id: "main", ...schemas }).then(each1_in).foreach(ask1).commit();
const mastra = new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });
await mastra.startWorkers();

const run = await main.createRun();
let result = await run.start({ inputData: {} });
const timer = setTimeout(() => assert.fail("the call hangs"), 3000);
result = await run.resume({ step: result.suspended[0], resumeData: null });
clearTimeout(timer);
