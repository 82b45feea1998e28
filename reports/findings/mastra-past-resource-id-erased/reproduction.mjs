// mastra 1.60.0
// no-double-count: The engine's count of runs without their resourceId should be 0, as it is without pauses, but is 1.
//
// Workflow
//     ask1: ask
//
// Options
//     extra="resource-id"
//
// Conversation
//     1. start
//        -> paused at ask1
//     2. answer ask1 = "ask1#1" (by id, after a cold restore)
//        -> done
//
// Run it with Node 22.13 or later, in a folder that has Mastra (npm install @mastra/core zod).
// It exits with 1 if the run differs from what should happen.

function build({ flow, cloneWorkflow, step, ask, task, result, get, set, z }) {
  const ask1 = step("ask1", async (c) => ask(c, ["ask1"], { lane: [] }));
  const main = flow("main")
    .then(ask1)
    .commit();
  return { workflow: main, variables: {} };
}

const script = {
  options: {"address": "path", "listing": "result", "api": "await", "run_object": "same", "storage_version": 1, "variables": "state", "state_writer": "updateState", "ask_memory": "suspendData", "after_suspend": "return", "lone_step": "direct", "hand_over": "step", "fan_out": "parallel", "calls": "copy", "loop": "dountil", "concurrency": "all", "extra": "resource-id", "engine": "default"},
  requests: [{"run": 0}, {"run": 0, "ask": "ask1", "bare": false, "cold": true}],
  outputs: {},
  runs: [{"status": "done", "tasks": {}, "answers": {"ask1": ["ask1#1"]}, "replies": []}],
};

// Drives a compiled workflow through Mastra's API.
import { createRequire } from "node:module";
import { setImmediate } from "node:timers/promises";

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
    engine: (name) => load(name === "evented" ? "@mastra/core/workflows/evented" : "@mastra/core/workflows"),
  };
}

/** What `build` is written with. `c` is the context that Mastra passes to a step or a condition. */
function helpers(lib, options, { task, answer, noteRepeat }) {
  const { cloneWorkflow, createStep, createWorkflow } = lib.engine(options.engine);
  const schemas = { inputSchema: lib.z.any(), outputSchema: lib.z.any() };
  const settings = {
    ...(options.storage_version === 2 && { storageVersion: 2 }),
    ...(options.extra === "fewer-snapshots" && { shouldPersistSnapshot: ({ workflowStatus }) => workflowStatus !== "running" }),
  };
  const variables = options.variables === "request-context" ? inRequestContext : inState(options.state_writer);
  const inVariable = options.ask_memory === "variable";
  return {
    z: lib.z,
    cloneWorkflow,
    /** Real tasks wait for something, which lets their siblings run. */
    task: (step, saw, lane) => setImmediate(task(step, saw, lane)),
    flow: (id) => createWorkflow({ id, ...schemas, options: settings }),
    step(id, execute, resumeSchema) {
      const step = { id, ...schemas, resumeSchema, execute };
      return createStep(resumeSchema && options.extra === "transformed-input" ? withTransformedInput(lib.z, step, noteRepeat) : step);
    },
    result: (c, id) => (c.getStepResultAsync ?? c.getStepResult)(id),
    ...variables,
    /** Asks in turn. Earlier answers wait in the suspend payload or a variable. One answer is output bare, several by name. */
    async ask(c, asks, place) {
      const key = labelOf(asks[0], place.lane);
      const input = JSON.stringify(c.inputData);
      let answers = answer ? asks.map((step) => answer(step, place.lane)) : [];
      if (c.resumeData !== undefined) {
        if (c.suspendData?.input !== input) {
          throw new Error(`on resume, inputData differs from the one in suspendData: ${JSON.stringify({ now: input, then: c.suspendData?.input })}`);
        }
        const earlier = inVariable ? await variables.get(c, key) : asks.length > 1 ? (c.suspendData?.answers ?? []) : [];
        if (!earlier) throw new Error("on resume, the variable that the step wrote before it suspended is gone");
        answers = [...earlier, c.resumeData];
      }
      if (answers.length === asks.length) {
        return asks.length === 1 ? answers[0] : Object.fromEntries(asks.map((step, at) => [step, answers[at]]));
      }
      const step = asks[answers.length];
      if (inVariable) await variables.set(c, { [key]: answers });
      const suspended = await c.suspend({ step, ...place, input, answers }, { resumeLabel: labelOf(step, place.lane) });
      return options.after_suspend === "placeholder" ? "not answered yet" : suspended;
    },
  };
}

