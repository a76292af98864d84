// An MCP server behind the official TypeScript SDK's authorization server, which
// checks every OAuth request; only the storage is here. It prints its URL.
// POST /expire withdraws the access tokens, /revoke-all every token, and /count counts them.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { InvalidGrantError, InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { getOAuthProtectedResourceMetadataUrl, mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const clients = new Map(), codes = new Map(), access = new Map(), refresh = new Map();
let issued = 0;

function issue(client, resource) {
  const grant = { clientId: client.client_id, resource, scopes: [], expiresAt: Date.now() / 1000 + 3600 };
  const tokens = { access_token: randomUUID(), refresh_token: randomUUID(), token_type: "bearer", expires_in: 3600 };
  access.set(tokens.access_token, { ...grant, extra: { number: ++issued } });
  refresh.set(tokens.refresh_token, grant);
  return tokens;
}

const provider = {
  clientsStore: { getClient: (id) => clients.get(id), registerClient: (client) => clients.set(client.client_id, client) && client },
  authorize(client, params, response) {
    const code = randomUUID();
    codes.set(code, params);
    response.redirect(`${params.redirectUri}?${new URLSearchParams({ code, state: params.state })}`);
  },
  challengeForAuthorizationCode: (client, code) => codes.get(code).codeChallenge,
  exchangeAuthorizationCode: (client, code, verifier, redirect, resource) => issue(client, resource),
  exchangeRefreshToken(client, token, scopes, resource) {
    if (!refresh.delete(token)) throw new InvalidGrantError("Unknown refresh token");
    return issue(client, resource);
  },
  verifyAccessToken(token) {
    if (!access.has(token)) throw new InvalidTokenError("Unknown access token");
    return access.get(token);
  },
  revokeToken(client, { token }) {
    if (refresh.delete(token)) access.clear();
  },
};

const app = createMcpExpressApp();
const listener = app.listen(0, "127.0.0.1");
await once(listener, "listening");
const url = new URL(`http://127.0.0.1:${listener.address().port}/mcp`);
app.use(mcpAuthRouter({ provider, issuerUrl: new URL(url.origin), resourceServerUrl: url }));
app.post("/expire", (request, response) => response.end(access.clear()));
app.post("/revoke-all", (request, response) => response.end(access.clear() ?? refresh.clear()));
app.post("/count", (request, response) => response.end(`${access.size + refresh.size} tokens`));
const guard = requireBearerAuth({ verifier: provider, expectedResource: url, resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(url) });
app.post("/mcp", guard, async (request, response) => {
  const server = new McpServer({ name: "guarded", version: "1" });
  server.registerTool("whoami", {}, ({ authInfo }) => ({ content: [{ type: "text", text: `token ${authInfo.extra.number}` }] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(request, response, request.body);
});
console.log(url.href);
