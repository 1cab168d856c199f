// Names in the library's messages, as JavaScript programs write them.
"use strict";
const { OPTIONS } = require("./generated.cjs");

/** A command in backticks is for a shell, and stays as it is. */
const MENTION = /`tabwright [^`]*`|(?:(?<![\w/-])--|(?<=did you mean "))([a-z][a-z0-9-]*)/g;

/** @param {string} name */
const camel = (name) => name.replace(/[-_]([a-z0-9])/g, (_, letter) => letter.toUpperCase());

/**
 * @param {string} name
 * @param {"-" | "_"} joint
 */
const joined = (name, joint) => name.replace(/[A-Z]/g, (capital) => joint + capital.toLowerCase());

/** @param {string} message */
function respell(message) {
  return message
    .replace(MENTION, (mention, name) => (OPTIONS.has(name) ? camel(name) : mention))
    .replace(/(?<=unknown option ")[^"_]*/, camel);
}

/**
 * @param {string} message
 * @param {string[]} names Of parameters, in their JSON spelling.
 */
function respellParameters(message, names) {
  return message.replace(/\b[a-z]+(_[a-z]+)+\b/g, (word) => (names.includes(word) ? camel(word) : word));
}

/** @param {string} json */
function parseResult(json) {
  const result = JSON.parse(json);
  if (!result.error) return result;
  const error = respell(result.error);
  return { ...result, error, text: result.text.replace(result.error, () => error) };
}

module.exports = { joined, parseResult, respell, respellParameters };
