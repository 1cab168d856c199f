// Turns options into the names and values of flags.
"use strict";
const { fileURLToPath } = require("node:url");
const { TabwrightError } = require("./errors.cjs");
const { jsonSchema } = require("./schemas.cjs");
const { joined } = require("./spelling.cjs");

/** @param {unknown} text */
function checkText(text) {
  if (typeof text !== "string") throw new TypeError(`expected a string, not ${typeof text}`);
  if (text.includes("\0")) throw new TabwrightError("text cannot hold a NUL character", "usage");
  return text;
}

/** @param {unknown} path */
function checkPath(path) {
  return checkText(path instanceof URL ? fileURLToPath(path) : path);
}

/**
 * The value as it would be typed after the flag, once for each use of the flag.
 * @param {string} key
 * @param {unknown} value
 * @returns {string[]}
 */
function spell(key, value) {
  if (value == null) return [];
  if (typeof value === "boolean") return [value ? "on" : "off"];
  if (typeof value === "string" || typeof value === "number") return [String(value)];
  if (value instanceof URL) return [value.protocol === "file:" && key !== "url" ? fileURLToPath(value) : value.href];
  if (Array.isArray(value) || value instanceof Set) return [...value].flatMap((item) => spell(key, item));
  if (joined(key, "-") === "output-schema") return [JSON.stringify(jsonSchema(value))];
  if (Object.prototype.toString.call(value) !== "[object Object]") {
    throw new TypeError(`the option ${key} takes a string, number, boolean, array or plain object`);
  }
  return Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(([name, member]) => `${name}=${typeof member === "string" ? member : JSON.stringify(member)}`);
}

/**
 * [name, value, name, value, ...]
 * @param {Record<string, unknown>} options
 */
function settings(options) {
  return Object.entries(options).flatMap(([key, value]) => {
    const name = joined(key, "-");
    const texts = spell(key, value);
    if (key === "allowDomain" && value != null && !texts.length) {
      throw new TabwrightError("allowDomain is empty; to allow every site, leave it out", "usage");
    }
    return texts.flatMap((text) => [name, checkText(text)]);
  });
}

/**
 * One task's options, as tw_agent_run_with() takes them.
 * @param {Record<string, unknown>} options
 */
function taskOptions({ fresh = false, ...options }) {
  const given = Object.entries(options).map(([key, value]) => [joined(key, "-"), spell(key, value).map(checkText)]);
  return JSON.stringify({ fresh, ...Object.fromEntries(given.filter(([, texts]) => texts.length)) });
}

module.exports = { checkPath, checkText, settings, taskOptions };
