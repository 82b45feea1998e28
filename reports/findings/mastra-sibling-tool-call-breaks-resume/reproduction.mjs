// @mastra/core 1.85.0: The run should have gone on, but failed: promise 'suspendPayload' was not
// resolved or rejected when stream finished
import assert from "node:assert/strict";
import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

function scripted(script) {
  async function doGenerate({ prompt }) {
    const lane = JSON.parse(prompt.find(({ role }) => role === "user").content[0].text);
    const results = prompt.flatMap(({ role, content }) => (role === "tool" ? content : []));
    const given = Object.fromEntries(results.map((it) => [it.toolCallId, it.output]));
    const content = (await script(given, lane)).map(([toolName, steps], position) => {
      const input = JSON.stringify({ steps, lane, position });
      return { type: "tool-call", toolCallId: steps[0], toolName, input };
    });
    const end = { finishReason: content.length ? "tool-calls" : "stop", usage: {}, warnings: [] };
    return { content, ...end };
  }
  return { specificationVersion: "v2", provider: "none", modelId: "none", doGenerate };
}
const inputSchema = z.object({ steps: z.any(), lane: z.any(), position: z.number() });
const scripted1_tool = createTool({
  id: "scripted1_tool", description: "", inputSchema,
  execute: async ({ steps, lane, position }, { agent }) => {
    if (agent.resumeData === undefined) return agent.suspend({ ask: steps[0] });
    const made = [agent.resumeData];
    return JSON.stringify(made);
  },
});
const agent1_agent = new Agent({
  id: "agent1_agent", name: "agent1_agent", instructions: "",
  model: scripted(async (given, lane) => {
    if (!given.ask1) {
      return [["scripted1_tool", ["ask1"]], ["scripted1_tool", ["ask2"]]];
    }
    return [];
  }),
  tools: { scripted1_tool },
});
const agents = { agent1_agent };
const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const agent1 = createStep({
  id: "agent1",
  ...schemas,
  execute: async ({ resumeData, suspend, suspendData }) => {
    const maxSteps = 3;
    const { answers, approval, ...target } = suspendData?.call ?? {};
    const settings = resumeData === undefined ? { maxSteps } : { ...target, maxSteps };
    let reply;
    if (resumeData === undefined) reply = agent1_agent.generate("[]", settings);
    else reply = agent1_agent.resumeGenerate(
      answers ? [...answers, resumeData] : resumeData,
      settings,
    );
    const { error, finishReason, runId, suspendPayload: waiting } = await reply;
    if (error) throw error;
    if (finishReason !== "suspended") return {};
    const { toolCallId, args, suspendPayload: asked } = waiting;
    const ask = asked?.ask ?? args.steps[0];
    const call = { runId, toolCallId, answers: asked?.answers, approval: !asked };
    return suspend({ ask, call });
  },
});
const main = createWorkflow({ id: "main", ...schemas }).then(agent1).commit();
new Mastra({ workflows: { main }, agents, storage: new InMemoryStore(), logger: false });

const run = await main.createRun();
let result = await run.start({ inputData: {} });
result = await run.resume({ step: result.suspended[0], resumeData: "ask2#1" });
assert.equal(result.status, "suspended", result.error?.message);
