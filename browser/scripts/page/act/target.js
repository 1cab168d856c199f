// The element guard: whether an index still names what the model saw.

import {
  beginDiscovery,
  considerForDiscovery,
  frameIdOf,
  frameMatrix,
  unexaminedElements,
} from "../../core/discovery.js";
import {
  attributeOf,
  boxOf,
  deepActiveElement,
  deepElementFromPoint,
  flatClosest,
  flatElements,
  isFrame,
  squeeze,
  tagOf,
} from "../../core/dom.js";
import {
  findRow,
  isEditor,
  isInputButton,
  labelOf,
  likeSiblingOf,
  nameOf,
  readName,
  roleOf,
  rowOf,
  rowTexts,
  shownTextIn,
  textIn,
  wordsNear,
} from "../../core/meaning.js";
import { elementAt, identityOf, indexOf, meaningOf, register, registry, transferIndex } from "../../core/registry.js";
import { isShown, lookOf } from "../../core/visibility.js";
import { CAPTCHA_FRAME, CONTROL_ROLES, isCaptcha, surfaceOf } from "../observe/controls.js";
import { hoverHostOf } from "../observe/hints.js";
import { lastShownElements } from "../observe/observe.js";
import { takesText } from "./typing.js";

/** @import { Meaning } from "../../core/registry.js" */

/** What a page keeps up to date beside a field as it is typed into. */
const COUNTER = /^([\d?]+ ?(of|\/) ?\d+|(\d+|no) (results?|match(es)?|characters?|words?)( \w+)?|ln \d+, col \d+)$/i;
const CARET = /\s*[|_\u2588-\u258f]$/;
const STEPPER = /^[-+\u2212\u2013]$|^(in|de)cre(ase|ment)\b/i;

/**
 * Whether a row is still about the same thing. What identifies it comes first, up to the first words
 * that its neighbour does not share; a count or a status after them may change.
 * @param {string[]} before
 * @param {Element} element
 * @param {number} seconds That have passed.
 */
function isSameRow(before, element, seconds) {
  if (!before.length) return true;
  const found = findRow(element);
  // A list that is down to one item no longer looks like a list.
  if (!found) return !!flatClosest(element, (at) => at !== document.body && rowTexts(at, element)[0] === before[0]);
  const sibling = likeSiblingOf(found.row);
  const neighbour = sibling
    ? rowTexts(
        sibling,
        [...sibling.getElementsByTagName(tagOf(element))].find((other) => textIn(other) === textIn(element)),
      )
    : [];
  // A stepper changes the count beside it, which may be in one piece with the row's name.
  /** @type {(text: string | undefined) => string | undefined} */
  const uncounted = (text) => text?.replace(/\d+/g, "");
  const name = uncounted(before[0]);
  if (
    sibling &&
    STEPPER.test(nameOf(element)) &&
    name === uncounted(found.texts[0]) &&
    name !== uncounted(neighbour[0]) &&
    /\p{L}/u.test(name ?? "")
  )
    return true;
  for (const [i, text] of before.entries()) {
    if (COUNTER.test(text) && COUNTER.test(found.texts[i] ?? "") && takesText(element)) continue;
    if (text !== found.texts[i] && !hasAged(text, found.texts[i] ?? "", seconds)) return false;
    if (/\p{L}/u.test(text) && text !== neighbour[i]) return true;
  }
  return true;
}

/**
 * Whether two names differ only by a countdown that has kept time, as in "Pay within 4:59".
 * @param {string} before
 * @param {string} now
 * @param {number} seconds That have passed.
 */
function hasCountedDown(before, now, seconds) {
  const clock = /\b(\d+):(\d\d)\b|\b(\d+) ?s(?:ec(?:ond)?s?)?\b/;
  const [from, to] = [before, now].map((name) => {
    const [, minutes = "0", rest, alone] = clock.exec(name) ?? [];
    return 60 * Number(minutes) + Number(rest ?? alone);
  });
  return from > to && from - to < seconds + 2 && before.replace(clock, "") === now.replace(clock, "");
}

/**
 * Whether two texts differ only by an age that has kept time: "now" has become "1 minute ago".
 * @param {string} before
 * @param {string} now
 * @param {number} seconds That have passed.
 */
function hasAged(before, now, seconds) {
  const age = /\b(?:(?:just )?now|(?:a few )?seconds ago|(\d+|an?) ?([sm])(?:ec(?:ond)?s?|in(?:ute)?s?)? ago)\b/i;
  const [from, to] = [before, now].map((text) => {
    const [found, count = "0", unit] = age.exec(text) ?? [];
    return found ? (/\d/.test(count) ? Number(count) : 1) * (unit === "m" ? 60 : 1) : NaN;
  });
  return to >= from && to - from <= seconds + 60 && before.replace(age, "") === now.replace(age, "");
}

/**
 * @param {Meaning} meaning
 * @param {Element} element
 */
function stillMeans({ role, name, row, time }, element) {
  if (roleOf(element) !== role) return false;
  const now = readName(element, textIn);
  const seconds = (Date.now() - time) / 1000;
  const isSame =
    now.replace(CARET, "") === name.replace(CARET, "") ||
    hasCountedDown(name, now, seconds) ||
    hasAged(name, now, seconds);
  return isSame && isSameRow(row, element, seconds);
}

/** @type {(element: Element) => boolean} */
const isOnOffer = (element) => isShown(surfaceOf(element)) || !!hoverHostOf(element);

/**
 * The element of an index, or its twin if it has been drawn anew. Throws the reason if there is none.
 * @param {number} index
 */
