// A front end with no library, on the routes under /sessions. All that a model or a file says goes in as text, never as HTML.
const $ = (id) => document.getElementById(id);

function add(parent, tag, text = '', className = '') {
  const element = Object.assign(document.createElement(tag), { textContent: text, className });
  parent.append(element);
  element.scrollIntoView({ block: 'nearest' });
  return element;
}

async function api(path, body, signal) {
  const headers = { Authorization: `Basic ${sessionStorage.user}`, 'Content-Type': 'application/json' };
  const response = await fetch(`api/sessions${path}`, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body), signal });
  if (response.status < 500) $('user').hidden = response.status !== 401;
  if (!response.ok) throw Object.assign(new Error((await response.json()).error.message), { status: response.status });
  return response;
}

// The task that is shown: its name, the number of its last event, its calls, and the reply that is being written.
let task;

function showDiff(parent, diff) {
  const box = add(parent, 'pre');
  for (const line of diff.trimEnd().split('\n')) add(box, 'div', line || ' ', { '+': 'added', '-': 'removed' }[line[0]]);
}

function show(event) {
  if (event.parent_id && event.event !== 'tool_start') return; // of a sub-agent, only the calls
  switch (event.event) {
    case 'user_message': return add($('log'), 'p', event.text, 'user');
    case 'text':
      if (event.source === 'agent') (task.reply ??= add($('log'), 'p')).append(event.text);
      return;
    case 'retry': case 'failover': task.reply?.remove(); task.reply = null; return;
    case 'post_llm_call': if (!event.error) task.reply = null; return;
    case 'tool_start': // a call that paused inside starts again
      task.calls[`${event.session_id} ${event.call.id}`] ??= add($('log'), 'div', `${event.call.name} ${JSON.stringify(event.call.args)}`, 'call');
      return;
    case 'pause': task.questions = event.waiting.filter((call) => call.schema).map((call) => call.id); return;
    case 'tool_result': return event.result.failed && add($('log'), 'div', event.result.parts[0]?.text, 'call failed');
    case 'approval': {
      const did = task.questions.includes(event.pause_id) ? 'answered' : 'allowed';
      return add($('log'), 'div', `${event.by} ${event.error ? 'refused' : did} ${event.call.name}`, 'note');
    }
    case 'undone': return event.files && add($('log'), 'div', `Took back ${event.files.join(', ')}`, 'note');
    case 'session_end':
      task.reply = null;
      task.cost = event.cost_usd;
      if (event.error && event.stop !== 'paused') add($('log'), 'p', event.error, 'failed');
  }
}

function ask(question) {
  const box = add($('waiting'), 'div', '', 'question');
  const decide = (decision) => act('decisions', { decisions: [{ pause_id: question.pause_id, ...decision }] });
  add(box, 'p', question.schema ? question.reason : `${question.call.name} needs your approval: ${question.reason}`);
  if (!question.schema) showDiff(box, question.diff || JSON.stringify(question.call.args, null, 2));
  const form = add(box, 'form');
  const answer = question.schema && Object.assign(add(form, 'input'), { ariaLabel: 'Your answer', placeholder: question.request?.options?.join(' / ') ?? '' });
  add(form, 'button', answer ? 'Answer' : 'Approve', 'primary');
  Object.assign(add(form, 'button', 'Refuse'), { type: 'button', onclick: () => decide({ approved: false }) });
  form.onsubmit = (event) => { event.preventDefault(); decide(answer ? { value: answer.value } : { approved: true }); };
}

async function refresh(signal) {
  const [state, list] = await Promise.all([`/${task.name}`, ''].map(async (path) => (await api(path, undefined, signal)).json()));
  $('status').textContent = state.status + (task.cost && state.status !== 'running' ? ` · $${task.cost.toFixed(4)}` : '');
  $('cancel').disabled = !['running', 'paused'].includes(state.status);
  $('diff').disabled = $('undo').disabled = !state.files;
  $('waiting').replaceChildren();
  state.waiting?.forEach(ask);
  showTasks(list);
  return state;
}

function showTasks({ sessions }) {
  $('tasks').replaceChildren(...sessions.map(({ id, title }) => Object.assign(document.createElement('a'), {
    href: `#${id}`, textContent: title, ariaCurrent: encodeURIComponent(id) === task.name ? 'page' : null,
  })));
}

// follow reads the task's events until its run ends or pauses. After a lost connection it goes on from the last one.
async function follow() {
  task.following?.abort();
  const { signal } = task.following = new AbortController();
  while (!signal.aborted) {
    try {
      const state = await refresh(signal);
      if (state.status !== 'running' && state.last_event === task.last) return $('waiting').scrollIntoView({ block: 'end' });
      const { body } = await api(`/${task.name}/events?after=${task.last}`, undefined, signal);
      const reader = (body ?? new Blob().stream()).pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = '', piece; !(piece = await reader.read()).done && !signal.aborted;) {
        const lines = (rest + piece.value).split('\n');
        rest = lines.pop();
        for (const event of lines.filter((line) => line.startsWith('data: ')).map((line) => JSON.parse(line.slice(6)))) {
          task.last = event.seq;
          show(event);
        }
      }
    } catch (error) {
      if (signal.aborted) return;
      $('status').textContent = { 401: 'Sign in first.', 404: 'New task' }[error.status] ?? 'Reconnecting…';
      if (error.status === 404) showTasks(await (await api('')).json());
      if (error.status < 500) return;
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

async function act(what, body = {}) {
  try {
    await api(`/${task.name}/${what}`, body);
    return true;
  } catch (error) {
    add($('log'), 'p', error.message, 'failed');
  } finally {
    follow();
  }
}

function open() {
  task?.following?.abort();
  if (!location.hash) history.replaceState(null, '', `#${crypto.getRandomValues(new Uint32Array(2)).join('')}`);
  task = { name: encodeURIComponent(decodeURIComponent(location.hash.slice(1))), last: 0, calls: {}, questions: [] };
  for (const id of ['log', 'waiting']) $(id).replaceChildren();
  for (const id of ['cancel', 'diff', 'undo']) $(id).disabled = true;
  follow();
}

$('user').onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.user = btoa(String.fromCharCode(...new TextEncoder().encode(`${$('name').value}:${$('password').value}`)));
  open();
};
$('new').onclick = () => { location.hash = ''; };
$('cancel').onclick = () => act('cancel');
$('undo').onclick = () => act('undo');
$('diff').onclick = async () => showDiff($('log'), await (await api(`/${task.name}/diff`)).text());
$('say').onsubmit = async (event) => {
  event.preventDefault();
  const text = $('text').value;
  $('text').value = '';
  if (!await act('messages', { text })) $('text').value ||= text;
};
onhashchange = open;
open();
