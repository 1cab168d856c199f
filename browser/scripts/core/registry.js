// The indexes that elements go by, and the one door through which the engine calls our scripts.

import { attributeOf, tagOf } from "./dom.js";
import { findRow, labelOf, readName, roleOf, rowTexts, textIn } from "./meaning.js";
import { forgetLooks, lookOf } from "./visibility.js";

/**
 * What an element meant when it was last shown to the model.
 * @typedef {object} Meaning
 * @property {string} tag
 * @property {string} role
 * @property {string} name
 * @property {string} [label] Of a container, which stays what it is when its content changes.
 * @property {string[]} row
 * @property {string} marks What the page itself calls it.
 * @property {number} time
 */

/** @type {Map<number, {element: WeakRef<Element>, meaning: Meaning}>} */
export const registry = new Map();
/** @type {WeakMap<Element, number>} */
let indexes = new WeakMap();
let nextIndex = 0;
let lastIssued = 0;

/** @type {(element: Element) => boolean} Its own words tell what it is, wherever it stands. */
function isCard(element) {
  const texts = /^(generic|article)$/.test(roleOf(element)) && element.childElementCount ? rowTexts(element) : [];
  return texts.length > 1 && texts.join("").length >= 20;
}

/** @type {(element: Element) => boolean} */
const isContainer = (element) =>
  /^(list|table|grid|treegrid|tree|tabpanel|main|region|feed|log)$/.test(roleOf(element)) ||
  (roleOf(element) === "generic" && !!lookOf(element)?.scrolls);

/**
 * @param {Element} element
 * @returns {Meaning}
 */
export function meaningOf(element) {
  return {
    tag: tagOf(element),
    role: roleOf(element),
    name: readName(element, textIn),
    label: isContainer(element) ? labelOf(element) : undefined,
    row: isCard(element) ? [] : (findRow(element)?.texts ?? []),
    marks: ["id", "name", "href", "data-testid", "data-id", "data-key"]
      .map((name) => attributeOf(element, name))
      .join(),
    time: Date.now(),
  };
}

/**
 * Gives an element an index unless it has one, and notes what it means now. Call it before the first
 * await of the function that the engine called.
 * @param {Element} element
 */
export function register(element) {
  const index = indexes.get(element) ?? (lastIssued = nextIndex++);
  indexes.set(element, index);
  registry.set(index, { element: new WeakRef(element), meaning: meaningOf(element) });
  return index;
}

/** @type {(meaning: Meaning) => string} */
export const identityOf = ({ tag, role, name, row, marks }) => JSON.stringify([tag, role, name, row, marks]);

/**
 * Hands the indexes of elements that were drawn anew to their twins, where each is the only one of its kind.
 * @param {Element[]} before
 * @param {Element[]} now
 */
export function carryIndexesOver(before, now) {
  const gone = before.flatMap((element) => (element.isConnected ? [] : (indexes.get(element) ?? [])));
  if (!gone.length) return;
  const entries = Map.groupBy(gone, (index) => identityOf(registry.get(index)?.meaning ?? meaningOf(before[0])));
  const fresh = now.filter((element) => !indexes.has(element));
  for (const [identity, twins] of Map.groupBy(fresh, (element) => identityOf(meaningOf(element)))) {
    const [index, another] = entries.get(identity) ?? [];
    if (index && !another && twins.length === 1 && !elementAt(index)?.isConnected) indexes.set(twins[0], index);
  }
}

/** @type {(element: Element) => number | undefined} Indexes start at 1. */
export const indexOf = (element) => indexes.get(element);

/** @type {(element: Element, index: number) => unknown} */
export const transferIndex = (element, index) => indexes.set(element, index);

/**
 * The element that has an index, which may have left the document.
 * @param {number} index
 */
export function elementAt(index) {
  return registry.get(index)?.element.deref() ?? null;
}

/**
 * Runs one call from the engine, and answers in JSON text.
 * @param {(...args: any[]) => unknown} call
 * @param {unknown[]} args
 * @param {number} next The lowest index that no frame has used.
 * @param {number} confirmed The highest index that the engine knows this frame to have used.
 */
export async function serveCall(call, args, next, confirmed) {
  // An answer that came too late was never read, and its indexes may have gone to other frames.
  if (lastIssued > confirmed) {
    indexes = new WeakMap();
    for (const [index, entry] of registry) {
      const element = entry.element.deref();
      if (index > confirmed || !element) registry.delete(index);
      else indexes.set(element, index);
    }
    lastIssued = confirmed;
  }
  nextIndex = next;
  try {
    forgetLooks();
    const pending = call(...args);
    const issued = nextIndex - next;
    return JSON.stringify({ value: (await pending) ?? null, issued, now: Date.now() });
  } catch (error) {
    return JSON.stringify({
      error: error instanceof Error ? error.message : String(error),
      issued: nextIndex - next,
    });
  } finally {
    forgetLooks();
  }
}
