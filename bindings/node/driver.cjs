// Makes an agent's calls one at a time, and answers its callbacks.
"use strict";
/** @import * as api from "./types" */
/** @import { Verb } from "./native.cjs" */
const { AsyncLocalStorage, AsyncResource } = require("node:async_hooks");
const { sharedSide } = require("./browser.cjs");
const { ActionError, TabwrightError } = require("./errors.cjs");
const { Worker } = require("./native.cjs");
const { validated } = require("./schemas.cjs");
const { parseResult, respellParameters } = require("./spelling.cjs");

/** In the order of tw_hook. Actions are numbered on from there. */
const HOOKS = ["onEvent", "onModel", "onApproval", "onQuestion", "beforePromptBuild", "onStep"];
const [EVENT, APPROVAL, STEP] = ["onEvent", "onApproval", "onStep"].map((name) => HOOKS.indexOf(name));
const RUNS = ["run", "start", "actInWords", "step", "resume", "replay"];

/** An outermost call. */
class Call {
  /** Aborted when the call is given up. */
  controller = new AbortController();
  /** Callbacks run in the caller's async context. */
  context = new AsyncResource("tabwright");
  /** Actions and step hooks under way, and the calls that they made. @type {{mayCall: boolean}[]} */
  nesting = [];
  /** What a callback threw. @type {{error: unknown} | undefined} */
  thrown;
  /** @type {((event: api.Event) => unknown) | undefined} */
  listener;
  /** @type {Promise<unknown> | undefined} */
  ended;

  requireWanted() {
    if (this.controller.signal.aborted) throw new TabwrightError("interrupted", "cancelled");
  }

  /**
   * @template T
   * @param {Promise<T>} promise
   */
  async unlessGivenUp(promise) {
    await Promise.race([promise, new Promise((resolve) => this.controller.signal.addEventListener("abort", resolve))]);
    this.requireWanted();
    return promise;
  }
}

/** Lets an action that was given up be stopped at its next call. @type {AsyncLocalStorage<{driver: Driver, call: Call}>} */
const insideAction = new AsyncLocalStorage();

class Driver {
  /** @type {api.Result | undefined} */
  lastResult;
  #worker;
  #browser;
  /** By number. @type {(((request: any, context: api.CallOptions) => unknown) | undefined)[]} */
  #callbacks;
  /** What the C agent has yet to be told. @type {{callback: number, definition?: {name: string}}[]} */
  #additions;
  /** @type {string[]} */
  #instructions = [];
  /** What subagents have brought up between steps, for the next call. @type {((call: Call) => void)[]} */
  #held = [];
  /** The agent's outputSchema, and that of the latest task. @type {{own: unknown, task?: unknown}} */
  #schemas;
  #opened = false;
  #paused = false;
  /** @type {Call | undefined} */
  #call;
  /** @type {Promise<void> | undefined} */
  #closing;

  /** @param {Record<string, any>} options */
  constructor(options) {
    this.#browser = sharedSide(options.browser);
    this.#browser?.requireOpen();
    this.#callbacks = HOOKS.map((name) => options[name] ?? undefined);
    const odd = HOOKS.find((name) => options[name] != null && typeof options[name] !== "function");
    if (odd) throw new TypeError(`${odd} must be a function`);
    this.#additions = this.#callbacks.flatMap((hook, callback) => (hook || callback === EVENT ? [{ callback }] : []));
    const own = Object.entries(options).filter(
      ([name, value]) => value != null && !HOOKS.includes(name) && !(name === "browser" && this.#browser),
    );
    const all = { ...this.#browser?.options, ...Object.fromEntries(own) };
    this.#schemas = { own: all.outputSchema };
    this.#worker = new Worker(all, (...request) => {
      this.#withCall((call) => call.context.runInAsyncScope(() => this.#serve(call, ...request)));
    });
    this.#browser?.agents.add(this);
  }

  /**
   * @param {{name: string}} definition
   * @param {(request: any, context: any) => unknown} handler
   */
  addAction(definition, handler) {
    this.#additions.push({ definition, callback: this.#callbacks.push(handler) - 1 });
  }

