// Loads the addon, and gives its workers promises.
"use strict";
/** @import * as api from "./types" */
const os = require("node:os");
const { builtFile } = require("./built.cjs");
const { TabwrightError } = require("./errors.cjs");
const { checkPath, settings } = require("./options.cjs");
const { parseResult, respell } = require("./spelling.cjs");

/** In the order of worker.h. */
const VERBS = /** @type {const} */ ([
  ...["load", "launch", "open", "addHook", "addAction"],
  ...["run", "start", "actInWords", "step", "resume", "replay"],
  ...["observe", "act", "call", "read", "cdp", "history", "close"],
]);
/** In the order of tw_status, from 1. @type {api.ErrorCode[]} */
const CODES = ["failed", "usage", "model", "browser", "waiting", "cancelled", "timeout", "blocked", "limit", "io", "memory"];
/** @typedef {(typeof VERBS)[number]} Verb */

function loadAddon() {
  const file = builtFile("tabwright.node");
  // Node exports its own OpenSSL, zlib and nghttp2, and libcurl must get the ones that it was built
  // with. But deep binding would also split a preloaded malloc from its free. macOS has no
  // such flag, and needs none.
  const { RTLD_LAZY, RTLD_DEEPBIND = 0 } = os.constants.dlopen;
  const addon = { exports: /** @type {any} */ ({}) };
  process.dlopen(addon, file, process.env.LD_PRELOAD ? RTLD_LAZY : RTLD_LAZY | RTLD_DEEPBIND);
  return addon.exports;
}

const addon = loadAddon();

/** The thread that owns one C agent or browser. */
class Worker {
  #handle;
  /** @type {string | false | undefined} */
  #configToLoad;
  /** The jobs under way, innermost last. @type {((status: number, text: string, error: string) => void)[]} */
  #jobs = [];

  /**
   * @param {Record<string, unknown>} options
   * @param {(request: number, callback: number, payload: string) => void} [onRequest]
   */
  constructor({ config, ...options }, onRequest) {
    const given = settings(options);
    this.#configToLoad = config === false ? false : config == null ? undefined : checkPath(config);
    /** @type {(request: number, callback: number, status: number, text: string, error: string) => void} */
    const listen = (request, callback, status, text, error) => {
      if (request) return onRequest?.(request, callback, text);
      this.#jobs.pop()?.(status, text, error);
      addon.keepAlive(this.#handle, this.#jobs.length > 0);
    };
    try {
      this.#handle = addon.create(given, listen);
    } catch (error) {
      const { message, code = "memory" } = /** @type {TabwrightError} */ (error);
      throw new TabwrightError(respell(message), code);
    }
  }

  /**
   * @param {Verb} verb
   * @param {{texts?: (string | undefined)[], callback?: number, browser?: Worker}} [details]
   * @returns {Promise<string>}
   */
  submit(verb, { texts = [], callback, browser } = {}) {
    return new Promise((resolve, reject) => {
      addon.submit(this.#handle, VERBS.indexOf(verb), texts[0], texts[1], callback, browser && browser.#handle);
      addon.keepAlive(this.#handle, true);
      this.#jobs.push((status, text, error) => {
        // The config file and the variables have their own spelling.
        const message = verb === "load" ? error : respell(error);
        if (status) reject(new TabwrightError(message, CODES[status - 1], text ? parseResult(text) : undefined));
        else resolve(text);
      });
    });
  }

  async loadConfig() {
    if (this.#configToLoad === false) return;
    await this.submit("load", { texts: [this.#configToLoad] });
    this.#configToLoad = false;
  }

  /**
   * @param {number} request
   * @param {boolean} failed
   * @param {string} text
   */
  answer(request, failed, text) {
    addon.answer(this.#handle, request, Number(failed), text.replaceAll("\0", "\ufffd"));
  }

  cancel() {
    addon.cancel(this.#handle);
  }

  /** @param {boolean} paused */
  pause(paused) {
    addon.pause(this.#handle, paused);
  }

  /** @param {string} text */
  instruct(text) {
    addon.instruct(this.#handle, text);
  }

  /** Not while a job is under way. */
  async close() {
    await this.submit("close");
    addon.release(this.#handle);
  }
}

module.exports = { Worker, version: /** @type {string} */ (addon.version) };
