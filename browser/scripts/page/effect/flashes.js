// Remembers which elements lit up one after another, since that is over before the page is read.

import { attributeOf, matchesSelector, squeeze } from "../../core/dom.js";
import { indexOf } from "../../core/registry.js";

const SHORTEST_FLASH_MS = 50;
const LONGEST_FLASH_MS = 1500;
/** More changes at once are a redraw. */
const MOST_RECORDS = 20;
const MOST_FLASHES = 30;

/** @type {WeakMap<Element, {name: string, before: string, began: number}>} The change that each may take back. */
const changed = new WeakMap();
/** @type {{element: Element, began: number, ended: number}[]} Since the last press or key. */
let flashes = [];
let lastInput = 0;

/** @param {MutationRecord} record */
function consider({ target, attributeName, oldValue }) {
  const element = /** @type {Element} */ (target);
  const name = attributeName ?? "";
  const [before, after] = [squeeze(oldValue), squeeze(attributeOf(element, name))];
  if (before === after) return;
  const now = Date.now();
  const last = changed.get(element);
  if (last?.name !== name || last.before !== after || now - last.began > LONGEST_FLASH_MS) {
    // A control lights up under the pointer for no other reason.
    if (!matchesSelector(element, ":hover")) changed.set(element, { name, before, began: now });
    return;
  }
  changed.delete(element);
  if (now - last.began >= SHORTEST_FLASH_MS && last.began >= lastInput)
    flashes = [...flashes.slice(-MOST_FLASHES), { element, began: last.began, ended: now }];
}

new MutationObserver((records) => {
  if (records.length <= MOST_RECORDS) records.forEach(consider);
}).observe(document, { subtree: true, attributeFilter: ["class", "style", "fill"], attributeOldValue: true });

for (const type of ["pointerdown", "keydown"])
  addEventListener(type, () => ([flashes, lastInput] = [[], Date.now()]), { capture: true, passive: true });

/**
 * The indexes of the elements that flashed in turn. One flash, several at once and an endless blink tell nothing.
 * @param {Element[]} shown
 */
export function flashedInTurn(shown) {
  if (flashes.length > MOST_FLASHES) return undefined;
  const seen = flashes.filter(({ element }) => shown.includes(element));
  const inTurn = seen.every(({ began }, i) => !i || began > seen[i - 1].ended - SHORTEST_FLASH_MS / 2);
  return seen.length > 1 && inTurn ? seen.map(({ element }) => indexOf(element)) : undefined;
}
