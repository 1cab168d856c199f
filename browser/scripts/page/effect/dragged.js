// What became of a drag.

import { attributeOf, boxOf } from "../../core/dom.js";
import { noteSurprise } from "../../core/facts.js";
import { elementAt } from "../../core/registry.js";
import { afterSettling } from "../act/settle.js";
import { resolveIndex } from "../act/target.js";
import { lastShownElements } from "../observe/observe.js";

/** @type {{element: Element, before: string, dropped: boolean, cancelled: boolean, stop: AbortController} | null} */
let dragging = null;

/** @type {{others: Element[], place: string, width: number, height: number} | null} Of the item dragged onto. */
let slot = null;

/** @type {(handle: Element) => Element} What is dragged, which a grip is a part of. */
const itemOf = (handle) => handle.closest("[draggable], li, tr, [role=row], [role=listitem]") ?? handle;

/** @param {Element} handle */
function placeAmongSiblings(handle) {
  const element = itemOf(handle);
  return `${[...(element.parentElement?.children ?? [])].indexOf(element)} ${element.parentElement?.textContent}`;
}

/** @type {(item: Element) => string} Where layout puts it, however far an animation has brought it. */
const laidOutAt = (item) => (item instanceof HTMLElement ? `${item.offsetLeft} ${item.offsetTop}` : "");

/** @type {(element: Element, goal: Element | null) => typeof slot} Only for two items of one list. */
function slotOf(element, goal) {
  const [item, other] = [itemOf(element), goal && itemOf(goal)];
  if (!goal || !other?.parentElement || other.parentElement !== item.parentElement || !laidOutAt(other)) return null;
  const { width, height } = boxOf(goal);
  return {
    others: [...other.parentElement.children].filter((at) => at !== item),
    place: laidOutAt(other),
    width,
    height,
  };
}

/** The size of the goal, if the list has not made room there yet. */
export function takenSlot() {
  const { others = [], place, width, height } = slot ?? {};
  return others.some((other) => laidOutAt(other) === place) ? { width, height } : null;
}

/** All that a drag could change, as far as it can be read: not what is painted on a canvas. */
function arrangement() {
  const shown = lastShownElements().map((element) => {
    const { x, y, width, height } = boxOf(element);
    const { value, offsetLeft = x + scrollX, offsetTop = y + scrollY } = /** @type {HTMLInputElement} */ (element);
    const moved = attributeOf(element, "style")?.match(/(translate|matrix|left|top)[^;]*/g);
    return [offsetLeft, offsetTop, width, height, value, moved, attributeOf(element, "aria-valuenow")];
  });
  const drawn = [...document.querySelectorAll("svg")].map((svg) => svg.innerHTML.length + svg.innerHTML.slice(-5e4));
  const count = document.getElementsByTagName("*").length;
  return JSON.stringify([shown, drawn, count, document.body?.textContent, getSelection()?.toString()]);
}

/**
 * @param {number} index What is dragged or what a file is dropped on; 0 if it is no element.
 * @param {number} [goal] What it is dragged onto.
 */
export function watchDrag(index, goal) {
  dragging?.stop.abort();
  const element = index ? resolveIndex(index) : document.documentElement;
  const stop = new AbortController();
  slot = index && goal ? slotOf(element, elementAt(goal)) : null;
  const current = { element, before: placeAmongSiblings(element), dropped: false, cancelled: false, stop };
  dragging = current;
  const options = { capture: true, signal: stop.signal };
  let unreadable = false;
  addEventListener(
    "pointerdown",
    (event) => (unreadable = !!(/** @type {Element} */ (event.target).closest("canvas"))),
    options,
  );
  addEventListener("drop", () => (current.dropped = true), options);
  addEventListener("dragend", (event) => (current.cancelled = event.dataTransfer?.dropEffect === "none"), options);
  const before = arrangement();
  afterSettling(() => {
    const overCanvas = unreadable || !!element.parentElement?.querySelector("canvas");
    if (index && !overCanvas && !current.dropped && !current.cancelled && arrangement() === before)
      noteSurprise("nothing_moved", "Nothing moved.");
  });
}

/**
 * Whether the page turned the drop down. A list that reorders itself on the way needs none.
 * @param {boolean} ofFile
 */
export function dropRefused(ofFile) {
  if (!dragging) return false;
  const { element, before, dropped, cancelled, stop } = dragging;
  stop.abort();
  dragging = null;
  return !dropped && (ofFile || (cancelled && placeAmongSiblings(element) === before));
}
