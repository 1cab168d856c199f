// Turns the arguments of a step, such as click(target, options), into an action's parameters.
"use strict";
const { TARGET_KEYS } = require("./generated.cjs");
const { checkPath } = require("./options.cjs");
const { joined } = require("./spelling.cjs");

/**
 * JSON, in which a regex matches words and a file: URL is a path.
 * @param {unknown} value
 */
function toJson(value) {
  return JSON.stringify(value, function (key, member) {
    const given = this[key]; // member is already a URL's text
    if (given instanceof URL && given.protocol === "file:" && key !== "url") return checkPath(given);
    if (!(member instanceof RegExp)) return member;
    const flags = member.flags.replace(/[^ims]/g, "");
    return { matches: flags ? `(?${flags})${member.source}` : member.source };
  });
}

/**
 * Where a target may stand, {button: "Save"} is one, and {coordinateX: 5} holds options.
 * @param {string} parameter
 * @param {any} value
 */
function isOptions(parameter, value) {
  if (Object.prototype.toString.call(value) !== "[object Object]") return false;
  if (!parameter.endsWith("target")) return true;
  return !("index" in value) && Object.keys(value).some((key) => !TARGET_KEYS.has(key) && !["contains", "matches"].includes(key));
}

/**
 * @param {{action: string, ordered: string[]}} step
 * @param {any[]} args
 */
function readArguments({ action, ordered }, args) {
  const early = args.findIndex((arg, i) => i === args.length - 1 && i < ordered.length && isOptions(ordered[i], arg));
  const count = early < 0 ? ordered.length : early;
  const [options = {}, ...extra] = args.slice(count);
  if (extra.length || typeof options !== "object") {
    throw new TypeError(`${action} takes ${[...ordered, "an object of options"].join(", ")}`);
  }
  const { signal, ...named } = options ?? {};
  const entries = [
    ...args.slice(0, count).map((arg, i) => [ordered[i], arg]),
    ...Object.entries(named).map(([key, value]) => [joined(key, "_"), value]),
  ];
  return { signal, params: Object.fromEntries(entries) };
}

module.exports = { readArguments, toJson };
