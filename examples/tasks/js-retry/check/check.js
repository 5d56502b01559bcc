import assert from "node:assert/strict";
import { retry } from "./retry.js";

let calls = 0;
const third = async () => {
  if (++calls < 3) throw new Error(`failure ${calls}`);
  return "done";
};
assert.equal(await retry(third, 3), "done");
calls = 0;
await assert.rejects(retry(third, 2), /failure 2/);
