// Readying a field for the keyboard, and keeping the focus in it.

import {
  attributeOf,
  boxOf,
  deepActiveElement,
  flatContains,
  flatElements,
  flatParent,
  shadowOf,
  tagOf,
} from "../../core/dom.js";
import { listenedEvents } from "../../core/link.js";
import { editContextOf, isDisabled, isEditor, roleOf, secretFields } from "../../core/meaning.js";
import { elementAt } from "../../core/registry.js";
import { forgetLooks, isShown, lookOf } from "../../core/visibility.js";
import { watchFieldsIn } from "../effect/fields.js";
import { INPUT_FORMATS, widgetKindOf } from "../observe/attributes.js";
import { isFileInput, isGridCell, isStandIn } from "../observe/controls.js";
import { isCodeField } from "./editors.js";
import { aimAt } from "./pointer.js";
import { nextFrame, nextTask } from "./settle.js";
import { resolveIndex } from "./target.js";

const KEY_EVENTS = /\b(keydown|keypress|keyup|input|beforeinput|textinput) /;

/** @typedef {HTMLInputElement | HTMLTextAreaElement} TextField */

/** @type {(element: Element | null) => element is TextField} */
export const isTextField = (element) =>
  element instanceof HTMLTextAreaElement ||
  (element instanceof HTMLInputElement && /^(text|search|email|url|tel|password|number)$/.test(element.type));

/** @type {(element: Element | null) => boolean} */
export const takesText = (element) =>
  isTextField(element) || (element instanceof HTMLElement && (element.isContentEditable || !!editContextOf(element)));

/** @type {(element: Element) => element is HTMLInputElement} */
const isPicker = (element) =>
  element instanceof HTMLInputElement && (INPUT_FORMATS.has(element.type) || element.type === "range");

/** @type {(field: Element) => string} */
export const valueOfField = (field) =>
  isTextField(field) ? field.value : (editContextOf(field)?.text ?? /** @type {HTMLElement} */ (field).innerText);

/**
 * The field that an element is, labels or wraps.
 * @param {Element} element
 */
export function fieldOf(element) {
  if (takesText(element) || isPicker(element)) return element;
  if (element instanceof HTMLLabelElement && element.control) return element.control;
  const inner = flatElements(element).filter(
    (other) => (isTextField(other) || isEditor(other) || isPicker(other)) && lookOf(other),
  );
  return inner.length === 1 ? inner[0] : null;
}

/**
 * How text gets into an element: "set" by script, "select", "step" by arrow keys, by "keys", or by
 * keys after a "press" or a "double" one; where no listener could tell, "focus" stands in for the press.
 * @param {number} index
 */
function planTyping(index) {
  const element = resolveIndex(index);
  const field = fieldOf(element);
  if (isDisabled(field ?? element)) throw new Error("is disabled");
  if (element instanceof HTMLSelectElement) return "select";
  if (isFileInput(element)) throw new Error("takes a file, not text: use upload_file");
  if (!field && /^(slider|spinbutton)$/.test(roleOf(element)) && attributeOf(element, "aria-valuenow")) return "step";
  // A press may make a box editable, but must not work a button or a link.
  const invites = lookOf(element)?.style.cursor === "text";
  if (
    !field &&
    !invites &&
    /^(button|link|checkbox|radio|switch|tab|option|slider|menuitem.*)$/.test(roleOf(element))
  ) {
    throw new Error(`is a ${roleOf(element)}, which takes no text; if a click on it opens a field, type into index 0`);
  }
  if (!field && widgetKindOf(element) === "slider")
    throw new Error("is a slider that tells no value: click it and press the arrow keys, or drag it");
  if (field && isPicker(field)) return "set";
  /** @type {(at: Element | null) => boolean} */
  const opensTwice = (at) => !!at && (isGridCell(at) || /\b(dbl|double)click /.test(listenedEvents(at)));
  if (!field && [element, flatParent(element)].some(opensTwice)) return "double";
  if (field && field === deepActiveElement()) return "keys";
  return isTextField(field) && !pageHears(field, /\b(mouse|pointer|touch|click|focus)/) ? "focus" : "press";
}

/**
 * What is being typed, and the fields that have received some of it.
 * @type {{field: Element, before: string, around: string, secret: boolean, touched: boolean, receivers: Set<Element>, copied?: string, stop: AbortController} | null}
 */
let typing = null;

export const currentTyping = () => typing;

