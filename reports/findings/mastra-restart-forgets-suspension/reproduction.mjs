// @mastra/core 1.85.0: the process dies just after resume() has claimed a run, and restart()
// forgets where the run waited.
import assert from "node:assert/strict";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const workflow = (id) => createWorkflow({ id, ...schemas });
let ran = [];
const task = (id) => createStep({ id, ...schemas, execute: async () => ran.push(id) });
const execute = async ({ resumeData, suspend }) => resumeData ?? suspend({});
const ask = (id, more) => createStep({ id, ...schemas, ...more, execute });

async function boot(build, rows = []) {
  const [main, storage] = [build(workflow("main")).commit(), new InMemoryStore()];
  new Mastra({ workflows: { main }, storage, logger: false });
  const store = await storage.getStore("workflows");
  for (const { createdAt, updatedAt, ...row } of rows) await store.persistWorkflowSnapshot(row);
  return { store, run: await main.createRun({ runId: "run" }) };
}

/** A new process gets what the first write of a resume stored, restarts, and answers again. */
async function recovered(build, step) {
  const { store, run } = await boot(build);
  await run.start({ inputData: [1] });
  const [update, stored] = [store.updateWorkflowState.bind(store), Promise.withResolvers()];
  store.updateWorkflowState = async (claim) => {
    await update(claim);
    stored.resolve(JSON.stringify((await store.listWorkflowRuns({})).runs));
    await new Promise(() => {});
  };
  run.resume({ step, resumeData: "yes" });
  const next = await boot(build, JSON.parse(await stored.promise));
  ran = [];
  const { status, error } = await next.run.restart();
  const again = () => next.run.resume({ step, resumeData: "yes" }).catch(String);
  const end = status === "suspended" ? await again() : error?.message;
  return `${end?.status ?? end}; tasks after the crash: ${ran.join() || "none"}`;
}

const arms = () => [task("charge"), ask("a")].map((step) => [async () => true, step]);
const inner = () => workflow("inner").then(ask("a", { resumeSchema: z.enum(["yes"]) })).commit();
assert.deepEqual(
  {
    parallel: await recovered((main) => main.parallel([ask("a"), ask("b")]), "a"),
    branch: await recovered((main) => main.branch(arms()), "a"),
    nested: await recovered((main) => main.foreach(inner()), ["inner", "a"]),
  },
  {
    parallel: "suspended; tasks after the crash: none",
    branch: "success; tasks after the crash: none",
    nested: "success; tasks after the crash: none",
  },
);