/** The step's schema wraps its input, and the step unwraps it. A second wrapping is only noted, so the run goes on. */
const withTransformedInput = (z, step, noteRepeat) => ({
  ...step,
  inputSchema: z.any().transform((input) => (input?.wrapped ? { ...input, again: true } : { wrapped: [input] })),
  execute(c) {
    if (c.inputData.again) noteRepeat();
    return step.execute(Object.create(c, { inputData: { value: c.inputData.wrapped[0] } }));
  },
});

const inState = (writer) => ({
  get: async (c, key) => (c.getState ? await c.getState() : c.state)?.[key],
  async set(c, changes) {
    await (c[writer] ?? c.setState)(changes);
    return {};
  },
});

const inRequestContext = {
  get: (c, key) => c.requestContext.get(key),
  set(c, changes) {
    for (const [key, value] of Object.entries(changes)) c.requestContext.set(key, value);
    return {};
  },
};

const labelOf = (step, lane) => [step, ...lane].join("/");

/** One Mastra instance with one workflow. */
export class Engine {
  #runs = new Map();
  #current;
  /** A run's id for each time that one of its inputs was transformed twice. */
  #repeats = [];

  /** `hooks.task` performs a task. With `hooks.answer`, asks get their answers at once and nothing pauses. */
  constructor(lib, build, options, hooks) {
    const noteRepeat = () => this.#repeats.push(this.#current);
    Object.assign(this, { lib, options }, build(helpers(lib, options, { ...hooks, noteRepeat })));
    this.resourceId = options.extra === "resource-id" ? "user1" : undefined;
    this.storage = new lib.InMemoryStore();
    this.mastra = new lib.Mastra({ workflows: { main: this.workflow }, storage: this.storage, logger: false });
  }

  async open(saved) {
    this.store = await this.storage.getStore("workflows");
    const { snapshots = [], tables = {}, repeats = [] } = JSON.parse(saved ?? "{}");
    this.#repeats = repeats;
    for (const snapshot of snapshots) await this.store.persistWorkflowSnapshot(snapshot);
    for (const [name, rows] of Object.entries(tables)) {
      for (const [key, row] of rows) this.store.db[name].set(key, withDates(row));
    }
    if (this.options.engine === "evented") await (this.mastra.startWorkers ?? this.mastra.startEventEngine).call(this.mastra);
  }

  /** The stored runs as JSON, which is how Mastra's SQL stores keep them. */
  async save() {
    const { workflowRunHeaders: headers, workflowRunEntries: entries } = this.store.db;
    const rows = headers?.size
      ? { tables: { workflowRunHeaders: [...headers], workflowRunEntries: [...entries] } }
      : { snapshots: (await this.store.listWorkflowRuns({})).runs.map(({ createdAt, updatedAt, ...row }) => row) };
    return JSON.stringify({ ...rows, repeats: this.#repeats });
  }

  async start(runId) {
    const run = await this.#run(runId, this.resourceId);
    const variables = structuredClone(this.variables);
    const input =
      this.options.variables === "request-context"
        ? { inputData: {}, requestContext: new this.lib.RequestContext(Object.entries(variables)) }
        : { inputData: {}, initialState: variables };
    return this.options.api === "stream" ? this.#streamed(run, run.stream(input)) : this.#awaited(run, "start", input);
  }

  /** An ask's id is the JSON of the arguments that address it. Without one, the answer goes bare. */
  async resume(runId, { id, value }) {
    const run = await this.#run(runId);
    const input = { ...JSON.parse(id ?? "{}"), resumeData: value };
    const streams = this.options.api === "stream" && !input.label; // resumeStream takes no label.
    return streams ? this.#streamed(run, run.resumeStream(input)) : this.#awaited(run, "resume", input);
  }

  /** The steps that the stored run lists as successful, and counts that pausing must not change. */
  async record(runId) {
    const { steps } = await this.workflow.getWorkflowRunById(runId);
    const results = Object.entries(steps ?? {}).flatMap(([key, held]) => [held].flat().map((result) => [key, result?.status]));
    const entries = results.filter(([, status]) => status === "success").map(([key]) => entryOf(key));
    const rows = this.resourceId ? (await this.store.listWorkflowRuns({})).runs : [];
    const counters = {
      "unfinished steps": results.filter(([, status]) => status === "suspended" || status === "running").length,
      "runs without their resourceId": rows.filter((row) => row.runId === runId && row.resourceId !== this.resourceId).length,
      "inputs transformed twice": this.#repeats.filter((id) => id === runId).length,
    };
    return { entries, counters };
  }

  async close() {
    if (this.options.engine === "evented") await (this.mastra.stopWorkers ?? this.mastra.stopEventEngine).call(this.mastra);
  }

  async #run(runId, resourceId) {
    this.#current = runId;
    if (this.options.run_object === "new" || !this.#runs.has(runId)) {
      this.#runs.set(runId, await this.workflow.createRun({ runId, resourceId }));
    }
    return this.#runs.get(runId);
  }

  async #awaited(run, method, input) {
    const chunks = [];
    const result = await run[method]({ ...input, outputWriter: async (chunk) => void chunks.push(chunk) });
    return this.#outcome(run, result, chunks);
  }

