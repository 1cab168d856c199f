// What a page does to a field once it is left, to a form as it is sent, and to the clipboard.

import { closestMatch, deepActiveElement } from "../../core/dom.js";
import { noteEffect, noteSurprise } from "../../core/facts.js";
import { holdsSecret } from "../../core/meaning.js";
import { forgetLooks, isShown } from "../../core/visibility.js";
import { isReformatted } from "../act/readback.js";
import { briefly } from "../act/target.js";
import { isDrawnAround, isTextField, pageHears, textAround } from "../act/typing.js";

/** @import { TextField } from "../act/typing.js" */

/** @type {{field: TextField, around: string} | null} The field that has been typed into, and not left since. */
let edited = null;
/** @type {{field: TextField, around: string, value: string} | null} The same, with what it held as it was left. */
let left = null;
/** @type {{form: HTMLFormElement, time: number, submitted: boolean} | null} */
let attempt = null;

/** Whether the next press takes the focus from a field that the page may then change. */
export const leavesEditedField = () =>
  !!edited && edited.field === deepActiveElement() && pageHears(edited.field, /\b(change|blur|focusout) /);

/** What the page does to the field from here on is the doing of a click or a key, and no surprise. */
export function forgetLeftField() {
  left = null;
}

/** @type {(field: TextField) => string} The browser may quote the text. */
const whyInvalid = (field) => (holdsSecret(field) ? "its text is not valid" : field.validationMessage);

/** @type {(field: TextField) => boolean} With no form to stop it, the page may go on with the value before. */
const isTurnedDown = (field) =>
  field.isConnected && !field.form && !field.validity.valid && !!field.value && field.ariaInvalid === "true";

/** Tells of a field that was changed or turned down as it was left, and answers whether there was one. */
export function reportLeftField() {
  if (!left) return false;
  const { field, value } = left;
  if (isTurnedDown(field)) {
    left = null;
    noteSurprise("value_changed", `The page did not take the value of ${briefly(field)}: ${whyInvalid(field)}`);
    return true;
  }
  if (!field.isConnected || !value || field.value === value || isReformatted(field.value, value)) return false;
  const becameTag = isDrawnAround(left, value);
  left = null;
  if (becameTag) return false;
  forgetLooks();
  const change = holdsSecret(field) ? "its text" : `"${value}" to "${field.value}"`;
  noteSurprise("value_changed", `As ${briefly(field)} was left, the page changed ${change}.`);
  return true;
}

/** @type {(event: Event) => Element | null} */
const targetOf = (event) => {
  const [first] = event.composedPath();
  return first instanceof Element ? first : null;
};

/** @param {Event} event */
function onInput(event) {
  const field = targetOf(event);
  if (event.isTrusted && isTextField(field) && edited?.field !== field) edited = { field, around: textAround(field) };
}

/** @param {Event} event */
function onLeaving(event) {
  if (!edited || !event.isTrusted || targetOf(event) !== edited.field) return;
  // Enter outside a form hands the text to the page, which may do with it as it likes.
  const handedOver = edited.field === deepActiveElement() && !edited.field.form;
  left = { ...edited, value: handedOver ? "" : edited.field.value };
  edited = null;
}

/** @param {Event} event */
function onPress(event) {
  const target = targetOf(event);
  const isEnter = event instanceof KeyboardEvent && event.key === "Enter" && target instanceof HTMLInputElement;
  const button = event.type === "click" && target && closestMatch(target, "button, input");
  const sender = /** @type {HTMLInputElement | null} */ (isEnter ? target : button);
  if (sender?.form && (isEnter || /^(submit|image)$/.test(sender.type)))
    attempt = { form: sender.form, time: Date.now(), submitted: false };
  else if (event.type === "click" || isEnter) forgetLeftField();
}

/** @param {Event} event */
function onSubmit(event) {
  if (attempt) attempt.submitted = true;
  const changed = reportLeftField();
  forgetLeftField();
  if (!changed) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  noteEffect({ held_back: true });
}

/** @param {Event} event */
function onInvalid(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (!attempt || field.form !== attempt.form || Date.now() - attempt.time > 500) return;
  forgetLooks();
  // A form in steps checks all of its fields, also those that are yet to come.
  if (attempt.submitted && !isShown(field)) return;
  const reason = whyInvalid(field);
  noteEffect({ messages: [{ kind: "validation", text: reason }] });
  noteSurprise("form_not_sent", `The form was not sent, because of ${briefly(field)}: ${reason}`);
}

/** @param {ClipboardEvent} event */
function onCopy(event) {
  const field = deepActiveElement();
  if (!event.isTrusted || (field && holdsSecret(field))) return;
  const copied = event.defaultPrevented ? event.clipboardData?.getData("text/plain") : getSelection()?.toString();
  if (copied) noteEffect({ page: { copied } });
}

/**
 * Adding a listener twice does nothing, so this may be called whenever one could have been lost.
 * @param {Window | ShadowRoot} root
 */
export function watchFieldsIn(root) {
  root.addEventListener("change", onLeaving, true);
  root.addEventListener("submit", onSubmit, true);
  root.addEventListener("invalid", onInvalid, true);
  if (root !== window) return;
  addEventListener("input", onInput, true);
  addEventListener("blur", onLeaving, true);
  addEventListener("click", onPress, true);
  addEventListener("keydown", onPress, true);
  addEventListener("copy", onCopy);
}
