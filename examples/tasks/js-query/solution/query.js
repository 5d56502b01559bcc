// Turns "a=1&b=2" into { a: "1", b: "2" }.
export function parseQuery(query) {
  const result = new Map();
  for (const [key, value] of new URLSearchParams(query)) {
    result.set(key, result.has(key) ? [result.get(key), value].flat() : value);
  }
  return Object.fromEntries(result);
}
