// What the scripts for the two front-end clients share.
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

export const server = process.argv[2];
export const headers = { User: 'ada' };

// import() does not look in NODE_PATH, and require.resolve does.
export const load = (name) => import(pathToFileURL(createRequire(import.meta.url).resolve(name)));

export async function post(thread, what, body = {}) {
  const response = await fetch(`${server}/api/sessions/${thread}/${what}`, {
    method: 'POST', headers: { ...headers, 'Content-Type': 'application/json' }, body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(await response.text());
}

export const release = () => fetch(`${server}/release`);

export async function until(condition) {
  while (!condition()) await new Promise((resolve) => setTimeout(resolve, 10));
}

// A network whose connections can be cut, as a browser reports that.
export function network() {
  let open = [];
  return {
    cut() {
      for (const cut of open) cut();
      open = [];
    },
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (!response.ok || !response.body) return response;
      const cuttable = new TransformStream({ start: (stream) => open.push(() => stream.error(new TypeError('network error'))) });
      return new Response(response.body.pipeThrough(cuttable), response);
    },
  };
}

setTimeout(() => { throw new Error('the script is stuck'); }, 60_000).unref();
