// Whether a press, or a drop, reached the element that it was aimed at.

import {
  boxOf,
  deepActiveElement,
  deepElementFromPoint,
  flatClosest,
  isFrame,
  matchesSelector,
  shadowOf,
} from "../../core/dom.js";
import { isFrameworkRoot, listenedEvents } from "../../core/link.js";
import { isInputButton } from "../../core/meaning.js";
import { forgetLooks, isShown, overlaps } from "../../core/visibility.js";
import { isToggle, surfaceOf } from "../observe/controls.js";
import { takesHit } from "./pointer.js";
import { resolveIndex } from "./target.js";
import { pageHears, takesText } from "./typing.js";

/** @import { Point } from "./pointer.js" */

export const DOWN_EVENTS = /\b(pointerdown|mousedown) /;

/**
 * @typedef {object} Press
 * @property {Element} element
 * @property {Point} point
 * @property {ReturnType<typeof habitsOf>} habits
 * @property {"none" | "hit" | "missed"} outcome
 * @property {AbortController} stop
 */

/** @type {Press | null} */
let press = null;

/** @param {MouseEvent} event */
function targetOfPress(event) {
  const first = event.composedPath()[0];
  return first instanceof Element && !shadowOf(first) ? first : deepElementFromPoint(event.clientX, event.clientY);
}

/**
 * What an element acts on. It is read before the press, which may remove it and its listeners.
 * @param {Element} element
 */
function habitsOf(element) {
  const own = listenedEvents(element);
  const focused = deepActiveElement();
  const native =
    matchesSelector(element, "a[href], button, summary, label") || isToggle(element) || isInputButton(element);
  return {
    listens: /\bclick /.test(own),
    native: native && !DOWN_EVENTS.test(own),
    actsOnTheWayDown:
      /\bfocus(in)? /.test(own) ||
      !!flatClosest(element, (at) => {
        const events = at === document.body ? "" : listenedEvents(at);
        return !isFrameworkRoot(events) && DOWN_EVENTS.test(events);
      }),
    leavesField: !!focused && focused !== element && (takesText(focused) || focused instanceof HTMLSelectElement),
  };
}

/**
 * Whether an element that took the button's way down will get no click, and has not acted without
 * one. A field that loses the focus may show a message that moves it, or have it drawn anew.
 * @param {Press} press
 * @param {MouseEvent} release
 */
function losesClick({ element, point, habits }, release) {
  if (takesText(element)) return false;
  const usable = !matchesSelector(element, ":disabled");
  if (usable && takesHit(element, targetOfPress(release))) return false;
  forgetLooks();
  if (usable && takesHit(element, deepElementFromPoint(point.x, point.y))) return false;
  const { listens, native, actsOnTheWayDown, leavesField } = habits;
  const surface = surfaceOf(element);
  const spot = { left: point.x, top: point.y, right: point.x + 1, bottom: point.y + 1 };
  // One that may have moved by its own doing is pressed again only if a field is the likelier cause.
  if (element.isConnected && isShown(surface) && !overlaps(boxOf(surface), spot))
    return !actsOnTheWayDown || (leavesField && (listens || native));
  return !actsOnTheWayDown && (listens || (native && !pageHears(document.body, DOWN_EVENTS)));
}

/**
 * The page may move between the hit test and the press, or under the pressed button. If it has, the
 * rest of the press is swallowed.
 * @param {Element} element
 * @param {Point} point
 */
export function guardPress(element, point) {
  press?.stop.abort();
  /** @type {Press} */
  const current = (press = { element, point, habits: habitsOf(element), outcome: "none", stop: new AbortController() });
  /** @param {Event} event */
  const check = (event) => {
    if (!event.isTrusted || !(event instanceof MouseEvent)) return;
    if (current.outcome === "none") {
      current.outcome = takesHit(element, targetOfPress(event)) ? "hit" : "missed";
    } else if (current.outcome === "hit" && event.type !== "mousedown") {
      if (event.type === "pointerup" && losesClick(current, event)) current.outcome = "missed";
      else current.stop.abort();
    }
    if (current.outcome === "hit") return;
    event.stopImmediatePropagation();
    if (event.type !== "pointerdown") event.preventDefault();
    if (event.type === "click") current.stop.abort();
  };
  const signal = AbortSignal.any([current.stop.signal, AbortSignal.timeout(10000)]);
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"])
    addEventListener(type, check, { capture: true, signal });
}

/** Ends the guard, and tells whether it swallowed the press, or a frame that came between took it. */
export function pressMissed() {
  if (!press) return false;
  const { element, point, outcome, stop } = press;
  stop.abort();
  press = null;
  if (outcome !== "none") return outcome === "missed";
  const hit = deepElementFromPoint(point.x, point.y);
  return !!hit && isFrame(hit) && !takesHit(element, hit);
}

/** @type {{element: Element, before: string, dropped: boolean, cancelled: boolean, stop: AbortController} | null} */
let dragging = null;

/** @type {(element: Element) => string} */
const placeAmongSiblings = (element) =>
  `${[...(element.parentElement?.children ?? [])].indexOf(element)} ${element.parentElement?.textContent}`;

/** @param {number} index What is dragged, or what a file is dropped on. */
export function watchDrag(index) {
  dragging?.stop.abort();
  const element = resolveIndex(index);
  const before = placeAmongSiblings(element);
  const stop = new AbortController();
  const current = { element, before, dropped: false, cancelled: false, stop };
  dragging = current;
  const options = { capture: true, signal: stop.signal };
  addEventListener("drop", () => (current.dropped = true), options);
  addEventListener("dragend", (event) => (current.cancelled = event.dataTransfer?.dropEffect === "none"), options);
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
