// Turns "a=1&b=2" into { a: "1", b: "2" }.
export function parseQuery(query) {
  const result = {};
  for (const pair of query.split("&").filter(Boolean)) {
    const [key, value = ""] = pair.split("=").map(decodeURIComponent);
    result[key] = value;
  }
  return result;
}