  /** @param {boolean} paused */
  pause(paused) {
    this.#paused = paused;
    if (this.#opened && !this.#closing) this.#worker.pause(paused);
  }

  /** @param {string} text */
  instruct(text) {
    this.#requireOpen();
    if (this.#opened) this.#worker.instruct(text);
    else this.#instructions.push(text);
  }

  close() {
    return (this.#closing ??= this.#stop());
  }

  /**
   * @param {Verb} verb
   * @param {(string | undefined)[]} texts
   * @param {{signal?: AbortSignal, listener?: Call["listener"], schema?: unknown}} options
   * @returns {Promise<any>} A run's result, if it has ended; of other calls, the text.
   */
  async call(verb, texts, { signal, listener, schema }) {
    const action = insideAction.getStore();
    if (action?.driver === this) action.call.requireWanted();
    this.#requireOpen();
    const outer = this.#call;
    if (outer && (RUNS.includes(verb) || !outer.nesting.at(-1)?.mayCall)) {
      throw new TabwrightError(
        "the agent is busy: it takes one call at a time, and only its actions and onStep may use the page during a run. " +
          "To work in parallel, give several agents one Browser",
        "usage",
      );
    }
    const call = outer ?? Object.assign(new Call(), { listener });
    const abort = () => this.#giveUp(call, signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    try {
      if (outer) return await this.#nested(call, verb, texts);
      if (RUNS.includes(verb) && verb !== "step") this.#schemas.task = schema;
      return await (call.ended = this.#outermost(call, verb, texts));
    } catch (error) {
      if (error instanceof TabwrightError && error.code === "cancelled" && signal?.aborted) error.cause = signal.reason;
      throw error;
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }

  /**
   * @param {Call} call
   * @param {Verb} verb
   * @param {(string | undefined)[]} texts
   */
  async #outermost(call, verb, texts) {
    const isRun = RUNS.includes(verb);
    let output;
    this.#call = call;
    if (isRun && verb !== "step") this.lastResult = undefined;
    try {
      await this.#prepare(call);
      call.requireWanted();
      const job = this.#worker.submit(verb, { texts });
      for (const work of this.#held.splice(0)) work(call);
      output = await job;
      if (isRun) output = output ? await this.#keepResult(parseResult(output)) : undefined;
    } catch (error) {
      if (isRun && error instanceof TabwrightError && error.result) this.lastResult = error.result;
      if (!call.thrown) throw error;
    } finally {
      this.#call = undefined;
    }
    if (call.thrown) throw call.thrown.error;
    return output;
  }

  /** @param {api.Result} result */
  async #keepResult(result) {
    const schema = this.#schemas.task ?? this.#schemas.own;
    const refuse = (/** @type {string} */ faults) => new TabwrightError(faults, "failed", result);
    if ("data" in result) result.data = await validated(schema, result.data, "data", refuse);
    return (this.lastResult = result);
  }

  /**
   * @param {Call} call
   * @param {Verb} verb
   * @param {(string | undefined)[]} texts
   */
  async #nested(call, verb, texts) {
    const frame = { mayCall: false };
    call.requireWanted();
    call.nesting.push(frame);
    try {
      return await this.#worker.submit(verb, { texts });
    } finally {
      call.nesting.splice(call.nesting.indexOf(frame), 1);
    }
  }

  /** @param {Call} call */
  async #prepare(call) {
    if (!this.#opened) {
      await this.#worker.loadConfig();
      call.requireWanted();
      const browser = this.#browser && (await call.unlessGivenUp(this.#browser.launched()));
      call.requireWanted();
      await this.#worker.submit("open", { browser });
      this.#opened = true;
      this.#worker.pause(this.#paused);
      for (const text of this.#instructions.splice(0)) this.#worker.instruct(text);
    }
    for (; this.#additions.length; this.#additions.shift()) {
      const { callback, definition } = this.#additions[0];
      await this.#worker
        .submit(definition ? "addAction" : "addHook", { callback, texts: [JSON.stringify(definition)] })
        .catch((error) => {
          const message = respellParameters(error.message, ["terminates_sequence"]);
          throw definition ? new TabwrightError(`${definition.name}: ${message}`, error.code) : error;
        });
    }
  }

  /** @param {(call: Call) => void} work */
  #withCall(work) {
    if (this.#call) work(this.#call);
    else this.#held.push(work);
  }

  /**
   * Never rejects.
   * @param {Call} call
   * @param {number} request
   * @param {number} number
   * @param {string} payload
   */
  async #serve(call, request, number, payload) {
    if (call.controller.signal.aborted) return this.#worker.answer(request, true, "interrupted");
    const isAction = number >= HOOKS.length;
    const frame = { mayCall: isAction || number === STEP };
    const invoke = () => this.#callbacks[number]?.(JSON.parse(payload), { signal: call.controller.signal });
    try {
      if (frame.mayCall) call.nesting.push(frame);
      const value = await (frame.mayCall ? insideAction.run({ driver: this, call }, invoke) : invoke());
      if (number === EVENT) await call.listener?.(JSON.parse(payload));
      this.#worker.answer(request, false, answerText(number, value));
    } catch (error) {
      if (isAction && error instanceof ActionError) return this.#worker.answer(request, true, error.message);
      if (call.controller.signal.aborted) return;
      // A subagent's callback can outlast the step in which it began.
      this.#withCall((current) => {
        current.thrown ??= { error };
        this.#giveUp(current, error);
      });
    } finally {
      if (frame.mayCall) call.nesting.splice(call.nesting.indexOf(frame), 1);
    }
  }

  /**
   * @param {Call} call
   * @param {unknown} [reason]
   */
  #giveUp(call, reason) {
    if (call === this.#call) this.#worker.cancel();
    call.controller.abort(reason);
  }

  #requireOpen() {
    if (this.#closing) throw new TabwrightError("the agent is closed", "usage");
  }

  async #stop() {
    const call = this.#call;
    if (call) this.#giveUp(call);
    await Promise.allSettled([call?.ended]);
    await this.#worker.close();
    this.#browser?.agents.delete(this);
  }
}

/**
 * @param {number} callback
 * @param {unknown} value
 */
function answerText(callback, value) {
  if (value == null || callback === EVENT || callback === STEP) return "";
  if (typeof value === "string") return value;
  if (callback === APPROVAL) return value === true ? "yes" : "no";
  return JSON.stringify(value) ?? "";
}

module.exports = { Driver };
