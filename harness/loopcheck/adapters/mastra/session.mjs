// Drives a compiled workflow through Mastra's API. export/calls.py writes the same calls out in a straight line.
import { setImmediate } from "node:timers/promises";

/** One Mastra instance with one workflow. */
export class MastraSession {
  #runs = new Map();
  /** The suspended paths that each run last listed, which its caller keeps until the next answer. */
  #paths = {};
  /** For each run, the first resumed step's input that was not the one that it suspended with. */
  #changedInputs = {};
  /** For each run, the request context that its next answer brings. */
  #amendments = {};
  #current;

  constructor(lib, options, variables, { task, write }) {
    const { cloneWorkflow, createStep, createWorkflow } = lib.engine(options.engine);
    const compareInputs = (now, then) => {
      if (now !== then) this.#changedInputs[this.#current] ??= JSON.stringify({ now, then });
    };
    const names = { cloneWorkflow, createStep, createWorkflow, z: lib.z, task, compareInputs, setImmediate, ...lib.agents() };
    const body = `${options.source}\nreturn { main, agents: typeof agents === "undefined" ? {} : agents };`;
    const { main, agents } = new Function(...Object.keys(names), body)(...Object.values(names));
    this.workflow = main;
    Object.assign(this, { lib, options, variables, write, resourceId: options.resource_id ?? undefined });
    this.storage = new lib.InMemoryStore();
    this.mastra = new lib.Mastra({ workflows: { main }, agents, storage: this.storage, logger: false });
  }

  async open(saved) {
    this.store = await this.storage.getStore("workflows");
    const { snapshots = [], tables = {}, paths = {}, changedInputs = {}, amendments = {} } = JSON.parse(saved ?? "{}");
    this.#paths = paths;
    this.#changedInputs = changedInputs;
    this.#amendments = amendments;
    for (const snapshot of snapshots) await this.store.persistWorkflowSnapshot(snapshot);
    for (const [name, rows] of Object.entries(tables)) {
      for (const [key, row] of rows) this.store.db[name].set(key, withDates(row));
    }
    if (this.options.reports_writes) reportWrites(this.store, this.write);
    if (this.options.engine === "evented") await (this.mastra.startWorkers ?? this.mastra.startEventEngine).call(this.mastra);
  }