  async #streamed(run, stream) {
    const chunks = [];
    const read = async () => {
      for await (const chunk of stream.fullStream) chunks.push(chunk);
    };
    const [result] = await Promise.all([stream.result, read()]);
    return this.#outcome(run, result, chunks);
  }

  async #outcome(run, result, chunks) {
    const replies = chunks.map(replyIn).filter(Boolean);
    if (result.status === "success") return { status: "done", replies };
    if (result.status !== "suspended") {
      return { status: "failed", replies, error: String(result.error?.message ?? result.error ?? result.status) };
    }
    const suspended = await this.#suspendedSteps(run, result);
    return { status: "paused", replies, pending: suspended.flatMap(({ path, step }) => this.#asksAt(path, step)) };
  }

  async #suspendedSteps(run, result) {
    const { createWorkflowStateReader } = this.lib.engine("default"); // Since 1.33.
    if (this.options.listing === "state-reader" && createWorkflowStateReader) {
      return createWorkflowStateReader(await this.workflow.getWorkflowRunById(run.runId)).getSuspendedSteps();
    }
    const steps = typeof result.steps === "function" ? await result.steps() : result.steps;
    return (result.suspended ?? []).map((path) => ({ path, step: steps[path[0]] }));
  }

  /** One suspended path stands for every suspended iteration of a foreach, so those are read from its result. */
  #asksAt(path, { suspendPayload: shown, output } = {}) {
    const { foreachOutput, foreachIndex } = shown?.__workflow_meta ?? {};
    const iterations = shown?.concurrent && (this.options.engine === "evented" ? output : foreachOutput);
    const suspended = Array.isArray(iterations) ? iterations.filter(isSuspendedAsk) : [];
    const payloads = suspended.length ? suspended.map((one) => one.suspendPayload) : [shown];
    return payloads.map((payload) => {
      if (!payload?.step) throw new Error(`a suspended step has lost its suspend payload: ${JSON.stringify(path)}`);
      const { step, lane, concurrent } = payload;
      const { address } = this.options;
      let target = concurrent ?? { step: path, forEachIndex: address === "path-and-index" ? foreachIndex : undefined };
      if (address === "label" || concurrent?.needsLabel) target = { label: labelOf(step, lane) };
      return { step, lane: lane.map(String), id: JSON.stringify(target) };
    });
  }
}

/** Early 1.x releases keep only the first iteration's payload, and so list one at a time. */
const isSuspendedAsk = (iteration) => iteration?.status === "suspended" && iteration.suspendPayload?.step;

const withDates = (row) => (row.createdAt ? { ...row, createdAt: new Date(row.createdAt), updatedAt: new Date(row.updatedAt) } : row);

/** Each enclosing workflow may wrap a step's chunk once more. */
const replyIn = (chunk) => chunk && (chunk.reply ?? replyIn(chunk.payload?.output));

/** A key such as "loop1[2].call1_task1" as a step and a path. */
function entryOf(key) {
  const path = [...key.matchAll(/(\w+)\[(\d+)\]/g)].map(([, loop, index]) => [loop, Number(index)]);
  return [key.split(".").at(-1).replace(/^.*\d_/, ""), path];
}

// Holds the conversation, answers any asks that remain, and compares what happened with what should have.
import { isDeepStrictEqual } from "node:util";

const show = (value) => JSON.stringify(value, (_, part) => (part === undefined ? "<missing>" : part));
const placeOf = (step, lane) => [step, ...lane].join("/");

/** One run's script, and what it has done so far. */
class Run {
  saw = {};
  answered = {};
  replies = [];
  outcome = { status: "not started" };

  constructor(expected, number) {
    Object.assign(this, { expected, name: `run${number + 1}` });
  }

  get pending() {
    return this.outcome.status === "paused" ? this.outcome.pending : [];
  }

  nextAnswer(step, lane) {
    const place = placeOf(step, lane);
    this.answered[place] = (this.answered[place] ?? 0) + 1;
    const answer = this.expected.answers[place]?.[this.answered[place] - 1];
    if (answer === undefined) throw new Error(`${place} is asked more often than it should be`);
    return structuredClone(answer);
  }

