// Fields that take a value by script or by steps: dates, times, colours and sliders.

import { attributeOf, deepActiveElement } from "../../core/dom.js";
import { ownEvents } from "../../core/link.js";
import { secretFields } from "../../core/meaning.js";
import { elementAt } from "../../core/registry.js";
import { INPUT_FORMATS } from "../observe/attributes.js";
import { resolveIndex } from "./target.js";
import { fieldOf, pageHears } from "./typing.js";

/** @param {Element} field */
export function announceChange(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @type {{field: HTMLInputElement | HTMLSelectElement, before: string} | null} */
let lastSet = null;

/**
 * Remembers a change for valueWasUndone(), and tells whether any listener could undo it.
 * @param {HTMLInputElement | HTMLSelectElement} field
 * @param {string} before
 */
export function noteSetValue(field, before) {
  lastSet = { field, before };
  return field.value !== before && pageHears(field, /\b(input|change) /);
}

export function valueWasUndone() {
  return !!lastSet?.field.isConnected && lastSet.field.value === lastSet.before;
}

/**
 * Brings the spellings that cannot be mistaken into the one that a picker takes.
 * @param {string} type
 * @param {string} text
 */
function pickerSpelling(type, text) {
  if (type === "color")
    return text
      .replace(/^#?(\w)(\w)(\w)$/, "#$1$1$2$2$3$3")
      .replace(/^(?=[\da-f]{6}$)/i, "#")
      .toLowerCase();
  if (type === "datetime-local") return text.replace(" ", "T");
  const [, hour, rest, half] = (type === "time" && /^(\d\d?)(:\d\d(?::\d\d)?) ?([ap])?\.?m?\.?$/i.exec(text)) || [];
  if (!hour) return text;
  return String(half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : hour).padStart(2, "0") + rest;
}

/**
 * A slider that listens to keys may commit only what a key has set. Moves the trial one step back.
 * @param {HTMLInputElement} field
 * @param {HTMLInputElement} trial
 * @returns {string | undefined} The key that takes the last step.
 */
function stopOneShort(field, trial) {
  const near = [field.parentElement, field.parentElement?.parentElement];
  if (field.type !== "range" || field.step === "any") return undefined;
  if (!near.some((at) => at && /\bkeydown /.test(ownEvents(at)))) return undefined;
  const wanted = trial.value;
  trial.stepDown();
  if (trial.value !== wanted) return "ArrowUp";
  trial.stepUp();
  return "ArrowDown";
}

/**
 * Sets a date, time, colour or range input, whose widgets take no plain typing.
 * @param {number} index
 * @param {string} text
 * @param {boolean} secret
 */
export function setPicker(index, text, secret) {
  const field = /** @type {HTMLInputElement} */ (fieldOf(resolveIndex(index)));
  if (field.readOnly) throw new Error("is read-only");
  const wanted = pickerSpelling(field.type, text.trim());
  const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
  trial.value = wanted;
  if (field.type === "range" && (!wanted || Number(trial.value) !== Number(wanted))) {
    throw new Error(`takes a number from ${field.min || 0} to ${field.max || 100}, in steps of ${field.step || 1}`);
  }
  if (
    field.type === "color" ? trial.value === "#000000" && !/^(#000000|black)$/.test(wanted) : wanted && !trial.value
  ) {
    throw new Error(`takes a value in the form ${INPUT_FORMATS.get(field.type)}`);
  }
  if (trial.validity.rangeUnderflow || trial.validity.rangeOverflow)
    throw new Error(`refuses that value: ${trial.validationMessage}`);
  if (secret) secretFields.add(field);
  field.focus();
  const before = field.value;
  const lastKey = before === trial.value ? undefined : stopOneShort(field, trial);
  field.value = trial.value;
  announceChange(field);
  if (lastKey) return { verdict: "exact", lastKey };
  const key = field.type === "range" ? "ArrowRight" : "Unidentified";
  field.dispatchEvent(new KeyboardEvent("keyup", { key, bubbles: true, composed: true }));
  return field.value === trial.value
    ? { verdict: "exact", heard: noteSetValue(field, before) }
    : { verdict: "refused", value: secret ? undefined : field.value };
}

/** @type {(index: number, text: string) => boolean} */
export function sliderMissed(index, text) {
  const element = elementAt(index);
  const field = element?.isConnected && fieldOf(element);
  return field instanceof HTMLInputElement && Number(field.value) !== Number(text);
}

/** @type {{value: number, presses: number} | null} Where a slider was, and the keys sent since. */
let lastStep = null;

/**
 * How often to press the up key, or if negative the down key, to bring a page's own slider to a
 * value. The first press measures its step.
 * @param {number} index
 * @param {string} text
 * @param {boolean} first
 */
export function stepsTo(index, text, first) {
  const slider = /** @type {HTMLElement} */ (resolveIndex(index));
  const [value, min, max] = ["now", "min", "max"].map((name) =>
    parseFloat(attributeOf(slider, `aria-value${name}`) ?? ""),
  );
  const wanted = Number(text.trim() || NaN);
  if (Number.isNaN(wanted) || wanted < min || wanted > max)
    throw new Error(`takes a number${min <= max ? ` from ${min} to ${max}` : ""}`);
  if (Math.abs(wanted - value) < 1e-9) return 0;
  if (attributeOf(slider, "aria-readonly") === "true") throw new Error("is read-only");
  slider.focus();
  if (deepActiveElement() !== slider) throw new Error("does not take the keyboard's focus");
  const presses =
    first || !lastStep
      ? Math.sign(wanted - value)
      : Math.round(((wanted - value) * lastStep.presses) / (value - lastStep.value));
  if (!presses || !Number.isFinite(presses))
    throw new Error(`cannot be brought to that value by the arrow keys: it is at ${value}`);
  lastStep = { value, presses: Math.max(-100, Math.min(100, presses)) };
  return lastStep.presses;
}
