// What lies over the whole page.

import { boxOf, deepElementFromPoint, flatClosest, flatContains, matchesSelector } from "./dom.js";
import { roleOf } from "./meaning.js";
import { lookOf } from "./visibility.js";

/** @type {(element: Element) => boolean} */
function isBackdrop(element) {
  const look = lookOf(element);
  const fills =
    !!look &&
    /^(fixed|absolute)$/.test(look.position) &&
    look.box.width >= 0.95 * innerWidth &&
    look.box.height >= 0.95 * innerHeight;
  return fills || matchesSelector(element, ":modal");
}

export const backdropInFront = () => flatClosest(deepElementFromPoint(2, innerHeight - 2), isBackdrop);

/** @param {Element} element */
function isInFrontDialog(element) {
  const dialog = flatClosest(element, (at) => /dialog$/.test(roleOf(at)));
  if (!dialog) return false;
  const { left, right, top, bottom } = boxOf(dialog);
  const hit = deepElementFromPoint((left + right) / 2, (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2);
  return !!hit && flatContains(dialog, hit);
}

/**
 * If some of the elements are in a modal dialog, leaves out those that it keeps the pointer from.
 * @param {Element[]} elements
 */
export function withoutBlocked(elements) {
  const backdrop = elements.length > 1 && backdropInFront();
  const inFront = new Set(backdrop ? elements.filter(isInFrontDialog) : []);
  return backdrop && inFront.size ? elements.filter((e) => inFront.has(e) || flatContains(backdrop, e)) : elements;
}
