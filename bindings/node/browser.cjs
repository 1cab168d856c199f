// One browser process for many agents.
"use strict";
/** @import * as api from "./types" */
const { TabwrightError } = require("./errors.cjs");
const { Worker } = require("./native.cjs");

/** The side of a Browser that its agents see. The first to need it starts it. */
class SharedBrowser {
  /** @type {Set<{close(): Promise<void>}>} */
  agents = new Set();
  #worker;
  /** @type {Promise<InstanceType<typeof Worker>> | undefined} */
  #launch;
  /** @type {Promise<void> | undefined} */
  #closing;

  /** @param {api.Options} options */
  constructor(options) {
    this.options = { ...options };
    this.#worker = new Worker(this.options);
  }

  requireOpen() {
    if (this.#closing) throw new TabwrightError("the browser is closed", "usage");
  }

  launched() {
    this.requireOpen();
    return (this.#launch ??= this.#start().catch((error) => {
      this.#launch = undefined;
      throw error;
    }));
  }

  async #start() {
    await this.#worker.loadConfig();
    this.requireOpen();
    await this.#worker.submit("launch");
    return this.#worker;
  }

  close() {
    return (this.#closing ??= this.#stop());
  }

  async #stop() {
    this.#worker.cancel();
    await Promise.allSettled([this.#launch, ...[...this.agents].map((agent) => agent.close())]);
    await this.#worker.close();
  }
}

/** @type {WeakMap<Browser, SharedBrowser>} */
const shared = new WeakMap();

/** @implements {api.Browser} */
class Browser {
  /** @param {api.Options} [options] */
  constructor(options = {}) {
    if (!options || typeof options !== "object") throw new TypeError("a Browser takes options, such as { browser: PATH }");
    shared.set(this, new SharedBrowser(options));
  }

  async close() {
    await shared.get(this)?.close();
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

/** @param {unknown} browser */
function sharedSide(browser) {
  return browser instanceof Browser ? shared.get(browser) : undefined;
}

module.exports = { Browser, sharedSide };
