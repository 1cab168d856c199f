// The agent as programs see it. types.d.ts describes each method.
"use strict";
/** @import * as api from "./types" */
const { Driver } = require("./driver.cjs");
const { TabwrightError } = require("./errors.cjs");
const { checkPath, checkText, jsonSchema } = require("./options.cjs");

/** @implements {api.Agent} */
class Agent {
  #driver;

  /** @param {api.AgentOptions} [options] */
  constructor(options = {}) {
    if (!options || typeof options !== "object") throw new TypeError("an Agent takes options; give the task to run()");
    this.#driver = new Driver(options);
  }

  get lastResult() {
    return this.#driver.lastResult;
  }

  /** @type {api.Agent["run"]} */
  async run(task, { signal } = {}) {
    return JSON.parse(await this.#driver.call("run", [checkText(task)], { signal }));
  }

  /**
   * @param {string} task
   * @param {api.CallOptions} [options]
   * @returns {AsyncGenerator<api.Event, void, undefined>}
   */
  async *stream(task, { signal } = {}) {
    /** The run goes on when its event has been dealt with. @type {{event: api.Event, goOn: (_?: unknown) => void}[]} */
    const waiting = [];
    const left = new AbortController();
    let ended = false;
    /** @type {(_?: unknown) => void} */
    let wake = () => {};
    const running = this.#driver.call("run", [checkText(task)], {
      signal: signal ? AbortSignal.any([signal, left.signal]) : left.signal,
      listener: (event) => new Promise((goOn) => wake(waiting.push({ event, goOn }))),
    });
    const settled = Promise.allSettled([running]).then(() => wake((ended = true)));
    try {
      while (!ended) {
        const next = waiting.shift();
        if (next) yield next.event;
        else await new Promise((resolve) => (wake = resolve));
        next?.goOn();
      }
      await running;
    } finally {
      left.abort();
      await settled;
    }
  }

  /** @type {api.Agent["start"]} */
  async start(task, { signal } = {}) {
    await this.#driver.call("start", [checkText(task)], { signal });
  }

  /** @type {api.Agent["step"]} */
  async step({ signal } = {}) {
    const output = await this.#driver.call("step", [], { signal });
    return output ? JSON.parse(output) : undefined;
  }

  /** @type {api.Agent["resume"]} */
  async resume(runId = "last", text = undefined, { signal } = {}) {
    const texts = [checkText(runId), text == null ? undefined : checkText(text)];
    return JSON.parse(await this.#driver.call("resume", texts, { signal }));
  }

  /** @type {api.Agent["replay"]} */
  async replay(path, { signal } = {}) {
    return JSON.parse(await this.#driver.call("replay", [checkPath(path)], { signal }));
  }

  /** @type {api.Agent["observe"]} */
  async observe({ signal } = {}) {
    return this.#driver.call("observe", [], { signal });
  }

  /** @type {api.Agent["act"]} */
  async act(actions, { signal } = {}) {
    return JSON.parse(await this.#driver.call("act", [JSON.stringify([actions].flat())], { signal }));
  }

  /** @type {api.Agent["cdp"]} */
  async cdp(method, params = {}, { signal } = {}) {
    return JSON.parse(await this.#driver.call("cdp", [checkText(method), JSON.stringify(params)], { signal }));
  }

  /** @type {api.Agent["history"]} */
  async history() {
    return JSON.parse(await this.#driver.call("history", [], {}));
  }

  /** @type {api.Agent["action"]} */
  action({ terminatesSequence, parameters, ...rest }, handler) {
    if (typeof handler !== "function") throw new TypeError("an action needs a definition and a function");
    const definition = { terminates_sequence: terminatesSequence, parameters: parameters && jsonSchema(parameters), ...rest };
    this.#driver.addAction(definition, handler);
  }

  pause(paused = true) {
    this.#driver.pause(Boolean(paused));
  }

  /** @param {string} text */
  instruct(text) {
    if (!checkText(text).trim()) throw new TabwrightError("the instruction is empty", "usage");
    this.#driver.instruct(text);
  }

  close() {
    return this.#driver.close();
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

module.exports = { Agent };