export function endTyping() {
  secretReceivers = typing?.secret ? [...typing.receivers] : [];
  typing?.stop.abort();
  typing = null;
}

/**
 * Whether the page listens for some events on a field or anywhere above it.
 * @param {Element} field
 * @param {RegExp} events
 */
export function pageHears(field, events) {
  /** @type {EventTarget[]} */
  const path = [window, document];
  for (let /** @type {Element | null} */ at = field; at; at = flatParent(at))
    path.push(at, ...(shadowOf(at) ? [/** @type {ShadowRoot} */ (shadowOf(at))] : []));
  return path.some((target) => events.test(listenedEvents(target)));
}

/**
 * The text of the widget that a field is the only one in. A tag box or a code editor empties its
 * field, and draws what was typed there.
 * @param {Element} field
 */
export function textAround(field) {
  let widget = field;
  for (let level = 0; level < 3; level++) {
    const parent = flatParent(widget);
    if (!parent || /^(body|form)$/.test(tagOf(parent)) || parent.getElementsByTagName("*")[500]) break;
    if (parent.querySelectorAll("input:not([type=hidden]), textarea").length > 1) break;
    widget = parent;
  }
  return widget !== field && widget instanceof HTMLElement ? widget.innerText : "";
}

/**
 * Whether each word that a field has given up is newly shown around it, and not in a message about
 * it: its line says nothing else, or only what a line said before.
 * @param {{field: Element, around: string}} typed
 * @param {string} text
 */
export function isDrawnAround({ field, around }, text) {
  const rest = isTextField(field) ? field.value : valueOfField(field).replace(/[\n\u200b]+$/, "");
  const words = text.endsWith(rest) && text.slice(0, text.length - rest.length).match(/[\p{L}\p{N}]+/gu);
  if (!words) return false;
  const longestFirst = new RegExp([...words].sort((a, b) => b.length - a.length).join("|"), "g");
  /** @type {(line: string) => string} Less line numbers, and the button that takes a tag off. */
  const remainder = (line) =>
    line
      .replace(/remove( item)?|delete|close|cancel|clear/gi, "")
      .replace(longestFirst, "")
      .replace(/[\P{L}x]/gu, "");
  const familiar = new Set(["", ...around.split("\n").map(remainder)]);
  const now = textAround(field);
  const drawn = now
    .split("\n")
    .filter((line) => familiar.has(remainder(line)))
    .join("\n");
  /** @type {(word: string) => boolean} */
  const isNew = (word) => now.split(word).length > around.split(word).length;
  return words.every((word) => drawn.includes(word)) && words.some(isNew);
}

/** @type {(field: Element) => boolean} A part of a date is typed over, and selecting all would take the whole date. */
export const isSection = (field) => !isTextField(field) && roleOf(field) === "spinbutton";

/**
 * Whether a field is in a row of small ones that a code is spread over.
 * @param {Element} field
 */
function isOneOfBoxes(field) {
  const own = boxOf(field);
  const near = own.width < 80 ? (field.parentElement?.parentElement?.querySelectorAll("input") ?? []) : [];
  return [...near].map(boxOf).filter((box) => box.top === own.top && Math.abs(box.width - own.width) < 2).length > 2;
}

/** @type {Element[]} */
let secretReceivers = [];

export function takeSecretBack() {
  for (const field of secretReceivers.filter(isTextField)) {
    field.value = "";
    field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  }
}

/**
 * Gives the focus to an element's field, or accepts the field that a press on it has focused.
 * @param {number} index
 * @param {boolean} secret
 * @param {boolean} pressed
 * @param {boolean} clear
 */
