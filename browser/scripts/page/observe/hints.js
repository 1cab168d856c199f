// Elements that have no sign of their own, but that a listener above them or a style sheet points to.

import { closestMatch, matchesSelector } from "../../core/dom.js";
import { askAbout } from "../../core/link.js";
import { isShown } from "../../core/visibility.js";
import { readStyleFacts } from "./nearby.js";

/** Attributes by which libraries that listen at the top of the document know their elements. */
const DELEGATED =
  "[data-action],[data-click],[data-toggle],[data-bs-toggle],[data-dismiss],[data-bs-dismiss],[data-href],[data-ember-action],[jsaction],[phx-click],[on\\:click],[aria-haspopup],[aria-expanded]";
/** What pages name as controls. It counts only where the top of the document listens. */
const NAMED_AS_CONTROL =
  'a:not([href],[name],[id]),.btn,.button,.clickable,.link,:is([class^="js-"],[class*=" js-"]):not(:has(*))';

/** @type {[test: RegExp, selector: (found: string) => string][]} How code asks what was pressed. */
const TARGET_TESTS = [
  [/\.(?:closest|matches|is)\(\s*(["'`])((?:(?!\1)[^\\$]){1,200})\1/g, (selector) => selector],
  [/(?:classList\.contains\(|hasClass\(|className\s*===?)\s*(["'`])([\w-]+)\1/g, (name) => `.${CSS.escape(name)}`],
  [/\.id\s*===?\s*(["'`])([\w-]+)\1/g, (id) => `#${CSS.escape(id)}`],
  [/(?:get|has)Attribute\(\s*(["'`])(data-[\w-]+)\1/g, (name) => `[${name}]`],
  [/\.(dataset)\??\.(\w+)\b(?!\s*=[^=])/g, (name) => `[data-${name.replace(/[A-Z]/g, "-$&").toLowerCase()}]`],
];

/**
 * The parts of a selector list; none if its brackets do not pair.
 * @param {string} list
 */
function selectorParts(list) {
  const parts = [""];
  let depth = 0;
  for (const [token] of list.matchAll(/\\.|"[^"]*"|'[^']*'|[^\\"'()[\],]+|./g)) {
    if (token === "(" || token === "[") depth++;
    if (token === ")" || token === "]") depth--;
    if (token === "," && !depth) parts.push("");
    else parts[parts.length - 1] += token;
  }
  return depth ? [] : parts.map((part) => part.trim());
}

/**
 * Joins the selectors that the browser can parse.
 * @param {string[]} lists
 */
export function selectorList(lists) {
  return [...new Set(lists.flatMap(selectorParts))]
    .filter((selector) => selector && CSS.supports(`selector(${selector})`))
    .join(",");
}

/** @type {Map<string, string>} */
const knownDelegations = new Map();

/**
 * A selector for the elements that listeners handle presses for, or "".
 * @param {string} delegations The hook's answer.
 */
export function delegatedSelector(delegations) {
  let selector = knownDelegations.get(delegations);
  if (selector !== undefined) return selector;
  const lists = delegations
    .split("\0")
    .flatMap((entry) =>
      /^\$(?!\s*=>)/.test(entry)
        ? entry.slice(1)
        : TARGET_TESTS.flatMap(([test, make]) => [...entry.matchAll(test)].map((match) => make(match[2]))),
    );
  const telling = lists
    .flatMap(selectorParts)
    .map((part) => part.replace(/^>\s*/, ""))
    .filter((part) => /[.#[]|\b(li|tr|td|th|img)$/.test(part));
  if (knownDelegations.size > 200) knownDelegations.clear();
  knownDelegations.set(delegations, (selector = selectorList(telling)));
  return selector;
}

/** @typedef {{host: string, revealed: string}} HoverRule `revealed` is "" for a rule that only shows a hand. */

/**
 * What a rule makes worth hovering, and what that then shows.
 * @param {string} selector
 * @param {CSSStyleDeclaration} style
 * @returns {HoverRule[]}
 */
export function hoverRules(selector, style) {
  const reveals =
    (style.display && style.display !== "none") ||
    style.visibility === "visible" ||
    style.maxHeight ||
    style.position === "static" ||
    Number(style.opacity) > 0.2;
  return selectorParts(selector).flatMap((part) => {
    const pointed = style.cursor === "pointer" && /^(.*\S):hover$/.exec(part)?.[1];
    const host = reveals && (/:where\(([^()]+)\):hover \*/.exec(part) ?? /^(.*\S):hover[ >+~]+[^ ]/.exec(part))?.[1];
    if (host) return { host, revealed: part.replace(/(?<!\\):hover/g, "") };
    return pointed ? { host: pointed, revealed: "" } : [];
  });
}

/**
 * What a person points at to see a hidden element, if a style sheet says so.
 * @param {Element} element
 */
export function hoverHostOf(element) {
  const { revealed, reveals } = readStyleFacts();
  if (!revealed || !closestMatch(element, revealed)) return null;
  for (const rule of reveals) {
    const hidden = closestMatch(element, rule.revealed);
    if (!hidden || isShown(hidden)) continue;
    const host = [hidden.parentElement && closestMatch(hidden.parentElement, rule.host), hidden.previousElementSibling];
    const found = host.find((at) => at && matchesSelector(at, rule.host) && isShown(at));
    if (found) return found;
  }
  return null;
}

export function hintSelector() {
  const delegations = [window, document, document.documentElement, document.body]
    .map((target) => (target ? askAbout(target, "delegates") : ""))
    .join("");
  return [DELEGATED, readStyleFacts().hover, delegations && NAMED_AS_CONTROL, delegatedSelector(delegations)]
    .filter(Boolean)
    .join(",");
}
