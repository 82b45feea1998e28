// loopcheck run --exec "node toy_adapter.mjs"
import { createInterface } from "node:readline";
import { advance, giveAnswer, newRun } from "./toy_engine.mjs";

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const receive = async () => JSON.parse((await lines.next()).value ?? "null");
const send = (message) => console.log(JSON.stringify(message));

async function runTask(step, values) {
  const saw = step.reads.map(([source, name]) => ({ value: values[`${source} ${name}`] })); // {} if undefined
  send({ type: "task", step: step.id, saw });
  return (await receive()).value;
}

function translate(block, program) {
  for (const step of block) {
    const name = step.id;
    if (step.kind === "task") program.push({ operation: "call", name, body: (values) => runTask(step, values) });
    if (step.kind === "ask") program.push({ operation: "ask", name });
    if (step.kind === "for_each") {
      const top = program.push({ operation: "next", name, items: step.items.value }) - 1;
      translate(step.body, program);
      program[top].target = program.push({ operation: "jump", target: top });
    }
  }
  return program;
}

let program, runs;

async function outcome(engineCall) {
  try {
    const step = await engineCall();
    return { type: "outcome", status: step ? "paused" : "done", pending: step ? [{ step }] : [] };
  } catch (error) {
    return { type: "crash", message: String(error) };
  }
}

const handlers = {
  hello: () => ({
    type: "engine",
    protocol: 1,
    name: "toy",
    version: "1.0",
    capabilities: { features: ["bare", "cold", "index", "null", "mixed-items", "second-run"] },
  }),
  open({ workflow, saved }) {
    program = translate(workflow.body, []);
    runs = JSON.parse(saved ?? "{}");
    return { type: "ok" };
  },
  start: ({ run }) => outcome(() => advance(program, (runs[run] = newRun()))),
  resume: ({ run, answers }) =>
    outcome(() => {
      giveAnswer(runs[run], answers[0].value);
      return advance(program, runs[run]);
    }),
  save: () => ({ type: "saved", text: JSON.stringify(runs) }),
  close: () => ({ type: "ok" }),
};

for (let request; (request = await receive()); ) send(await handlers[request.type](request));
