// Drives a stdio server with the official TypeScript SDK. It reads a plan (see
// tsPlan in interop_test.go) from stdin, and prints what happened as JSON.
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const plan = JSON.parse(await text(process.stdin));
const seen = { steps: [], elicited: [], sampled: [], progress: [] };

const capabilities = { sampling: {} };
const handlers = {
  "sampling/createMessage": (request) => {
    seen.sampled.push(request.params);
    return { model: "test", role: "assistant", content: { type: "text", text: "sampled text" } };
  },
};
if (plan.answers?.length) {
  capabilities.elicitation = { form: {} };
  handlers["elicitation/create"] = async (request) => {
    const answer = plan.answers[seen.elicited.push(request.params) - 1];
    await setTimeout(plan.thinkMs ?? 0);
    return answer;
  };
}
if (plan.roots?.length) {
  capabilities.roots = {};
  handlers["roots/list"] = () => ({ roots: plan.roots.map((uri) => ({ uri })) });
}

const info = { name: "interop", version: "1" };
const launch = { command: plan.command[0], args: plan.command.slice(1), env: process.env, stderr: "inherit" };
const options = { onprogress: (progress) => seen.progress.push(progress) };
let client, callTool;
if (plan.sdk === "v1") {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const types = await import("@modelcontextprotocol/sdk/types.js");
  const schemas = {
    "sampling/createMessage": types.CreateMessageRequestSchema,
    "elicitation/create": types.ElicitRequestSchema,
    "roots/list": types.ListRootsRequestSchema,
  };
  client = new Client(info, { capabilities });
  for (const [method, handler] of Object.entries(handlers)) client.setRequestHandler(schemas[method], handler);
  callTool = (params) => client.callTool(params, undefined, options);
  await client.connect(new StdioClientTransport(launch));
} else {
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const mode = plan.sdk === "v2-modern" ? { pin: "2026-07-28" } : "legacy";
  client = new Client(info, { capabilities, versionNegotiation: { mode } });
  for (const [method, handler] of Object.entries(handlers)) client.setRequestHandler(method, handler);
  callTool = (params) => client.callTool(params, options);
  await client.connect(new StdioClientTransport(launch));
}

// Lists the tools until these are among them, or two minutes have passed.
client.awaitTools = async (names) => {
  for (const end = Date.now() + 120_000; ; await setTimeout(200)) {
    const list = await client.listTools();
    if (Date.now() > end || names.every((name) => list.tools.some((tool) => tool.name === name))) return list;
  }
};

async function run(step) {
  try {
    if (step.together) return await Promise.all(step.together.map(run));
    if (step.tool) return await callTool({ name: step.tool, arguments: step.arguments });
    return await client[step.method](step.arguments);
  } catch (error) {
    return { threw: String(error) };
  }
}
for (const step of plan.steps) seen.steps.push(await run(step));
await client.close();
console.log(JSON.stringify(seen));