export function resolveIndex(index) {
  const entry = registry.get(index);
  if (!entry) throw new Error("is gone from the page");
  const { meaning } = entry;
  const element = elementAt(index);
  if (element?.isConnected) {
    if (stillMeans(meaning, element)) return element;
    const inSameRow = isSameRow(meaning.row, element, (Date.now() - meaning.time) / 1000);
    if (inSameRow && meaning.label === labelOf(element) && meaning.role === roleOf(element)) return element;
    const row = inSameRow ? "" : ` in the row "${rowOf(element)}"`;
    throw new Error(`has changed since it was observed: it is now ${briefly(element)}${row}`);
  }
  const alike = flatElements().filter(
    (other) => tagOf(other) === meaning.tag && stillMeans(meaning, other) && isOnOffer(other),
  );
  const sameRow = alike.filter((other) => `${meaningOf(other).row}` === `${meaning.row}`);
  const closer = alike.length > 1 ? sameRow : alike;
  // A page may number its ids by position, so they decide only among those that read the same.
  const twins =
    closer.length > 1 ? closer.filter((other) => identityOf(meaningOf(other)) === identityOf(meaning)) : closer;
  // An element that the model saw beside this one is another one, however much it looks alike.
  if (twins.length !== 1 || indexOf(twins[0])) throw new Error("is gone from the page");
  entry.element = new WeakRef(twins[0]);
  transferIndex(twins[0], index);
  return twins[0];
}

/** @param {Element} element */
export function briefly(element) {
  const role = roleOf(element);
  const name = labelOf(element) || shownTextIn(element) || (role === "generic" ? "" : nameOf(element));
  return `${role === "generic" ? tagOf(element) : role}${name ? ` "${name}"` : ""}`;
}

/**
 * The name of the button that Enter presses in an element's form; "" if it has none.
 * @param {Element} element
 */
function defaultButtonName(element) {
  const { form } = /** @type {HTMLInputElement} */ (element);
  if (!(form instanceof HTMLFormElement)) return undefined;
  const buttons = /** @type {ParentNode & Node} */ (element.getRootNode()).querySelectorAll(
    "button:default, input:is([type=submit], [type=image]):default",
  );
  const button = [...buttons].find((other) => /** @type {HTMLInputElement} */ (other).form === form);
  return button ? nameOf(button) : "";
}

/**
 * Whether an element's name says all: no other has it, and the element is in no record of a table or a list.
 * @param {Element} element
 * @param {string} name
 */
function isDistinct(element, name) {
  const row = findRow(element)?.row;
  if (!name || (row && /^(row|listitem)$/.test(roleOf(row)) && /\p{L}/u.test(name))) return false;
  return !lastShownElements().some(
    (other) => other !== element && registry.get(indexOf(other) ?? 0)?.meaning.name === name,
  );
}

/**
 * @param {Element} element
 * @param {number} index
 */
export function describeTarget(element, index) {
  const { x, y, width, height } = boxOf(surfaceOf(element));
  const [name, row] = [nameOf(element), rowOf(element) || wordsNear(element)];
  return {
    index,
    tag: tagOf(element),
    role: roleOf(element),
    name,
    distinct: (row && isDistinct(element, name)) || undefined,
    label: labelOf(element) || undefined,
    caption: captionOf(element) || undefined,
    captcha: isPartOfCaptcha(element) || undefined,
    row: /[\p{L}\p{N}]/u.test(row) ? row : undefined,
    submit: defaultButtonName(element),
    box: { x, y, width, height },
  };
}

/** @param {number} index */
export function checkTarget(index) {
  return { target: describeTarget(resolveIndex(index), index), origin: self.origin };
}

/**
 * Describes what a hit or the focus has found, or names the frame in which to look further.
 * @param {Element | null} found
 * @param {DOMPointInit} [point]
 */
function describeFound(found, point) {
  if (!found || found === document.documentElement) return {};
  beginDiscovery();
  if (!frameIdOf(found)) considerForDiscovery(found);
  if (unexaminedElements().length) return { unexamined: unexaminedElements().length };
  if (isFrame(found)) {
    const inside = frameMatrix(found).inverse().transformPoint(point);
    return { frame: frameIdOf(found), x: inside.x, y: inside.y };
  }
  const control = flatClosest(
    found,
    (at) =>
      at !== document.documentElement &&
      ((indexOf(at) && !lookOf(at)?.scrolls) ||
        isEditor(at) ||
        CONTROL_ROLES.test(roleOf(at)) ||
        at instanceof HTMLLabelElement),
  );
  const element = (control instanceof HTMLLabelElement && control.control) || control || found;
  if (element === document.body && !isEditor(element)) return {};
  return {
    target: describeTarget(element, indexOf(element) ?? register(element)),
    origin: self.origin,
  };
}

/**
 * @param {number} x
 * @param {number} y
 */
export function targetAt(x, y) {
  return describeFound(deepElementFromPoint(x, y), { x, y });
}

export function focusedTarget() {
  return describeFound(deepActiveElement());
}

/**
 * What a person reads on a control besides its name: its tooltip, and text that a label overrides.
 * @param {Element} element
 */
function captionOf(element) {
  const overridden = labelOf(element) && /^(button|link|menuitem)$/.test(roleOf(element));
  const text = overridden && (isInputButton(element) ? element.value : shownTextIn(element));
  return squeeze(`${text || ""} ${attributeOf(element, "title") ?? ""}`);
}

/** @param {Element} element */
function isPartOfCaptcha(element) {
  if (window !== top && CAPTCHA_FRAME.test(location.host + location.pathname)) return true;
  return !!flatClosest(element, isCaptcha);
}
