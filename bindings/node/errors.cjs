"use strict";
/** @import * as api from "./types" */

class TabwrightError extends Error {
  name = "TabwrightError";

  /**
   * @param {string} message
   * @param {api.ErrorCode} [code]
   * @param {api.Result} [result]
   */
  constructor(message, code = "failed", result = undefined) {
    super(message);
    this.code = code;
    this.result = result;
    // The name by which programs know an aborted call.
    if (code === "cancelled") this.name = "AbortError";
  }
}

class ActionError extends Error {
  name = "ActionError";
}

module.exports = { ActionError, TabwrightError };
