// Loads the installed release of Mastra, and finds out what it offers.
import { createRequire } from "node:module";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

/** The @mastra/core that resolves from the first of these folders that has one. */
export function loadMastra(folders) {
  const require = createRequire(import.meta.url);
  const manifest = require.resolve("@mastra/core/package.json", { paths: folders });
  const load = createRequire(manifest);
  return {
    version: load(manifest).version,
    z: load("zod").z,
    Mastra: load("@mastra/core/mastra").Mastra,
    InMemoryStore: load("@mastra/core/storage").InMemoryStore,
    RequestContext: load("@mastra/core/request-context").RequestContext,
    agents: () => ({ Agent: load("@mastra/core/agent").Agent, createTool: load("@mastra/core/tools").createTool }),
    engine: (name) => load(name === "evented" ? "@mastra/core/workflows/evented" : "@mastra/core/workflows"),
  };
}

/** The names in a step's context, in the workflows module, on `Mastra` and of the in-memory store's tables. */
export async function namesInRelease(lib) {
  const workflows = lib.engine("default");
  const schemas = { inputSchema: lib.z.any(), outputSchema: lib.z.any() };
  const step = workflows.createStep({ id: "names", ...schemas, execute: async (context) => Object.keys(context) });
  const main = workflows.createWorkflow({ id: "main", ...schemas }).then(step).commit();
  const storage = new lib.InMemoryStore();
  new lib.Mastra({ workflows: { main }, storage, logger: false });
  const { result = [] } = await (await main.createRun()).start({ inputData: {} });
  const { db = {} } = await storage.getStore("workflows");
  return [...result, ...[workflows, lib.Mastra.prototype, db].flatMap(Object.getOwnPropertyNames)];
}
