// Drives the server with the official TypeScript client: "stdio COMMAND..." or "http URL ISSUER TOKEN OTHER_USERS_TOKEN".
const assert = require("node:assert/strict");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { discoverOAuthProtectedResourceMetadata } = require("@modelcontextprotocol/sdk/client/auth.js");

async function connect(transport) {
  const client = new Client({ name: "clienttest", version: "1" });
  await client.connect(transport);
  return client;
}

async function checkTools(client) {
  const names = (await client.listTools()).tools.map((tool) => tool.name);
  assert(names.includes("read_file") && !names.includes("write_file") && !names.includes("run_command"), names.join());
  const read = (path) => client.callTool({ name: "read_file", arguments: { path } });
  assert.match((await read("a.txt")).content[0].text, /alpha/);
  assert((await read("missing.txt")).isError);
  await assert.rejects(client.callTool({ name: "write_file", arguments: { path: "b.txt", content: "b" } }));
  assert.deepEqual((await client.listPrompts()).prompts.map((prompt) => prompt.name), ["deploy"]);
  assert.equal((await client.getPrompt({ name: "deploy" })).messages[0].content.text, "Run the script.");
}

async function stdio(command, ...args) {
  const client = await connect(new StdioClientTransport({ command, args, env: process.env }));
  await checkTools(client);
  await client.close();
}

async function http(url, issuer, token, othersToken) {
  const as = (bearer) =>
    connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${bearer}` } } }));
  assert.deepEqual((await discoverOAuthProtectedResourceMetadata(url)).authorization_servers, [issuer]);
  await assert.rejects(as("wrong"), { code: 401 });

  const [owner, other] = [await as(token), await as(othersToken)];
  await checkTools(owner);
  const progress = [];
  const ask = (client, session_id) =>
    client.callTool({ name: "ask_agent", arguments: { prompt: "read a.txt", session_id } }, undefined, { onprogress: (p) => progress.push(p.message) });
  const { answer, session_id } = (await ask(owner)).structuredContent;
  assert.equal(answer, "It says alpha.");
  assert.deepEqual(progress, ["read_file"]);
  assert((await ask(other, session_id)).isError);
  assert.equal((await ask(owner, session_id)).structuredContent.session_id, session_id);
  await owner.transport.terminateSession();
  await Promise.all([owner.close(), other.close()]);
}

const [transport, ...args] = process.argv.slice(2);
({ stdio, http })[transport](...args).catch((error) => {
  console.error(error);
  process.exit(1);
});
