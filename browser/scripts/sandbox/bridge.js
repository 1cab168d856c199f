// Runs a model's script in a worker, and turns its calls into messages. The engine trusts none of
// them: every rule is checked there. See browser/sandbox.h for the messages.

import { removeGlobals } from "./globals.js";
import { lineOf, offsetOf, ranPart, runnable } from "./source.js";

const MAX_MESSAGE_LENGTH = 8_000_000;
const MAX_LOG_LENGTH = 100_000;

/** @typedef {{name: string, args: string, resolve: (value: unknown) => void, reject: (error: Error) => void, site: Error}} Call */

/** @type {(key: string, value: unknown) => unknown} */
function toPlain(_key, value) {
  if (value instanceof Promise) throw new TypeError("a value is still a Promise; put `await` before the call");
  if (value instanceof RegExp) return { matches: (value.ignoreCase ? "(?i)" : "") + value.source };
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return typeof value === "bigint" || value instanceof Error ? String(value) : value;
}

/** Returns the one function that the engine calls, with a message as JSON, for the next message. */
export function openBridge() {
  const { parse, stringify } = JSON;
  const [startTimer, stopTimer] = [setTimeout, clearTimeout];
  const AsyncFunction = /** @type {FunctionConstructor} */ (async function () {}.constructor);
  /** @type {(value: unknown) => string} */
  const show = (value) => (typeof value === "string" ? value : (stringify(value, toPlain) ?? String(value)));

  /** @type {Call[]} Calls run one at a time and in order, also when an `await` was left out. */
  let calls = [];
  /** @type {object | undefined} */
  let ending;
  /** @type {((message: string) => void) | undefined} */
  let listener;
  let log = "";
  let source = "";
  /** @type {number[]} Where in the source each call that was answered came from. */
  const offsets = [];

  function nextMessage() {
    const [call] = calls;
    if (call) return stringify({ name: call.name, args: parse(call.args), line: lineOf(call.site), log });
    try {
      return stringify({ ...ending, state: Reflect.get(globalThis, "state"), log }, toPlain);
    } catch (error) {
      return stringify({ error: `\`state\` can hold only data: ${error}`, ...ending, log });
    }
  }

  function sendNext() {
    if (!listener || (!calls.length && !ending)) return;
    const send = listener;
    listener = undefined;
    const message = nextMessage();
    log = "";
    const fits = typeof message === "string" && message.length <= MAX_MESSAGE_LENGTH;
    send(fits ? message : `{"error": "a value has more than ${MAX_MESSAGE_LENGTH} characters; save it in parts"}`);
  }

  /** @param {unknown} error */
  function fail(error) {
    calls = [];
    const text = error instanceof Error ? (error.name === "Error" ? error.message : String(error)) : show(error);
    const hint = /^ReferenceError: (document|window|location|fetch) /.test(text)
      ? "; a script runs outside the page, so use page(), text(), all() or rows()"
      : "";
    ending = {
      error: text + hint,
      line: lineOf(error),
      ran: ranPart(source, offsetOf(source, error), offsets, AsyncFunction),
    };
    sendNext();
  }

  /** @type {(name: string) => (...args: unknown[]) => Promise<unknown>} */
  const caller =
    (name) =>
    (...args) => {
      const call = { name, args: stringify(args, toPlain), site: new Error() };
      return new Promise((resolve, reject) => {
        calls.push({ ...call, resolve, reject });
        sendNext();
      });
    };

  /** @param {{code: string, functions: string[], state: unknown, vars?: object}} script */
  async function start({ code, functions, state, vars = {} }) {
    // `switch` is a word of the language.
    const named = functions.map((name) => [name === "switch" ? "switch_tab" : name, caller(name)]);
    Object.assign(globalThis, Object.fromEntries(named), { state, vars });
    let body;
    try {
      source = runnable(code, functions);
      body = new AsyncFunction(`${source}\n//# sourceURL=model-script`);
    } catch (error) {
      ending = { error: String(error), unparsed: true };
      return sendNext();
    }
    try {
      const value = await body();
      ending ??= { value: value === undefined ? undefined : show(value) };
      sendNext();
    } catch (error) {
      fail(error);
    }
  }

  /** @param {{value?: unknown, error?: string}} answer */
  async function answer({ value, error }) {
    offsets.push(offsetOf(source, calls[0]?.site));
    if (error === undefined) return calls.shift()?.resolve(value);
    // Those that wait behind it were written for a page on which it had worked.
    for (const call of calls.splice(0)) call.reject(Object.assign(call.site, { message: error }));
    // A rejection that nobody handles is reported by a later task, and must not pass for success.
    for (let turn = 0; turn < 2; turn++) await new Promise((resolve) => startTimer(resolve));
  }

  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    if (!ending || !("error" in ending)) fail(event.reason);
  });
  addEventListener("error", (event) => {
    event.preventDefault();
    fail(event.error);
  });
  removeGlobals();
  Reflect.set(Error, "stackTraceLimit", 50); // down to the script's outermost statement

  /** @param {unknown[]} values */
  const write = (...values) => void (log = `${log}${values.map(show).join(" ")}\n`.slice(0, MAX_LOG_LENGTH));
  Object.assign(globalThis, {
    console: { log: write, info: write, warn: write, error: write, table: write },
    /** @type {(run: () => void, ms?: number) => number} */
    setTimeout: (run, ms) => startTimer(() => run(), ms),
    /** @param {number} timer */
    clearTimeout: (timer) => stopTimer(timer),
  });

  /** @param {string} json */
  return async (json) => {
    const message = parse(json);
    if (Object.hasOwn(message, "code")) start(message);
    else await answer(message);
    return new Promise((resolve) => {
      listener = resolve;
      sendNext();
    });
  };
}
