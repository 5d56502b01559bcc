import assert from "node:assert/strict";
import { newest } from "./versions.js";

const versions = ["1.9.0", "1.10.0", "1.2"];
assert.equal(newest(versions), "1.10.0");
assert.equal(versions[0], "1.9.0");
assert.equal(newest(["2.0.1", "2.0"]), "2.0.1");
assert.equal(newest([]), undefined);
