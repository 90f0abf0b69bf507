// An MCP server that knows only the handshake era, built with the official npm package. It wants a key.

import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const sessions = new Map();

async function newSession() {
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, transport),
    onsessionclosed: (id) => sessions.delete(id),
  });
  const server = new Server({ name: "greeter", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { requestInfo }) => {
    const lines = [`Hello, ${params.arguments.name}`, requestInfo.headers.authorization, `${sessions.size} open`];
    return { content: lines.map((text) => ({ type: "text", text })) };
  });
  await server.connect(transport);
  return transport;
}

const http = createServer(async (request, response) => {
  if (request.headers.authorization !== "Bearer open-sesame") {
    return response.writeHead(401).end("who are you?");
  }
  const transport = sessions.get(request.headers["mcp-session-id"]) ?? (await newSession());
  await transport.handleRequest(request, response);
});
http.listen(0, "127.0.0.1", () => console.log(`Listening on 127.0.0.1:${http.address().port}`));