export async function beginTyping(index, secret, pressed, clear) {
  const element = elementAt(index);
  const own = element?.isConnected ? fieldOf(element) : null;
  if (pressed && (own !== deepActiveElement() || (isTextField(own) && own.readOnly))) await nextFrame();
  forgetLooks();
  const active = deepActiveElement();
  const handedOver = active !== focusBeforePress && takesText(active);
  if (!handedOver && own instanceof HTMLElement) own.focus();
  const field = deepActiveElement();
  if (
    !field ||
    !takesText(field) ||
    (!handedOver && !(own && (flatContains(own, field) || flatContains(field, own))))
  ) {
    throw new Error(
      own ? "does not take the keyboard's focus" : "takes no text; if the page reads keys, give the text to send_keys",
    );
  }
  if ((isTextField(field) && field.readOnly) || attributeOf(field, "aria-readonly") === "true")
    throw new Error("is read-only");
  typing?.stop.abort();
  const current = (typing = {
    field,
    before: valueOfField(field),
    around: textAround(field),
    secret,
    touched: /** @type {boolean} */ (false),
    receivers: new Set([field]),
    stop: new AbortController(),
  });
  if (secret) secretFields.add(field);
  const note = () => {
    current.touched ||= valueOfField(field) !== current.before;
    const receiver = deepActiveElement();
    if (!receiver || !takesText(receiver)) return;
    current.receivers.add(receiver);
    if (secret) secretFields.add(receiver);
  };
  for (const type of ["keydown", "beforeinput"])
    addEventListener(type, note, { capture: true, signal: current.stop.signal });
  const heard = !isTextField(field) || pageHears(field, KEY_EVENTS);
  const selected = clear && !heard && isTextField(field) && !!field.value;
  if (selected) field.select();
  return {
    origin: self.origin,
    selected,
    // A field that cannot be seen only passes keys on, and says nothing of what its editor holds.
    empty:
      isSection(field) ||
      (isShown(field) &&
        !isStandIn(field) &&
        !editContextOf(field) &&
        !current.before.trim() &&
        (!isTextField(field) || (!current.before && !field.validity.badInput))),
    heard,
    code: isCodeField(field),
    drawsItself: isCodeField(field) && pageHears(field, /\bcopy /),
    oneLine: field instanceof HTMLInputElement,
    boxed: isTextField(field) && ((field.maxLength > 0 && field.maxLength <= 4) || isOneOfBoxes(field)),
  };
}

/** @type {Element | null} */
let focusBeforePress = null;

/**
 * Plans the typing, and begins it if the engine has nothing to do or to check first.
 * @param {number} index
 * @param {boolean} secret
 * @param {boolean} clear
 */
export async function prepareTyping(index, secret, clear) {
  focusBeforePress = deepActiveElement();
  watchFieldsIn(window);
  let method = planTyping(index);
  const how = { attempt: 0, guard: false, disabledOk: false, steady: false, coveredOk: false };
  if (method === "focus" && window === top && !(await aimAt(index, how)).problem) method = "keys";
  const begins = method === "keys" && !secret;
  const field = begins ? await beginTyping(index, false, false, clear) : undefined;
  return { method, origin: self.origin, field };
}

/**
 * Lets the page react to a key, then tells whether the focus is still on a field of this frame.
 * @param {boolean} patient
 */
export async function keepsFocus(patient) {
  await (patient ? nextFrame() : nextTask());
  return takesText(deepActiveElement()) && document.hasFocus();
}

/**
 * keepsFocus(), then a key that is pressed by script in the same task. The browser's own keys go to
 * whichever frame has the focus when they arrive.
 * @param {boolean} patient
 * @param {string} key
 */
export async function pressKeyInFrame(patient, key) {
  if (!(await keepsFocus(patient))) return false;
  const code = key.codePointAt(0) ?? 0;
  const keyCode = /^[a-z\d ]$/i.test(key) ? key.toUpperCase().charCodeAt(0) : 0;
  const init = { bubbles: true, cancelable: true, composed: true, view: window };
  /** @type {(event: Event) => boolean} */
  const goesOn = (event) => !!deepActiveElement()?.dispatchEvent(event);
  if (
    (key < " " ||
      (goesOn(new KeyboardEvent("keydown", { ...init, key, keyCode, which: keyCode })) &&
        goesOn(new KeyboardEvent("keypress", { ...init, key, keyCode: code, charCode: code, which: code })))) &&
    goesOn(new InputEvent("beforeinput", { ...init, inputType: "insertText", data: key }))
  )
    document.execCommand("insertText", false, key);
  if (key >= " ") goesOn(new KeyboardEvent("keyup", { ...init, key, keyCode, which: keyCode }));
  return true;
}

/**
 * Edits the field as typing would, in one task, so that no other frame can take the focus first.
 * @param {string} text
 * @param {boolean} clear
 */
export function insertInField(text, clear) {
  const field = /** @type {TextField} */ (typing?.field);
  field.focus();
  if (deepActiveElement() !== field) throw new Error("does not keep the keyboard's focus");
  if (clear) field.select();
  else getSelection()?.modify("move", "forward", "documentboundary");
  return document.execCommand("insertText", false, text);
}
