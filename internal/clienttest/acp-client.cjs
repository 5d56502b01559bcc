// Drives "COMMAND... acp" with the official TypeScript client, in the folder that the first argument names.
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const { Readable, Writable } = require("node:stream");
const { pathToFileURL } = require("node:url");

const [cwd, command, ...args] = process.argv.slice(2);

// withAgent starts the command, runs work as its editor, and checks that the command then ends by itself.
async function withAgent(work) {
  const acp = await import(pathToFileURL(require.resolve("@agentclientprotocol/sdk")));
  const child = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const editor = { updates: [], questions: [], onUpdate() {} };
  editor.seen = (kind) => editor.updates.filter((update) => update.sessionUpdate === kind);
  editor.text = (kind) => editor.seen(kind).map((update) => update.content.text).join("");
  await acp
    .client({ name: "clienttest" })
    .onNotification("session/update", ({ params }) => {
      editor.updates.push(params.update);
      editor.onUpdate(params.update);
    })
    .onRequest("session/request_permission", ({ params }) => {
      editor.questions.push(params.toolCall);
      return { outcome: { outcome: "selected", optionId: params.options.find((option) => option.kind === "allow_once").optionId } };
    })
    .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), async (agent) => {
      const hello = await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
      assert(hello.agentCapabilities.loadSession);
      await work(agent, editor);
    });
  child.stdin.end();
  assert.deepEqual(await exited, [0, null]);
}

async function main() {
  let sessionId;
  const prompt = (agent, text) => agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });

  await withAgent(async (agent, editor) => {
    const env = Object.entries(process.env).map(([name, value]) => ({ name, value }));
    const session = await agent.request("session/new", { cwd, mcpServers: [{ name: "files", command, args: ["mcp", "--workspace", cwd], env }] });
    sessionId = session.sessionId;
    assert.equal(session.modes.currentModeId, "build");

    assert.equal((await prompt(agent, "/deploy")).stopReason, "end_turn");
    assert.deepEqual(editor.seen("available_commands_update")[0].availableCommands.map((offered) => offered.name), ["deploy"]);
    assert.equal(editor.text("agent_thought_chunk"), "Hmm.");
    assert.equal(editor.text("agent_message_chunk"), "Deployed.");
    assert.deepEqual(editor.seen("plan")[0].entries, [{ content: "Edit", priority: "medium", status: "in_progress" }]);
    assert.deepEqual(editor.seen("tool_call").slice(2).map((call) => call.kind), ["edit", "execute"]);
    const file = path.join(cwd, "a.txt");
    const edit = editor.questions.find((call) => call.kind === "edit");
    assert.deepEqual(edit.content[0], { type: "diff", path: file, oldText: "alpha\n", newText: "beta\n" });
    assert.deepEqual(edit.locations, [{ path: file, line: 1 }]);
    const results = editor.seen("tool_call_update").filter((update) => update.status === "completed").map((update) => JSON.stringify(update.content));
    assert.match(results[1], /alpha/); // from the editor's MCP server
    assert.match(results[3], /"diff".*beta|beta.*"diff"/); // what the command changed
    assert.equal(fs.readFileSync(path.join(cwd, "b.txt"), "utf8"), "beta\n");

    await agent.request("session/set_mode", { sessionId, modeId: "build:yolo" });
    const asked = editor.questions.length;
    editor.onUpdate = (update) => JSON.stringify(update.content ?? "").includes("42") && agent.notify("session/cancel", { sessionId });
    assert.equal((await prompt(agent, "WAIT")).stopReason, "cancelled");
    assert.equal(editor.questions.length, asked);
  });

  await withAgent(async (agent, editor) => {
    assert.deepEqual((await agent.request("session/list", { cwd })).sessions.map((info) => info.sessionId), [sessionId]);
    await agent.request("session/load", { sessionId, cwd, mcpServers: [] });
    await assert.rejects(prompt(agent, "THEN FAIL"), /401|key/i);
    assert.match(editor.text("user_message_chunk"), /Run the script\./);
    assert.equal(editor.text("agent_message_chunk"), "Deployed.");
  });
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
