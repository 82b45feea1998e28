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
