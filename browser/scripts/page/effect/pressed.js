// What a click did to the element that it was meant for.

import { attributeOf, matchesSelector, parentNodeOf, tagOf } from "../../core/dom.js";
import { noteEffect, noteSurprise } from "../../core/facts.js";
import { listenedEvents } from "../../core/link.js";
import { isDisabled, roleOf } from "../../core/meaning.js";
import { indexOf } from "../../core/registry.js";
import { afterSettling } from "../act/settle.js";
import { resolveIndex } from "../act/target.js";
import { isToggle, toggleBehind } from "../observe/controls.js";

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
