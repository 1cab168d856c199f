// What a click, a drag or a drop did to the element that it was meant for.

import { attributeOf, boxOf, matchesSelector, parentNodeOf, tagOf } from "../../core/dom.js";
import { noteEffect, noteSurprise } from "../../core/facts.js";
import { listenedEvents } from "../../core/link.js";
import { isDisabled, roleOf } from "../../core/meaning.js";
import { indexOf } from "../../core/registry.js";
import { afterSettling } from "../act/settle.js";
import { resolveIndex } from "../act/target.js";
import { isToggle, toggleBehind } from "../observe/controls.js";
import { lastShownElements } from "../observe/observe.js";

/**
 * The states that a click switches.
 * @param {Element} element
 * @returns {{checked?: boolean, pressed?: boolean, expanded?: boolean}}
 */
export function switchesOf(element) {
  /** @type {(name: string) => boolean | undefined} */
  const aria = (name) => ({ true: true, false: false })[attributeOf(element, `aria-${name}`) ?? ""];
  const control = (element instanceof HTMLLabelElement && element.control) || toggleBehind(element) || element;
  const details = tagOf(element) === "summary" && parentNodeOf(element);
  return {
    checked: isToggle(control) ? (control.indeterminate ? undefined : control.checked) : aria("checked"),
    pressed: aria("pressed"),
    expanded: details instanceof HTMLDetailsElement ? details.open : aria("expanded"),
  };
}

/** @type {(element: Element) => Element | null} */
function asDrawnNow(element) {
  try {
    return element.isConnected ? element : resolveIndex(indexOf(element) ?? 0);
  } catch {
    return null;
  }
}

/** @param {Element} element About to be clicked. */
export function watchPressed(element) {
  const before = switchesOf(element);
  const actsOnClick = /\bclick /.test(listenedEvents(element)) || matchesSelector(element, "form button");
  const isRadio = /radio/.test(roleOf(toggleBehind(element) ?? element)) || !!element.querySelector("[type=radio]");
  let clicked = false;
  const stop = new AbortController();
  addEventListener("click", () => (clicked = true), { capture: true, signal: stop.signal });
  afterSettling(() => {
    stop.abort();
    const now = asDrawnNow(element);
    if (!now?.checkVisibility({ visibilityProperty: true }) || isDisabled(now)) noteEffect({ target: { gone: true } });
    if (!now) return;
    const after = switchesOf(now);
    noteEffect({ target: after });
    if (before.checked !== undefined && after.checked === before.checked && !(isRadio && after.checked))
      noteSurprise(
        "not_toggled",
        `The page did not take the click: it is still ${after.checked ? "checked" : "unchecked"}.`,
      );
    else if (!clicked && actsOnClick && matchesSelector(now, ":disabled"))
      noteSurprise("click_lost", "It was disabled as the button went down, so the click never reached it.");
  });
}

/** @type {{element: Element, before: string, dropped: boolean, cancelled: boolean, stop: AbortController} | null} */
let dragging = null;

/** @param {Element} handle What is dragged, or a grip in it. */
function placeAmongSiblings(handle) {
  const element = handle.closest("[draggable], li, tr, [role=row], [role=listitem]") ?? handle;
  return `${[...(element.parentElement?.children ?? [])].indexOf(element)} ${element.parentElement?.textContent}`;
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

/** @param {number} index What is dragged or what a file is dropped on; 0 if it is no element. */
export function watchDrag(index) {
  dragging?.stop.abort();
  const element = index ? resolveIndex(index) : document.documentElement;
  const stop = new AbortController();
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
