// Which words and names of a page will still be the same tomorrow.

const UNIT = "(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|wks?|weeks?|mo|months?|y|yrs?|years?)";
const AMOUNT = "(?:(?:about |over |almost |less than )?(?:\\d+|an?|one|a few) ?)";
const RELATIVE_TIME = new RegExp(
  [
    `\\b${AMOUNT}${UNIT} ago\\b`,
    `\\bin ${AMOUNT}${UNIT}\\b`,
    "\\b(?:just now|moments? ago|last (?:week|month|year))\\b",
    "\\b(?:today|yesterday|tomorrow)(?:,| at)? \\d\\d?:\\d\\d(?: ?[ap]m)?",
    "\\b(?:vor|hace|il y a|h\u00e1) (?:\\d+|eine[mr]|una?|une|uma?) \\p{L}+",
    "\\d+ ?(?:\u79d2|\u5206\u949f?|\u6642\u9593|\u5c0f\u65f6|\u65e5|\u5929)\u524d",
  ].join("|"),
  "iu",
);
const ONLY_AN_AGE = new RegExp(`^(?:now|today|yesterday|\\d+ ?(?:s|m|min|h|d|w|mo|y))$`, "i");

/** @type {(text: string) => boolean} */
export const tellsAge = (text) => RELATIVE_TIME.test(text) || ONLY_AN_AGE.test(text);

/**
 * A name without its relative time: the longest part that is left.
 * @param {string} name
 * @returns {string | {contains: string}}
 */
export function withoutAge(name) {
  const parts = name
    .split(RELATIVE_TIME)
    .map((part) => part.replace(/^[\s,\u00b7\u2022|()\u2013-]+|[\s,\u00b7\u2022|()\u2013-]+$/g, ""));
  const [longest] = parts.sort((a, b) => b.length - a.length);
  return parts.length > 1 && longest ? { contains: longest } : name;
}

/**
 * Whether a class or an id looks made by a tool, which makes another with each build or page.
 * @param {string} name
 */
export const isGenerated = (name) =>
  /[:\u00ab]|\d{3}|^(css|sc|jss)-/.test(name) ||
  name
    .split(/[-_]/)
    .some(
      (part) =>
        /[a-z]\d+[a-z]|^\d+[a-z]+\d/i.test(part) || (/[A-Z][a-z]?[A-Z].?[A-Z]/.test(part) && /[a-z]/.test(part)),
    );
