// A toy workflow engine with one bug. A program is a flat list of instructions, and a run is a plain object.

export const newRun = () => ({ at: 0, values: {}, counters: {} });

/** Go on until a question, whose name is returned, or to the end. */
export async function advance(program, run) {
  while (run.at < program.length) {
    const { operation, name, body, items, target } = program[run.at++];
    if (operation === "ask") return (run.asking = name);
    if (operation === "call") run.values[`output ${name}`] = await body(run.values);
    if (operation === "jump") run.at = target;
    if (operation === "next") {
      const index = run.counters[name] ?? 0;
      delete run.counters[name];
      if (index === items.length) {
        run.at = target;
      } else {
        run.values[`item ${name}`] = items[index];
        run.values[`index ${name}`] = index;
        run.counters[name] = index + 1;
      }
    }
  }
  return null;
}

export function giveAnswer(run, answer) {
  run.values[`output ${run.asking}`] = answer || null;
}
