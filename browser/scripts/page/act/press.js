// Whether a press reached the element that it was aimed at.

import {
  boxOf,
  deepActiveElement,
  deepElementFromPoint,
  flatClosest,
  isFrame,
  matchesSelector,
  shadowOf,
} from "../../core/dom.js";
import { noteEffect } from "../../core/facts.js";
import { listenedEvents, ownEvents } from "../../core/link.js";
import { isInputButton, roleOf } from "../../core/meaning.js";
import { forgetLooks, isShown, overlaps } from "../../core/visibility.js";
import { forgetLeftField, reportLeftField, watchFieldsIn } from "../effect/fields.js";
import { watchPressed } from "../effect/pressed.js";
import { isToggle, surfaceOf } from "../observe/controls.js";
import { takesHit } from "./pointer.js";
import { afterSettling } from "./settle.js";
import { pageHears, takesText } from "./typing.js";

/** @import { Point } from "./pointer.js" */

export const DOWN_EVENTS = /\b(pointerdown|mousedown) /;

/**
 * @typedef {object} Press
 * @property {Element} element
 * @property {Point} point
 * @property {ReturnType<typeof habitsOf>} habits
 * @property {"none" | "hit" | "missed" | "held"} outcome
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
      !!flatClosest(element, (at) => at !== document.body && DOWN_EVENTS.test(ownEvents(at))),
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
 * Whether the page has changed a field as this press left it. The click would send what nobody has seen.
 * @param {Element} element
 */
function holdsBack(element) {
  const picks = flatClosest(element, (at) => /^(option|listbox|menu)$/.test(roleOf(at)));
  const changed = !picks && !takesText(element) && reportLeftField();
  if (!takesText(element)) forgetLeftField();
  if (changed) noteEffect({ held_back: true });
  if (changed) afterSettling(null);
  return changed;
}

/**
 * The page may move between the hit test and the press, or under the pressed button. If it has, the
 * rest of the press is swallowed.
 * @param {Element} element
 * @param {Point} point
 * @param {boolean} clicks Whether it is one plain click.
 */
export function guardPress(element, point, clicks) {
  press?.stop.abort();
  watchFieldsIn(window);
  if (clicks) watchPressed(element);
  /** @type {Press} */
  const current = (press = { element, point, habits: habitsOf(element), outcome: "none", stop: new AbortController() });
  /** @param {Event} event */
  const check = (event) => {
    if (!event.isTrusted || !(event instanceof MouseEvent)) return;
    if (current.outcome === "none") {
      current.outcome = takesHit(element, targetOfPress(event)) ? "hit" : "missed";
    } else if (current.outcome === "hit" && !/^(mousedown|contextmenu)$/.test(event.type)) {
      if (event.type === "pointerup" && holdsBack(element)) current.outcome = "held";
      else if (event.type === "pointerup" && losesClick(current, event)) current.outcome = "missed";
      else current.stop.abort();
    }
    if (current.outcome === "hit") return;
    event.stopImmediatePropagation();
    if (event.type !== "pointerdown") event.preventDefault();
    if (/^(aux)?click$/.test(event.type)) current.stop.abort();
  };
  const signal = AbortSignal.any([current.stop.signal, AbortSignal.timeout(10000)]);
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "contextmenu"])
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