  *differences() {
    const { status, tasks, answers, replies } = this.expected;
    const compare = (what, right, actual) =>
      isDeepStrictEqual(right, actual) ? [] : [`${this.name}: ${what} should be ${show(right)}, not ${show(actual)}`];
    yield* compare("the final status", status, this.outcome.status);
    for (const [place, values] of Object.entries(answers)) {
      yield* compare(`the number of answers that ${place} waited for`, values.length, this.answered[place] ?? 0);
    }
    for (const place of Object.keys({ ...tasks, ...this.saw })) {
      yield* compare(`what the executions of ${place} read`, tasks[place] ?? [], this.saw[place] ?? []);
    }
    yield* compare("the replies", replies.toSorted(), this.replies.toSorted());
  }
}

class Conversation {
  problems = [];

  constructor(lib, build, script, pauses) {
    Object.assign(this, { lib, build, script, pauses, runs: script.runs.map((run, at) => new Run(run, at)) });
    this.log = pauses ? console.log : () => {};
  }

  async open(saved) {
    const task = (step, saw, lane) => {
      this.log(`    ${placeOf(step, lane)} reads ${show(saw)}`);
      (this.current.saw[placeOf(step, lane)] ??= []).push(structuredClone(saw));
      const output = this.script.outputs[step];
      return structuredClone("read" in output ? (saw[output.read] ?? null) : output.value);
    };
    const answer = this.pauses ? undefined : (step, lane) => this.current.nextAnswer(step, lane);
    this.engine = new Engine(this.lib, this.build, this.script.options, { task, answer });
    await this.engine.open(saved);
  }

  async send({ run: number, ask: place, bare, cold }) {
    const run = (this.current = this.runs[number]);
    const ask = run.pending.find(({ step, lane }) => placeOf(step, lane) === place);
    if (place && !ask) return;
    if (cold) {
      this.log("the stored runs are saved as JSON and loaded into a new Mastra instance");
      const saved = await this.engine.save();
      await this.engine.close();
      await this.open(saved);
    }
    const others = run.pending.filter((other) => other !== ask);
    if (ask) {
      const answer = { id: bare && !others.length ? null : ask.id, value: run.nextAnswer(ask.step, ask.lane) };
      this.log(`${run.name}: resume ${place} with ${show(answer.value)}, addressed by ${answer.id ?? "nothing"}`);
      run.outcome = await this.engine.resume(run.name, answer);
    } else {
      this.log(`${run.name}: start`);
      run.outcome = await this.engine.start(run.name);
    }
    run.replies.push(...run.outcome.replies);
    const listed = run.pending.map(({ step, lane }) => placeOf(step, lane));
    this.log(`  -> ${run.outcome.status} ${run.outcome.error ? show(run.outcome.error) : listed.join(", ")}`);
    if (new Set(listed).size < listed.length) this.problems.push(`${run.name}: an ask is listed twice`);
    for (const other of others.filter(({ id }) => !run.pending.some((still) => still.id === id))) {
      this.problems.push(`${run.name}: ${placeOf(other.step, other.lane)} is no longer listed, but was not answered`);
    }
  }

  /** Returns the stored record of the first run. */
  async hold(requests) {
    await this.open(null);
    for (const request of requests) await this.send(request);
    for (const [number, run] of this.runs.entries()) {
      if (run.outcome.status === "not started") await this.send({ run: number });
      while (run.pending.length) await this.send({ run: number, ask: placeOf(run.pending[0].step, run.pending[0].lane) });
      this.problems.push(...run.differences());
    }
    const { entries, counters } = await this.engine.record(this.runs[0].name);
    return { tasks: entries.filter(([step]) => step in this.script.outputs).map(show).sort(), ...counters };
  }
}

async function replay(build, script) {
  const lib = loadMastra([process.cwd(), import.meta.dirname]);
  console.log(`@mastra/core ${lib.version}`);
  const conversation = new Conversation(lib, build, script, true);
  const { problems } = conversation;
  const finish = () => {
    console.log(problems.length ? problems.map((problem) => `WRONG: ${problem}`).join("\n") : "All is as it should be.");
    process.exit(problems.length ? 1 : 0);
  };
  setTimeout(() => finish(problems.push("the run hangs")), 15_000);
  try {
    const record = await conversation.hold(script.requests);
    const unpaused = problems.length ? record : await new Conversation(lib, build, script, false).hold([]);
    if (!isDeepStrictEqual(record, unpaused)) {
      problems.push(`the stored run should hold ${show(unpaused)}, as it does without pauses, not ${show(record)}`);
    }
  } catch (error) {
    problems.push(show(String(error)));
  }
  finish();
}

await replay(build, script);
