// The client for the conformance suite's client scenarios. It speaks stdio to
// "seatbelt wrap --url", so every HTTP request is seatbelt's own, and it runs
// "seatbelt login" when a reply says to, as a person would.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const url = process.argv[2];
const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const protocolVersion = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION;
const modern = protocolVersion >= "2026-07-28";
const clientInfo = { name: "interop", version: "1" };
const capabilities = { elicitation: {}, roots: {}, sampling: {} };

const home = mkdtempSync(join(process.env.HOME, "scenario-"));
writeFileSync(join(home, "policy.yaml"), "version: 1\ndefault: allow\n");
const env = { ...process.env, SEATBELT_HOME: home, CLIENT_SECRET: context.client_secret ?? "" };
const seatbelt = (...args) => spawn("seatbelt", args, { env, stdio: ["pipe", "pipe", "inherit"] });

async function login() {
  const args = ["login", "--no-browser", url];
  if (context.client_id) args.push("--client-id", context.client_id);
  if (context.client_secret) args.push("--client-secret-env", "CLIENT_SECRET");
  // The suite's authorization server compares this id, and does not fetch it.
  if (scenario === "auth/basic-cimd") args.push("--client-id", "https://conformance-test.local/client-metadata.json");
  const child = seatbelt(...args);
  const exited = once(child, "exit");
  for await (const line of createInterface({ input: child.stdout })) {
    if (line.startsWith("  http")) await fetch(line.trim());
  }
  return (await exited)[0] === 0;
}

// fill answers a form with its defaults.
function fill({ requestedSchema }) {
  const fields = Object.entries(requestedSchema.properties).map(([name, field]) => [name, field.default ?? true]);
  return { action: "accept", content: Object.fromEntries(fields) };
}

const proxy = seatbelt("wrap", "--url", url);
const write = (message) => proxy.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
const waiting = [];
createInterface({ input: proxy.stdout }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.method === "elicitation/create") write({ id: message.id, result: fill(message.params) });
  else if (!message.method) waiting[message.id](message);
});

let logins = 0;
async function request(method, params = {}, retry = {}) {
  const _meta = modern ? {
    "io.modelcontextprotocol/protocolVersion": protocolVersion,
    "io.modelcontextprotocol/clientInfo": clientInfo,
    "io.modelcontextprotocol/clientCapabilities": capabilities,
  } : undefined;
  const reply = await new Promise((resolve) => write({ id: waiting.push(resolve) - 1, method, params: { ...params, ...retry, _meta } }));
  if (JSON.stringify(reply).includes("seatbelt login")) {
    if (logins++ < 2 && (await login())) return request(method, params);
    throw new Error("no login");
  }
  if (reply.error?.code === -32022 && !retry.requestState && waiting.length < 3) return request(method, params);
  if (reply.result?.resultType !== "input_required") return reply.result ?? {};
  const answers = Object.entries(reply.result.inputRequests ?? {}).map(([key, asked]) => [key, fill(asked.params)]);
  return request(method, params, { inputResponses: Object.fromEntries(answers), requestState: reply.result.requestState });
}

try {
  if (modern) {
    await request("server/discover");
  } else {
    await request("initialize", { protocolVersion, clientInfo, capabilities });
    write({ method: "notifications/initialized" });
  }
  const { tools = [] } = await request("tools/list");
  const samples = { add_numbers: { a: 5, b: 3 } };
  for (const call of context.toolCalls ?? tools.map(({ name }) => ({ name, arguments: samples[name] ?? { region: "us-west1" } }))) {
    await request("tools/call", call);
  }
  if (scenario === "http-standard-headers") {
    await request("resources/read", { uri: (await request("resources/list")).resources[0].uri });
    await request("prompts/get", { name: (await request("prompts/list")).prompts[0].name });
  }
} finally {
  proxy.stdin.end();
  await once(proxy, "exit");
}
