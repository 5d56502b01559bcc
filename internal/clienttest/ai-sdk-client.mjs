// Drives the handler of package runs with the chat class that the AI SDK's useChat is built on.
import assert from 'node:assert/strict';
import { headers, load, network, post, release, server, until } from './front-end.mjs';

const ai = await load('ai');
const net = network();

class Chat extends ai.AbstractChat {
  constructor(id, options = {}, messages = []) {
    const state = {
      status: 'ready', messages,
      pushMessage(message) { this.messages = [...this.messages, structuredClone(message)]; },
      popMessage() { this.messages = this.messages.slice(0, -1); },
      replaceMessage(i, message) { this.messages = this.messages.with(i, structuredClone(message)); },
      snapshot: (value) => structuredClone(value),
    };
    const transport = new ai.DefaultChatTransport({ api: `${server}/api/chat`, headers, fetch: net.fetch });
    const sendAutomaticallyWhen = (chat) =>
      ai.lastAssistantMessageIsCompleteWithApprovalResponses(chat) || ai.lastAssistantMessageIsCompleteWithToolCalls(chat);
    super({ id, state, transport, sendAutomaticallyWhen, ...options });
  }

  get story() { return storyOf(this.messages); }
  get approvals() { return this.lastMessage.parts.filter((part) => part.state === 'approval-requested').map((part) => part.approval); }
  settled(text) { return until(() => this.status === 'error' || (this.status === 'ready' && this.story.includes(text))); }
}

function storyOf(messages) {
  const tell = (part) => part.text ?? part.parts?.[0].text ?? (part.data ? JSON.stringify(part.data) : `${part.type.slice(5)}=${part.output ?? part.state}`);
  return messages.map((m) => `${m.role}: ${m.parts.filter((part) => part.type !== 'step-start').map(tell).join('|')}`).join('\n');
}

// A page that is loaded anew gets the same conversation, in a form that the SDK accepts.
async function reloaded(chat) {
  const messages = await (await fetch(`${server}/api/chat/${chat.id}`, { headers })).json();
  await ai.validateUIMessages({ messages });
  const again = new Chat(chat.id, {}, messages);
  assert.equal(again.story, chat.story);
  await again.resumeStream();
  assert.equal(again.story, chat.story);
  assert.deepEqual(again.messages.map((m) => m.id), chat.messages.map((m) => m.id));
  return again;
}

let chat = new Chat('main');
await chat.sendMessage({ text: 'Refund me.' });
assert.equal(chat.story, `user: Refund me.
assistant: Hmm.|Let me look.|look_up=two orders|{"rows":2}|refund=approval-requested|refund=approval-requested`);
assert.equal(chat.approvals[0].requestReason, 'it moves money');

chat = await reloaded(chat);
const [small, large] = chat.approvals;
await chat.addToolApprovalResponse({ id: small.id, approved: true });
await chat.addToolApprovalResponse({ id: large.id, approved: false, reason: 'Too much.' });
await until(() => chat.story.includes('First half, '));
net.cut();
await until(() => chat.status === 'error');
const resumed = chat.resumeStream();
await until(() => chat.status === 'streaming');
await post('main', 'messages', { text: 'And be quick.' });
await until(() => chat.story.includes('And be quick.'));
await release();
await resumed;
assert.equal(chat.status, 'ready');
assert.equal(chat.lastMessage.metadata.status, 'succeeded');
assert.ok(chat.lastMessage.metadata.cost_usd > 0);
await chat.sendMessage({ text: 'Thanks.' });
assert.equal(chat.story, `user: Refund me.
assistant: Hmm.|Let me look.|look_up=two orders|{"rows":2}|refund=refunded 100|refund=output-denied|look_up=two orders|{"rows":2}|First half, second half.|And be quick.|Noted.
user: Thanks.
assistant: Goodbye.`);
await reloaded(chat);

// An approval inside a sub-agent, and then a tool that runs in the browser.
const asked = [];
chat = new Chat('nested', {
  onToolCall({ toolCall }) {
    asked.push(toolCall.toolMetadata.question.request);
    chat.addToolOutput({ toolCallId: toolCall.toolCallId, output: { City: 'Lima' } });
  },
});
await chat.sendMessage({ text: 'Go.' });
await chat.addToolApprovalResponse({ id: chat.approvals[0].id, approved: true });
await chat.settled('Done.');
assert.equal(chat.story, 'user: Go.\nassistant: delegate=Inner answer.|refund=refunded 5|locate=in Lima|Done.');
await chat.resumeStream();
assert.deepEqual(asked, ['map']);
await reloaded(chat);

chat = new Chat('retry');
await chat.sendMessage({ text: 'Go.' });
assert.equal(chat.story, 'user: Go.\nassistant: Real words.');

chat = new Chat('fail');
await chat.sendMessage({ text: 'Go.' });
assert.equal(chat.status, 'error');
assert.match(chat.error.message, /its model failed/);
await chat.regenerate();
assert.equal(chat.story, 'user: Go.\nassistant: Now it works.');

chat = new Chat('drop');
await chat.sendMessage({ text: 'Go.' });
await chat.sendMessage({ text: 'Never mind.' });
assert.equal(storyOf([chat.lastMessage]), 'assistant: Dropped.');

chat = new Chat('cancel');
const cancelled = chat.sendMessage({ text: 'Go.' });
await until(() => chat.story.includes('Never ending'));
await post('cancel', 'cancel');
await cancelled;
assert.equal(chat.lastMessage.metadata.status, 'interrupted');
