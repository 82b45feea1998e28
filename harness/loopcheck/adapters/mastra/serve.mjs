// Mastra's side of the loopcheck protocol. `options.source` holds the compiled workflow.
import { readSync, writeFileSync } from "node:fs";
import { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { inspect } from "node:util";

import { loadMastra, namesInRelease } from "./release.mjs";
import { MastraSession } from "./session.mjs";

// Reads and writes block, so the harness's timing cannot change the order in which Mastra runs concurrent steps.
// Node's own streams would make the pipes non-blocking, and let libraries print into the protocol.
Object.defineProperties(process, { stdin: { value: Readable.from([]) }, stdout: { value: process.stderr } });

const buffer = Buffer.alloc(2 ** 16);
let lib, session, reporter;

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

/**
 * What one session's steps and store report. After its close or its scripted death they wait for ever: an error would
 * let Mastra note a failure in objects that its in-memory store shares, which no dead process can.
 */
class Reporter {
  #death = Promise.withResolvers();
  isOpen = true;

  /** Real tasks wait for something, which lets their siblings run. */
  task = (step, { saw = [], lane = [] } = {}) => this.#report({ type: "task", step, saw: saw.map(toRead), lane }, setImmediate);
  write = (store) => this.#report({ type: "write" }, store);
  unlessDead = (outcome) => Promise.race([this.#death.promise, outcome]);

  #report(message, then) {
    if (this.isOpen) {
      send(message);
      const { type, value } = receive();
      if (type !== "died") return then(value);
      this.isOpen = false;
      this.#death.resolve({ status: "failed" });
    }
    return new Promise(() => {});
  }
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
  async hello() {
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
    const capabilities = { features: ["by-id", "cold"], options: { names_in_release: await namesInRelease(lib) } };
    return { type: "engine", protocol: 1, name: "mastra", version: lib.version, capabilities };
  },
  open({ workflow, options, saved }) {
    if (reporter) reporter.isOpen = false;
    reporter = new Reporter();
    session = new MastraSession(lib, options, workflow.variables ?? {}, reporter);
    return guarded("ok", () => session.open(saved));
  },
  start: ({ run }) => guarded("outcome", () => session.start(run)),
  resume: ({ run, answers }) => guarded("outcome", () => reporter.unlessDead(session.resume(run, answers[0]))),
  recover: ({ run }) => guarded("outcome", () => session.recover(run)),
  overlap: ({ run, first, second }) => guarded("overlapped", () => session.overlap(run, first[0], second[0])),
  amend: ({ run, variable, value }) => guarded("outcome", () => session.amend(run, variable, value)),
  save: () => guarded("saved", async () => ({ text: await session.save() })),
  record: ({ run }) => guarded("record", () => session.record(run)),
  views: ({ run }) => guarded("views", async () => ({ views: await session.views(run) })),
  close: () => guarded("ok", () => session?.close()),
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
