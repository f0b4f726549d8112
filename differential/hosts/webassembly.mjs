// @ts-check
// Runs the test that each line of the input names, each in a new instance of the module, as the native runner does.
import { readFileSync } from "node:fs";

const module = new WebAssembly.Module(readFileSync(process.argv[2]));
for (const line of readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  const words = Buffer.from(line.replaceAll(" ", "\0"));
  /** @type {Buffer[]} */
  const written = [];
  /** @type {(address: number, length: number) => Uint8Array} */
  const bytes = (address, length) => new Uint8Array(exports.memory.buffer, address >>> 0, length);
  /** @type {Record<string, (...numbers: number[]) => unknown>} */
  const chuchu = {
    read_input: () => 0,
    write_stream: (_, address, length) => written.push(Buffer.from(bytes(address, length))) && length,
    output_is_watched: () => false,
    copy_words(address, length) {
      if (length >= words.length) bytes(address, length).set(words);
      return words.length;
    },
    milliseconds: () => 0,
    wait: () => {},
  };
  const instance = new WebAssembly.Instance(module, { chuchu });
  const exports = /** @type {{ memory: WebAssembly.Memory, chuchu_start: () => number }} */ (instance.exports);
  const status = exports.chuchu_start();
  process.stdout.write(`${Buffer.concat(written)}exit ${status}\n\0`);
}
