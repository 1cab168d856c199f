// The agent as programs see it. types.d.ts describes each method.
"use strict";
/** @import * as api from "./types" */
const { Driver } = require("./driver.cjs");
const { ActionError, TabwrightError } = require("./errors.cjs");
const { STEPS } = require("./generated.cjs");
const { checkPath, checkText, taskOptions } = require("./options.cjs");
const { jsonSchema, standardOf, validated } = require("./schemas.cjs");
const { respellParameters } = require("./spelling.cjs");
const { readArguments, toJson } = require("./steps.cjs");

/** @param {string} faults */
const failure = (faults) => new TabwrightError(faults);

/** @implements {Omit<api.Agent, keyof api.Steps>} */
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

  /**
   * @param {"run" | "start" | "actInWords"} verb
   * @param {string} task
   * @param {api.TaskOptions} options
   * @param {(event: api.Event) => unknown} [listener]
   */
  async #begin(verb, task, { signal, ...options }, listener) {
    const texts = [checkText(task), taskOptions(options)];
    return this.#driver.call(verb, texts, { signal, listener, schema: options.outputSchema });
  }

  /**
   * @param {string} what
   * @param {object} params
   * @param {api.CallOptions} [options]
   */
  async #read(what, params, { signal } = {}) {
    return JSON.parse(await this.#driver.call("read", [what, toJson(params)], { signal }));
  }

  /** @type {api.Agent["run"]} */
  run(task, options = {}) {
    return this.#begin("run", task, options);
  }

  /**
   * @param {string} task
   * @param {api.TaskOptions} [options]
   * @returns {AsyncGenerator<api.Event, void, undefined>}
   */
  async *stream(task, { signal, ...options } = {}) {
    /** The run goes on when its event has been dealt with. @type {{event: api.Event, goOn: (_?: unknown) => void}[]} */
    const waiting = [];
    const left = new AbortController();
    let ended = false;
    /** @type {(_?: unknown) => void} */
    let wake = () => {};
    const either = signal ? AbortSignal.any([signal, left.signal]) : left.signal;
    const running = this.#begin("run", task, { ...options, signal: either }, (event) => {
      return new Promise((goOn) => wake(waiting.push({ event, goOn })));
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
  start(task, options = {}) {
    return this.#begin("start", task, options);
  }

  /** @type {api.Agent["step"]} */
  async step({ signal } = {}) {
    return this.#driver.call("step", [], { signal });
  }

  /** @type {api.Agent["resume"]} */
  async resume(runId = "last", text = undefined, { signal } = {}) {
    const texts = [checkText(runId), text == null ? undefined : checkText(text)];
    return this.#driver.call("resume", texts, { signal });
  }

  /** @type {api.Agent["replay"]} */
  async replay(path, { signal } = {}) {
    return this.#driver.call("replay", [checkPath(path)], { signal });
  }

  /** @type {api.Agent["observe"]} */
  async observe({ signal } = {}) {
    return this.#driver.call("observe", [], { signal });
  }

  /**
   * @param {string | api.Action | readonly api.Action[]} actions
   * @param {api.TaskOptions} [options]
   * @returns {Promise<any>}
   */
  async act(actions, options = {}) {
    // Text that is JSON holds actions.
    if (typeof actions === "string" && !/^\s*(\[\{|\{")/.test(actions)) return this.#begin("actInWords", actions, options);
    return JSON.parse(await this.#driver.call("act", [toJson([actions].flat())], { signal: options.signal }));
  }

  /** @type {api.Agent["call"]} */
  async call(action, params = {}, { signal } = {}) {
    return JSON.parse(await this.#driver.call("call", [checkText(action), toJson(params)], { signal }));
  }

  /** @type {api.Agent["text"]} */
  text(target, options) {
    return this.#read("text", { target }, options);
  }

  /** @type {api.Agent["exists"]} */
  exists(target, options) {
    return this.#read("exists", { target }, options);
  }

  /** @type {api.Agent["all"]} */
  all(target, options) {
    return this.#read("all", { target }, options);
  }

  /** @type {api.Agent["rows"]} */
  async rows(target, { schema, signal } = {}) {
    if (schema && !standardOf(schema)) throw new TypeError("the schema of rows() is a validator, such as Zod's");
    /** @type {unknown[]} */
    const rows = await this.#read("rows", { target }, { signal });
    return Promise.all(rows.map((row, i) => validated(schema, row, `rows.${i}`, failure)));
  }

  /** @type {api.Agent["screenshot"]} */
  async screenshot({ target, fullPage, signal } = {}) {
    return Buffer.from(await this.#read("screenshot", { target, full_page: fullPage }, { signal }), "base64");
  }

  /**
   * @param {string} prompt
   * @param {object} [schema]
   * @param {api.ExtractOptions} [options]
   */
  async extract(prompt, schema, { links = false, signal } = {}) {
    const params = { query: checkText(prompt), extract_links: links, output_schema: jsonSchema(schema) };
    return validated(schema, await this.#read("extract", params, { signal }), "extract: data", failure);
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
    this.#driver.addAction(definition, async (given, context) => {
      return handler(await validated(parameters, given, "parameters", (faults) => new ActionError(faults)), context);
    });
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

for (const [name, step] of Object.entries(STEPS)) {
  /**
   * @this {Agent}
   * @param {unknown[]} args
   */
  const method = async function (...args) {
    const { params, signal } = readArguments(step, args);
    return this.call(step.action, params, { signal }).catch((error) => {
      if (error instanceof TabwrightError && error.code === "usage") {
        error.message = respellParameters(error.message, [...step.ordered, ...step.named, ...Object.keys(params)]);
      }
      throw error;
    });
  };
  Object.defineProperty(Agent.prototype, name, { value: method, writable: true, configurable: true });
}

module.exports = { Agent };
