// Catches alerts, toasts and status text as they appear, since many are gone before the page is read.

import { attributeOf, closestMatch, flatContains, matchesSelector } from "../../core/dom.js";
import { noteEffect } from "../../core/facts.js";
import { shownTextIn } from "../../core/meaning.js";
import { forgetLooks } from "../../core/visibility.js";

const ALERT = '[role=alert], [aria-live=assertive], [class*="error" i], [class*="danger" i]';
const MESSAGE =
  '[role=alert], [role=status], [aria-live=polite], [aria-live=assertive], [class*="toast" i], [class*="snackbar" i]';
const LONGEST_MESSAGE = 300;
const MOST_RECORDS = 200;
/** How long a message may take to fade in. */
const FADE_IN_MS = 1500;

/** @type {Map<Element, {until: number, rewritten: boolean}>} */
const awaited = new Map();
/** @type {WeakMap<Element, string>} What each was last seen to say. */
const known = new WeakMap();
/** @type {Element[]} */
let caught = [];
let timer = 0;

/** @type {(element: Element) => boolean} Whether an animation of it only shows or fades a message that was read. */
export const isCaughtMessage = (element) =>
  caught.some((message) => flatContains(message, element) || flatContains(element, message));

/** @type {(element: Element) => boolean} A small note that floats over the page needs no role to be a toast. */
function floatsAlone(element) {
  const { length } = element.textContent;
  if (!length || length > LONGEST_MESSAGE || element.querySelector("input, select, textarea, a, li, [role]"))
    return false;
  if (attributeOf(element, "role") || element.querySelectorAll("button").length > 1) return false;
  const parent = element.parentElement;
  const holder = parent && parent.textContent.length <= 3 * LONGEST_MESSAGE && !closestMatch(parent, "[role], dialog");
  return [element, holder && parent].some((at) => at && getComputedStyle(at).position === "fixed");
}

export function readMessages() {
  clearTimeout(timer);
  timer = 0;
  if (awaited.size) forgetLooks();
  for (const [element, { until, rewritten }] of awaited) {
    const counts = element.isConnected && (matchesSelector(element, MESSAGE) || floatsAlone(element));
    const text = counts ? shownTextIn(element) : "";
    if (text || !counts || Date.now() > until || !/\S/.test(element.textContent)) awaited.delete(element);
    const isNew = text && (rewritten || text !== known.get(element));
    known.set(element, text);
    if (!isNew || text.length > LONGEST_MESSAGE || element.querySelector("input, select, textarea, table")) continue;
    caught = [element, ...caught.slice(0, 10)];
    const alerts = closestMatch(element, "[role=alert]") || matchesSelector(element, ALERT);
    noteEffect({ messages: [{ kind: alerts ? "alert" : "status", text }] });
  }
  if (awaited.size) timer = setTimeout(readMessages, 50);
}

/** @type {(element: Element, rewritten: boolean) => void} */
function expect(element, rewritten) {
  if (awaited.size < 50)
    awaited.set(element, { until: Date.now() + FADE_IN_MS, rewritten: rewritten || !!awaited.get(element)?.rewritten });
}

/** @param {MutationRecord} record */
function consider({ type, target, addedNodes }) {
  const element = target instanceof Element ? target : target.parentElement;
  if (type === "attributes") {
    if (element && matchesSelector(element, MESSAGE)) expect(element, false);
    return;
  }
  const region = element && closestMatch(element, MESSAGE);
  const added = [...addedNodes].slice(0, 3).filter((node) => node instanceof Element);
  // A region that holds several messages is read one message at a time.
  const inner = added.flatMap((node) => (matchesSelector(node, MESSAGE) ? node : (node.querySelector(MESSAGE) ?? [])));
  const mayFloat = addedNodes.length === 1 && !inner.length && !region ? added : [];
  for (const message of [...inner, ...mayFloat]) expect(message, true);
  if (region && !inner.length && (addedNodes.length || type === "characterData")) expect(region, true);
}

const observer = new MutationObserver((records) => {
  if (document.readyState === "loading") return;
  records.slice(-MOST_RECORDS).forEach(consider);
  if (awaited.size) timer ||= setTimeout(readMessages, 0);
});

/** @param {Document | ShadowRoot} root */
export function watchMessagesIn(root) {
  observer.observe(root, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ["class", "style", "hidden", "open"],
  });
}

watchMessagesIn(document);
