// Turns options into the names and values of flags.
"use strict";
const { fileURLToPath } = require("node:url");
const { TabwrightError } = require("./errors.cjs");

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
 * Refuses a validator such as Zod's, whose own fields would pass for a schema that allows anything.
 * @param {object} schema
 */
function jsonSchema(schema) {
  if ("~standard" in schema && Object.getPrototypeOf(schema) !== Object.prototype) {
    throw new TypeError("expected a JSON Schema; convert it first, as with z.toJSONSchema()");
  }
  return schema;
}

/**
 * The value as it would be typed after the flag, once for each use of the flag.
 * @param {string} name
 * @param {unknown} value
 * @returns {string[]}
 */
function spell(name, value) {
  if (value == null) return [];
  if (typeof value === "boolean") return [value ? "on" : "off"];
  if (typeof value === "string" || typeof value === "number") return [String(value)];
  if (value instanceof URL) return [value.protocol === "file:" && name !== "url" ? fileURLToPath(value) : value.href];
  if (Array.isArray(value) || value instanceof Set) return [...value].flatMap((item) => spell(name, item));
  if (name === "output-schema") return [JSON.stringify(jsonSchema(value))];
  if (Object.prototype.toString.call(value) !== "[object Object]") {
    throw new TypeError(`the option ${name} takes a string, number, boolean, array or plain object`);
  }
  return Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(([key, member]) => `${key}=${typeof member === "string" ? member : JSON.stringify(member)}`);
}

/**
 * [name, value, name, value, ...]
 * @param {Record<string, unknown>} options
 */
function settings(options) {
  return Object.entries(options).flatMap(([key, value]) => {
    const name = key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    const texts = spell(name, value);
    if (key === "allowDomain" && value != null && !texts.length) {
      throw new TabwrightError("allowDomain is empty; to allow every site, leave it out", "usage");
    }
    return texts.flatMap((text) => [name, checkText(text)]);
  });
}

module.exports = { checkPath, checkText, jsonSchema, settings };
