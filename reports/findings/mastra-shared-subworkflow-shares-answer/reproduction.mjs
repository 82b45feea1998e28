// @mastra/core 1.85.0: task1 should have seen call2 = "ask1#2", but saw "ask1#1".
import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { cloneWorkflow, createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const seen = [];
function task(id, { saw = [] } = {}) {
  if (id === "task1") seen.push(saw[0]);
  return setImmediate("done");
}

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const ask1 = createStep({
  id: "ask1",
  ...schemas,
  execute: async ({ inputData, resumeData, suspend }) =>
    resumeData === undefined ? suspend({ ask: "ask1", lane: inputData?.lane }) : resumeData,
});
const sub2 = createWorkflow({ id: "sub2", ...schemas }).then(ask1).commit();
const call3 = cloneWorkflow(sub2, { id: "call3" });
const call3_in = createStep({
  id: "call3_in",
  ...schemas,
  execute: async ({ inputData }) => ({ sub2_input: "x", lane: [...inputData?.lane, "call3"] }),
});
const sub1 = createWorkflow({ id: "sub1", ...schemas }).then(call3_in).then(call3).commit();
const call1 = cloneWorkflow(sub1, { id: "call1" });
const call1_in = createStep({
  id: "call1_in",
  ...schemas,
  execute: async () => ({ sub1_input: "x", lane: ["call1"] }),
});
const parallel1_branch1 = createWorkflow({ id: "parallel1_branch1", ...schemas })
  .then(call1_in)
  .then(call1)
  .commit();
const call2 = cloneWorkflow(sub1, { id: "call2" });
const call2_in = createStep({
  id: "call2_in",
  ...schemas,
  execute: async () => ({ sub1_input: "x", lane: ["call2"] }),
});
const task1 = createStep({
  id: "task1",
  ...schemas,
  execute: async ({ inputData }) => task("task1", { saw: [inputData] }),
});
const parallel1_branch2 = createWorkflow({ id: "parallel1_branch2", ...schemas })
  .then(call2_in)
  .then(call2)
  .then(task1)
  .commit();
const main = createWorkflow({ id: "main", ...schemas })
  .parallel([parallel1_branch1, parallel1_branch2])
  .commit();
new Mastra({ workflows: { main }, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({
  step: result.suspended.find(([id]) => id === "parallel1_branch1"),
  resumeData: "ask1#1",
});
result = await run.resume({
  step: result.suspended.find(([id]) => id === "parallel1_branch2"),
  resumeData: "ask1#2",
});
assert.deepEqual(seen[0], "ask1#2");
