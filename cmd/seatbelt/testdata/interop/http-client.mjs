// Usage: http-client.mjs v1|v2 URL TOKEN. Calls tools of the reference
// "everything" server with the official TypeScript SDK, and prints what it saw.
const [sdk, url, token] = process.argv.slice(2);
const v1 = sdk === "v1";
const { Client } = await import(v1 ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StreamableHTTPClientTransport } = await import(v1 ? "@modelcontextprotocol/sdk/client/streamableHttp.js" : "@modelcontextprotocol/client");
const sampling = v1 ? (await import("@modelcontextprotocol/sdk/types.js")).CreateMessageRequestSchema : "sampling/createMessage";

const seen = { errors: [], progress: [], results: [] };
const client = new Client({ name: "interop", version: "1" }, { capabilities: { sampling: {} }, versionNegotiation: { mode: "auto" } });
client.setRequestHandler(sampling, () => ({ model: "test", role: "assistant", content: { type: "text", text: "sampled text" } }));
const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } });
await client.connect(transport);
client.onerror = (error) => seen.errors.push(String(error));
const options = { onprogress: ({ progress }) => seen.progress.push(progress) };
for (const [name, args] of Object.entries({
  "trigger-long-running-operation": { duration: 0.2, steps: 2 },
  "trigger-sampling-request": { prompt: "Hello" },
  "get-env": {},
})) {
  const params = { name, arguments: args };
  seen.results.push(await (v1 ? client.callTool(params, undefined, options) : client.callTool(params, options)));
}
console.log(JSON.stringify(seen));
await transport.terminateSession();
await client.close();
