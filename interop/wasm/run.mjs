// Runs the `main` of a wasm32 program. A panic traps, which ends node with an error.
import { readFileSync } from "node:fs";

const print = (start, length) =>
  console.log(Buffer.from(instance.exports.memory.buffer, start, length).toString());
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), {
  host: { print },
});
process.exitCode = instance.exports.main(0, 0);
