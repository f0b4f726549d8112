// @ts-check
// Runs a chuchu program that is compiled to WebAssembly: `import { run }` from this file, or start it with Node.

const WASM = new URL("./@WASM@", import.meta.url);
const IN_NODE = Boolean(globalThis.process?.versions?.node);

/**
 * @typedef {object} System What the program runs on. A negative count is one of Linux's error numbers.
 * @property {string[]} words The value of CHUCHU_TEST, then the arguments.
 * @property {(buffer: Uint8Array) => number} read
 * @property {(fd: number, bytes: Uint8Array) => number} write
 * @property {boolean} watched Whether output is wanted as soon as it is made.
 */

/**
 * Runs the program to its end, and gives its exit status. Each call starts it afresh.
 *
 * @param {object} [options]
 * @param {string[]} [options.args] What `sys.args` gives.
 * @param {string | Uint8Array} [options.stdin] All of its input.
 * @param {(text: string) => void} [options.stdout] Is given its output, piece by piece. By default, that is logged.
 * @param {(text: string) => void} [options.stderr] Likewise.
 * @returns {Promise<number>}
 */
export async function run({ args = [], stdin = "", stdout, stderr } = {}) {
  let input = typeof stdin === "string" ? new TextEncoder().encode(stdin) : stdin;
  const streams = [textStream(stdout, console.log), textStream(stderr, console.error)];
  const status = await start({
    words: ["", ...args],
    read(buffer) {
      const part = input.subarray(0, buffer.length);
      buffer.set(part);
      input = input.subarray(part.length);
      return part.length;
    },
    write: (fd, bytes) => streams[fd - 1].write(bytes),
    watched: true,
  });
  streams.forEach((stream) => stream.end());
  return status;
}

/**
 * @param {((text: string) => void) | undefined} receive
 * @param {(line: string) => void} log Takes whole lines, if nothing receives the text.
 */
function textStream(receive, log) {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let unfinished = "";
  const pass =
    receive ??
    ((/** @type {string} */ text) => {
      const lines = text.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      lines.forEach((line) => log(line));
    });
  return {
    write(/** @type {Uint8Array} */ bytes) {
      pass(decoder.decode(bytes, { stream: true }));
      return bytes.length;
    },
    end() {
      const rest = decoder.decode();
      if (rest) pass(rest);
      if (unfinished) log(unfinished);
    },
  };
}

/** @param {System} system */
async function start(system) {
  const words = new TextEncoder().encode(system.words.join("\0"));
  // An address arrives as a signed number.
  /** @type {(address: number, length: number) => Uint8Array} */
  const bytes = (address, length) => new Uint8Array(exports.memory.buffer, address >>> 0, length);
  /** @type {Record<string, (...numbers: number[]) => unknown>} */
  const chuchu = {
    read_input: (address, length) => system.read(bytes(address, length)),
    write_stream: (fd, address, length) => system.write(fd, bytes(address, length)),
    output_is_watched: () => system.watched,
    copy_words(address, length) {
      if (length >= words.length) bytes(address, length).set(words);
      return words.length;
    },
    milliseconds: () => performance.now(),
    wait,
  };
  const { instance } = await WebAssembly.instantiate(await load(), { chuchu });
  const exports = /** @type {{ memory: WebAssembly.Memory, chuchu_start: () => number }} */ (instance.exports);
  try {
    return exports.chuchu_start();
  } catch (error) {
    // The engine has a stack of its own, whose end the program cannot see.
    if (!/call stack|too much recursion/i.test(String(error))) throw error;
    system.write(2, new TextEncoder().encode("cheeku runtime: stack overflow\n"));
    return 1;
  }
}

/** @returns {Promise<BufferSource>} */
async function load() {
  if (IN_NODE) return new Uint8Array((await import("node:fs")).readFileSync(WASM));
  const response = await fetch(WASM);
  if (!response.ok) throw new Error(`cannot load ${WASM}: ${response.status} ${response.statusText}`);
  return response.arrayBuffer();
}

/** @param {number} milliseconds */
function wait(milliseconds) {
  const end = performance.now() + milliseconds;
  if (IN_NODE) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
  // A page may not block in any other way.
  while (performance.now() < end);
}

/** As a command, the program has the process's streams, and a thread whose stack outlasts the program's own. */
async function command() {
  const [fs, tty, url, threads] = await Promise.all([
    import("node:fs"),
    import("node:tty"),
    import("node:url"),
    import("node:worker_threads"),
  ]);
  const script = process.argv[1] ?? "";
  const isScript = fs.existsSync(script) && fs.realpathSync(script) === url.fileURLToPath(import.meta.url);
  if (threads.workerData?.chuchuLoader === import.meta.url) {
    /** @type {Record<string, number>} */
    const numbers = { EINTR: -4, EAGAIN: -11, ENOSPC: -28, EPIPE: -32, EOF: 0 };
    const attempt = (/** @type {() => number} */ call) => {
      try {
        return call();
      } catch (error) {
        return numbers[/** @type {{ code: string }} */ (error).code] ?? -5;
      }
    };
    process.exitCode = await start({
      words: threads.workerData.words,
      read: (buffer) => attempt(() => fs.readSync(0, buffer)),
      write: (fd, bytes) => attempt(() => fs.writeSync(fd, bytes)),
      watched: tty.isatty(1),
    });
  } else if (threads.isMainThread && isScript) {
    const words = [process.env.CHUCHU_TEST ?? "", ...process.argv.slice(2)];
    const worker = new threads.Worker(new URL(import.meta.url), {
      workerData: { chuchuLoader: import.meta.url, words },
      resourceLimits: { stackSizeMb: 512 },
      // Otherwise Node would open the streams itself, and make pipes non-blocking.
      stdout: true,
      stderr: true,
    });
    worker.on("exit", (status) => (process.exitCode = status));
  }
}

if (IN_NODE) await command();
