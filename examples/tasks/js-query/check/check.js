import assert from "node:assert/strict";
import { parseQuery } from "./query.js";

assert.deepEqual({ ...parseQuery("t=a&t=b&t=c&q=x+y%2B&e=1=2") }, { t: ["a", "b", "c"], q: "x y+", e: "1=2" });
assert.deepEqual({ ...parseQuery("") }, {});