  /** The stored runs as JSON, which is how Mastra's SQL stores keep them. */
  async save() {
    const { workflowRunHeaders: headers, workflowRunEntries: entries, workflows } = this.store.db;
    const rows = headers?.size
      ? { tables: { workflowRunHeaders: [...headers], workflowRunEntries: [...entries], workflows: [...workflows] } }
      : { snapshots: (await this.store.listWorkflowRuns({})).runs.map(({ createdAt, updatedAt, ...row }) => row) };
    return JSON.stringify({ ...rows, paths: this.#paths, changedInputs: this.#changedInputs, amendments: this.#amendments });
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

  /**
   * An ask's id is the JSON of its label, or of its name, the top-level step that it is under and any `forEachIndex`.
   * A path would not do: it is opaque, so it may change while the ask is open. Without an id, the answer goes bare.
   */
  async resume(runId, answer) {
    const outcome = await this.#answer(await this.#run(runId), answer, this.options.api);
    delete this.#amendments[runId];
    return outcome;
  }

  /** Both calls start together, so both find the run suspended, and only Mastra's claim keeps them apart. */
  async overlap(runId, ...answers) {
    const run = await this.#run(runId);
    const [first, second] = await Promise.all(answers.map((answer) => this.#answer(run, answer, "await").catch(refusal)));
    delete this.#amendments[runId];
    return { first, second, after: await this.#standing(run) };
  }

  /** A run that is not active has lost the answer, or had already come to rest. */
  async recover(runId) {
    const run = await this.#run(runId);
    const { status } = await this.workflow.getWorkflowRunById(runId);
    const waitedAt = JSON.stringify(this.#paths[runId]);
    const outcome = await (status === "running" ? this.#awaited(run, "restart", {}) : this.#standing(run));
    // An amendment came with the answer, so it is sent again only if that is.
    if (JSON.stringify(this.#paths[runId]) !== waitedAt) delete this.#amendments[runId];
    return outcome;
  }

  async amend(runId, variable, value) {
    this.#amendments[runId] = { ...this.#amendments[runId], [variable]: value };
    return this.#standing(await this.#run(runId));
  }

  async #standing(run) {
    return this.#outcome(run, await this.workflow.getWorkflowRunById(run.runId), [], true);
  }

  async #answer(run, { id, value }, api) {
    const { runId } = run;
    const { ask, under, ...address } = JSON.parse(id ?? "{}");
    const path = under && { step: this.#paths[runId].find(([first]) => first === under) };
    const input = { ...path, ...address, resumeData: value };
    if (this.#amendments[runId]) input.requestContext = new this.lib.RequestContext(Object.entries(this.#amendments[runId]));
    const streams = api === "stream" && !input.label; // resumeStream takes no label.
    return streams ? this.#streamed(run, run.resumeStream(input)) : this.#awaited(run, "resume", input);
  }

  /** The steps that the stored run lists as successful. What is wrong whatever happens without pauses is thrown. */
  async record(runId) {
    const rows = this.resourceId ? (await this.store.listWorkflowRuns({})).runs : [];
    const orphan = rows.find((row) => row.runId === runId && row.resourceId !== this.resourceId);
    if (orphan) throw new Error(`a stored run has lost its resourceId: ${JSON.stringify(orphan.workflowName)}`);
    const keysOf = keysByStatus(await this.workflow.getWorkflowRunById(runId));
    const [waiting] = keysOf("suspended");
    if (waiting && !this.#changedInputs[runId]) {
      throw new Error(`the run has ended, but a step is stored as suspended: ${JSON.stringify(waiting)}`);
    }
    return { entries: keysOf("success").map(entryOf), counters: { "unfinished steps": keysOf("running").length } };
  }

  /** A paused run as it is stored. Releases without a state reader list no asks there. */
  async views(runId) {
    if (!this.options.views) return [];
    const state = await this.workflow.getWorkflowRunById(runId);
    const suspended = this.lib.engine("default").createWorkflowStateReader?.(state).getSuspendedSteps();
    const pending = suspended?.flatMap(({ path, step }) => this.#asksAt(path, step));
    return [{ name: "stored", pending, record: { entries: keysByStatus(state)("success").map(entryOf) } }];
  }

  /** A global hook keeps each Mastra instance alive until it is shut down, and in early releases for ever. */
  async close() {
    await this.mastra.shutdown({ drainTimeout: 0 });
    await this.store.dangerouslyClearAll();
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

  async #outcome(run, result, chunks, stored = this.options.uses_state_reader) {
    const replies = chunks.map(replyIn).filter(Boolean);
    const changed = this.#changedInputs[run.runId];
    // A transform that is repeated would cut short most cases that have one, so those first go on to their end.
    if (changed && (this.options.extra !== "transformed-input" || result.status === "success")) {
      return { status: "failed", replies, error: `on resume, inputData differs from the one in suspendData: ${changed}` };
    }
    if (result.status === "success") return { status: "done", replies };
    if (result.status !== "suspended") {
      return { status: "failed", replies, error: String(result.error?.message ?? result.error ?? result.status) };
    }
    const suspended = await this.#suspendedSteps(run, result, stored);
    this.#paths[run.runId] = suspended.map(({ path }) => path);
    return { status: "paused", replies, pending: suspended.flatMap(({ path, step }) => this.#asksAt(path, step)) };
  }

  async #suspendedSteps(run, result, stored) {
    if (stored) {
      const state = await this.workflow.getWorkflowRunById(run.runId);
      return this.lib.engine("default").createWorkflowStateReader(state).getSuspendedSteps();
    }
    const steps = typeof result.steps === "function" ? await result.steps() : result.steps;
    return (result.suspended ?? []).map((path) => ({ path, step: steps[path[0]] }));
  }

  /** One suspended path stands for many iterations of a foreach, so those are read from its result. */
  #asksAt(path, { suspendPayload: shown, output } = {}) {
    if (!shown?.ask) throw new Error(`a suspended step has lost its suspend payload: ${JSON.stringify(path)}`);
    const { address, engine, indexes } = this.options;
    const { foreachOutput, foreachIndex } = shown.__workflow_meta ?? {};
    const iterations = labelOf(shown) in indexes && (engine === "evented" ? output : foreachOutput);
    const waiting = Array.isArray(iterations) ? iterations.filter(isSuspendedAsk).map((one) => one.suspendPayload) : [];
    const onPath = waiting.find((payload) => labelOf(payload) === labelOf(shown)) ?? waiting[0];
    return (waiting.length ? waiting : [shown]).flatMap((payload) => {
      const label = labelOf(payload);
      const listed = (target) => ({ step: payload.ask, lane: laneOf(payload), id: JSON.stringify(target) });
      if (address === "label" || indexes[label] === null) return listed({ label });
      // An iteration that waits at another step than the path's has to wait for a path of its own.
      if (onPath && innerPath(payload) !== innerPath(onPath)) return [];
      const forEachIndex = indexes[label] ?? (address === "path-and-index" ? foreachIndex : undefined);
      return listed({ ask: label, under: path[0], forEachIndex });
    });
  }
}

function refusal(error) {
  if (!["WORKFLOW_RESUME_ALREADY_CLAIMED", "WORKFLOW_RUN_NOT_SUSPENDED"].includes(error.id)) throw error;
  return { status: "refused", error: error.message };
}

/** Leases are left out, since they are not saved. */
function reportWrites(store, write) {
  const names = Object.getOwnPropertyNames(Object.getPrototypeOf(store));
  for (const name of names.filter((it) => /^(update|write|append|merge|persist|delete)Workflow/.test(it))) {
    const method = store[name].bind(store);
    store[name] = async (input) => write(() => method(input));
  }
}

function keysByStatus({ steps }) {
  const results = Object.entries(steps ?? {}).flatMap(([key, held]) => [held].flat().map((result) => [key, result?.status]));
  return (wanted) => results.filter(([, status]) => status === wanted).map(([key]) => key);
}

const laneOf = ({ lane = [] }) => lane.map(String);
const labelOf = (payload) => [payload.ask, ...laneOf(payload)].join("/");
const innerPath = (payload) => JSON.stringify(payload.__workflow_meta?.path);

/** Early 1.x releases keep only the first iteration's payload, and so list one at a time. */
const isSuspendedAsk = (iteration) => iteration?.status === "suspended" && iteration.suspendPayload?.ask;

const withDates = (row) => (row.createdAt ? { ...row, createdAt: new Date(row.createdAt), updatedAt: new Date(row.updatedAt) } : row);

/** Each enclosing workflow may wrap a step's chunk once more. */
const replyIn = (chunk) => chunk && (chunk.reply ?? replyIn(chunk.payload?.output));

/** A key such as "loop1[2].call1_task1" as a step and a path. */
function entryOf(key) {
  const path = [...key.matchAll(/(\w+)\[(\d+)\]/g)].map(([, loop, index]) => [loop, Number(index)]);
  return [key.split(".").at(-1).replace(/^.*\d_/, ""), path];
}
