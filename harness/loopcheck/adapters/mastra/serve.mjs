// Mastra's side of the loopcheck protocol. `options.source` holds the compiled workflow.
import { readSync, writeFileSync } from "node:fs";
import { Readable } from "node:stream";
import { inspect } from "node:util";

import { Engine, loadMastra } from "./runtime.mjs";

// Reads and writes block, so the harness's timing cannot change the order in which Mastra runs concurrent steps.
// Node's own streams would make the pipes non-blocking, and let libraries print into the protocol.
Object.defineProperties(process, { stdin: { value: Readable.from([]) }, stdout: { value: process.stderr } });

const buffer = Buffer.alloc(2 ** 16);
let lib, engine;

const send = (message) => writeFileSync(1, JSON.stringify(message) + "\n");

/** The harness sends one line and then waits, so a chunk that ends in a newline ends the message. */
function receive() {
  const chunks = [];
  while (chunks.at(-1)?.at(-1) !== 0x0a) {
    const length = readSync(0, buffer);
    if (!length) process.exit();
    chunks.push(Buffer.from(buffer.subarray(0, length)));
  }
  return JSON.parse(Buffer.concat(chunks));
}

function task(step, saw, lane) {
  send({ type: "task", step, saw: saw.map(toRead), lane });
  return receive().value;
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
    // What an earlier session left running must not report into this one.
    const taskWhileOpen = (...report) => (engine === opened ? task(...report) : new Promise(() => {}));
    const opened = (engine = new Engine(lib, build, options, { task: taskWhileOpen }));
    return guarded("ok", () => engine.open(saved));
  },
  start: ({ run }) => guarded("outcome", () => engine.start(run)),
  resume: ({ run, answers }) => guarded("outcome", () => engine.resume(run, answers[0])),
  save: () => guarded("saved", async () => ({ text: await engine.save() })),
  record: ({ run }) => guarded("record", () => engine.record(run)),
  close: () => guarded("ok", () => engine?.close()),
};

// While this timer runs, a promise that never settles is a hang and not a silent exit.
setInterval(() => {}, 60_000);

for (;;) {
  const request = receive();
  try {
    send(await handlers[request.type](request));
  } catch (error) {
    send({ type: "error", message: error.message });
  }
}
