// Mastra's side of the loopcheck protocol. `options.source` holds the compiled workflow.
import { createInterface } from "node:readline";
import { inspect } from "node:util";

import { Engine, loadMastra } from "./runtime.mjs";

const write = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);
const send = (message) => write(JSON.stringify(message) + "\n");

const waitingTasks = [];
let lib, engine;

function task(step, saw, lane) {
  send({ type: "task", step, saw: saw.map(toRead), lane });
  return new Promise((resolve) => waitingTasks.push(resolve));
}

function toRead(value) {
  if (value === undefined) return {};
  return isJson(value) ? { value } : { foreign: inspect(value, { breakLength: Infinity }) };
}

function isJson(value) {
  if (Array.isArray(value)) return Array.from(value).every(isJson);
  if (value === null || typeof value === "string" || typeof value === "boolean") return true;
  if (typeof value !== "object") return Number.isFinite(value);
  return [Object.prototype, null].includes(Object.getPrototypeOf(value)) && Object.values(value).every(isJson);
}

/** What a call into Mastra throws is a finding. */
async function guarded(type, call) {
  try {
    return { type, ...(await call()) };
  } catch (error) {
    return { type: "crash", message: `${error?.name ?? "Error"}: ${error?.message ?? error}` };
  }
}

const handlers = {
  hello() {
    try {
      lib = loadMastra([process.cwd()]);
    } catch (error) {
      if (error.code !== "MODULE_NOT_FOUND") throw error;
      const cause = error.message.split("\n")[0];
      throw new Error(`${cause} from ${process.cwd()}. Install it there with: npm install @mastra/core zod`);
    }
    if (parseInt(lib.version) < 1) {
      throw new Error(`@mastra/core is ${lib.version}, but 1.0 or later is needed: npm install @mastra/core@latest zod`);
    }
    return { type: "engine", protocol: 1, name: "mastra", version: lib.version, capabilities: { features: ["by-id", "cold"] } };
  },
  open({ options, saved }) {
    const build = new Function(`return ${options.source}`)();
    engine = new Engine(lib, build, options, { task });
    return guarded("ok", () => engine.open(saved));
  },
  start: ({ run }) => guarded("outcome", () => engine.start(run)),
  resume: ({ run, answers }) => guarded("outcome", () => engine.resume(run, answers[0])),
  save: () => guarded("saved", async () => ({ text: await engine.save() })),
  record: ({ run }) => guarded("record", () => engine.record(run)),
  close: () => guarded("ok", () => engine?.close()),
};

async function handle(message) {
  if (message.type === "output") return waitingTasks.shift()(message.value);
  try {
    send(await handlers[message.type](message));
  } catch (error) {
    send({ type: "error", message: error.message });
  }
}

createInterface({ input: process.stdin })
  .on("line", (line) => handle(JSON.parse(line)))
  .on("close", () => process.exit());
