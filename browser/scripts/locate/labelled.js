// The values that a page shows under a label, each with the `capture` that would read it again.

import { tagOf } from "../core/dom.js";
import { holdsSecret, labelOf, roleOf } from "../core/meaning.js";
import { forgetLooks, isShown } from "../core/visibility.js";
import { tellsAge } from "./lasting.js";
import { bareWords, foldWords, freshPool } from "./match.js";
import { columnOfPiece, keysOfRow } from "./place.js";
import { wholeTextOf } from "./values.js";

/** @typedef {{value: string, named_by: string[], capture: object, pattern?: string}} Labelled */

const MOST_ELEMENTS = 5000;
const MOST_VALUES = 400;
const LONGEST_VALUE = 200;
const NUMBER = "[-\u2212]?\\d(?:[\\d.,]*\\d)?";

/** @type {(text: string) => string} */
export const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

/** @type {(text: string) => boolean} */
const isLabel = (text) => text.length <= 60 && /\p{L}{2}/u.test(text) && !/\d/.test(text) && !tellsAge(text);

/** @type {(cell: Element, value: string) => Labelled[]} */
function inTable(cell, value) {
  const row = cell.parentElement;
  const title = row && columnOfPiece({ text: value, holder: cell, operable: false }, row);
  if (!row || typeof title !== "string") return [];
  const keys = keysOfRow(row).filter((key) => key !== value);
  return keys
    .slice(0, 2)
    .map((key) => ({ value, named_by: [key], capture: { role: roleOf(cell), row: key, under: title } }));
}

/** @type {(element: Element, value: string) => Labelled[]} */
function afterTerm(element, value) {
  const term = element.previousElementSibling;
  if (
    !term ||
    term.childElementCount > 1 ||
    /^(dd|li|a|button)$/.test(tagOf(term)) ||
    /^(dt|th|a|button)$/.test(tagOf(element))
  )
    return [];
  const label = bareWords(wholeTextOf(term));
  return isLabel(label) ? [{ value, named_by: [label], capture: { label } }] : [];
}

/** @type {(text: string) => Labelled[]} "Balance: 120.50 EUR", or a sentence with one number. */
function insideText(text) {
  const [, before, value, after] =
    /^([^:]+: )(.+)()$/.exec(text) ?? new RegExp(`^(\\D*?)((?:[A-Z]+-?)?${NUMBER})(\\D*)$`).exec(text) ?? [];
  if (!value || !isLabel(before + after)) return [];
  const pattern = `^${escaped(before)}(${before.endsWith(": ") ? ".+" : "\\S*\\d\\S*?"})${escaped(after)}$`;
  return [
    { value, named_by: [bareWords(`${before} ${after}`.trim())], capture: { text: { matches: pattern } }, pattern },
  ];
}

/** @type {(element: Element) => Labelled[]} */
function valuesOf(element) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    const label = /^(text|textarea|email|url|tel|number|date)$/.test(element.type) && bareWords(labelOf(element));
    return label && element.value && !holdsSecret(element) && isShown(element)
      ? [{ value: element.value, named_by: [label], capture: { label } }]
      : [];
  }
  if (element.childElementCount > 3 || element.textContent.length > 4 * LONGEST_VALUE || !isShown(element)) return [];
  const text = wholeTextOf(element);
  if (!text || text.length > LONGEST_VALUE) return [];
  const cell = /cell$/.test(roleOf(element)) ? inTable(element, text) : [];
  if (cell.length) return cell;
  const hasOwnText = [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
  const heading =
    tagOf(element) === "h1" ? [{ value: text, named_by: ["heading", "title"], capture: { css: "h1" } }] : [];
  return [...afterTerm(element, text), ...(hasOwnText ? insideText(text) : []), ...heading];
}

/** Only those whose capture stands for one value. */
export function labelledValues() {
  forgetLooks();
  freshPool(false);
  const all = [...document.querySelectorAll("body *")].slice(0, MOST_ELEMENTS).flatMap(valuesOf);
  /** @type {Map<string, Labelled | null>} */
  const byCapture = new Map();
  for (const each of all) {
    const key = foldWords(JSON.stringify(each.capture));
    byCapture.set(key, byCapture.has(key) ? null : each);
  }
  return [...byCapture.values()].filter(Boolean).slice(0, MOST_VALUES);
}
