// Drives the handler of package runs with AG-UI's HttpAgent, which checks the order and the form of every event.
import assert from 'node:assert/strict';
import { headers, load, network, post, release, server, until } from './front-end.mjs';

const { HttpAgent } = await load('@ag-ui/client');
const net = network();
let ids = 0;

class Agent extends HttpAgent {
  constructor(threadId) {
    super({ url: `${server}/api/agui`, threadId, headers, fetch: net.fetch });
    this.subscribe({ onEvent: ({ event }) => { this.last = event; } });
  }

  say(content, resume) {
    this.addMessage({ id: `mine-${ids++}`, role: 'user', content });
    return this.runAgent({ resume });
  }

  get story() {
    const tell = (m) => [m.content, ...(m.toolCalls ?? []).map((call) => call.function.name)].filter(Boolean).join(' ');
    return this.messages.map((m) => `${m.subagentRunId ? '  ' : ''}${m.role}: ${tell(m)}`).join('\n');
  }
}

const answer = (interrupt, payload) => ({ interruptId: interrupt.id, status: 'resolved', payload });

// A page that is loaded anew gets the same conversation.
async function reloaded(agent) {
  const again = new Agent(agent.threadId);
  await again.runAgent();
  assert.equal(again.story, agent.story);
  assert.deepEqual(again.pendingInterrupts, agent.pendingInterrupts);
  return again;
}

let agent = new Agent('main');
await agent.say('Refund me.');
assert.deepEqual(agent.pendingInterrupts.map((i) => [i.reason, i.message]), [['tool_call', 'it moves money'], ['tool_call', 'it moves money']]);

agent = await reloaded(agent);
const [small, large] = agent.pendingInterrupts;
const resume = [answer(small, { approved: true, editedArgs: { Cents: 80 } }), answer(large, { approved: false, reason: 'Too much.' })];
const report = console.error;
console.error = () => {}; // the client reports the cut
const broken = assert.rejects(agent.runAgent({ resume }), /network error/);
await until(() => agent.story.includes('First half, '));
net.cut();
await broken;
console.error = report;
agent.last = undefined;
const resumed = agent.runAgent({ resume }); // the same request again
await until(() => agent.last?.type === 'TEXT_MESSAGE_START');
await post('main', 'messages', { text: 'And be quick.' });
await until(() => agent.story.includes('And be quick.'));
await release();
await resumed;
assert.equal(agent.last.outcome.type, 'success');
await agent.say('Thanks.');
assert.equal(agent.story, `user: Refund me.
reasoning: Hmm.
assistant: Let me look. look_up refund refund look_up
tool: two orders
tool: refunded 80
The user changed the arguments of this call to: {"Cents":80}
tool: Not run: it was not approved. Too much.
tool: two orders
assistant: First half, second half.
user: And be quick.
assistant: Noted.
user: Thanks.
assistant: Goodbye.`);
assert.deepEqual(agent.messages[3].metadata.data, { rows: 2 });
await reloaded(agent);

// An approval inside a sub-agent, and then a value.
agent = new Agent('nested');
await agent.say('Go.');
assert.ok(agent.pendingInterrupts[0].subagentRunId);
await agent.runAgent({ resume: [answer(agent.pendingInterrupts[0], { approved: true })] });
const [where] = agent.pendingInterrupts;
assert.deepEqual([where.reason, where.responseSchema.required, where.metadata.request], ['input_required', ['City'], 'map']);
await agent.runAgent({ resume: [answer(where, { City: 'Lima' })] });
assert.equal(agent.story, `user: Go.
assistant: delegate
tool: Inner answer.
  assistant: Inner words. refund
  tool: refunded 5
  assistant: Inner answer.
assistant: locate
tool: in Lima
assistant: Done.`);
await reloaded(agent);

agent = new Agent('retry');
await agent.say('Go.');
assert.equal(agent.story, 'user: Go.\nassistant: Real words.');

agent = new Agent('fail');
await agent.say('Go.');
assert.deepEqual([agent.last.type, agent.last.code], ['RUN_ERROR', 'upstream_error']);

agent = new Agent('drop');
await agent.say('Go.');
await agent.say('Never mind.', [{ interruptId: agent.pendingInterrupts[0].id, status: 'cancelled' }]);
assert.equal(agent.story, 'user: Go.\nassistant: refund\ntool: Not run: it was not approved.\nuser: Never mind.\nassistant: Dropped.');

agent = new Agent('cancel');
const cancelled = agent.say('Go.');
await until(() => agent.story.includes('Never ending'));
await post('cancel', 'cancel');
await cancelled;
assert.equal(agent.last.outcome.type, 'cancelled');
