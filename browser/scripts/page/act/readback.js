// Whether a field holds the text that was typed into it.

import { boxOf, squeeze } from "../../core/dom.js";
import { holdsSecret, LONGEST_NAME } from "../../core/meaning.js";
import { drawnCode, isCodeField } from "./editors.js";
import { currentTyping, endTyping, isDrawnAround, isSection, isTextField, valueOfField } from "./typing.js";

/** @type {(text: string) => string} */
const essenceOf = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{Extended_Pictographic}]/gu, "");

/**
 * The value of a count or a price; NaN for anything else, such as a date or a telephone number.
 * @param {string} text
 */
function amountIn(text) {
  const [, whole, cents = "0"] = /^\p{Sc}? ?(-?\d{1,6})(?:[.,](\d\d?))?\s?[\p{Sc}%]?$/u.exec(text) ?? [];
  return Number(`${whole}.${cents}`);
}

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");

/**
 * The numbers of a date, a time or a telephone number, in an order that no format changes.
 * @param {string} text
 */
function partsOf(text) {
  const parts = text.toLowerCase().match(/\d+|\p{L}+/gu) ?? [];
  return parts.map((part) => String(MONTHS.indexOf(part.slice(0, 3)) + 1 || part).replace(/^0+\B/, "")).sort();
}

/**
 * Whether what a field holds is the wanted text in another format.
 * @param {string} held
 * @param {string} wanted
 */
export function isReformatted(held, wanted) {
  const numeric = /^-?\d+(\.\d+)?$/.test(wanted);
  if (numeric && Number(held.replace(/[^\d.-]/g, "") || NaN) === Number(wanted) && !/^0\d/.test(wanted)) return true;
  // Losing a sign or a point makes another number.
  if (numeric && ((wanted.startsWith("-") && !/[-\u2212(]/.test(held)) || (wanted.includes(".") && !/[.,]/.test(held))))
    return false;
  const [amount, heldAmount] = [wanted, held].map(amountIn);
  if (Math.abs(amount - heldAmount) > 0 || (/\S@\S/.test(wanted) && !held.includes("@"))) return false;
  if (!essenceOf(wanted)) return wanted.trim() ? held.includes(wanted.trim()) : !essenceOf(held);
  if (partsOf(wanted).length > 1 && partsOf(wanted).join() === partsOf(held).join()) return true;
  // A country's code takes the place of a telephone number's first zero.
  return essenceOf(held).includes(held.startsWith("+") ? essenceOf(wanted).replace(/^0/, "") : essenceOf(wanted));
}

/**
 * Whether the focus was taken from a field, and not passed on as between the parts of a code or a date.
 * @param {Element} field
 */
function wasLeftEarly(field) {
  const value = valueOfField(field);
  return isTextField(field) && value.length > 1 && field.maxLength < 0 && /\p{L}/u.test(value);
}

/**
 * Whether fields are the boxes of one key or account number: side by side, and filled alike.
 * @param {Element[]} fields
 */
function areEvenBoxes(fields) {
  const sizes = fields.map((field) => valueOfField(field).length);
  const { top } = boxOf(fields[0]);
  return (
    fields.every((field) => Math.abs(boxOf(field).top - top) < 4) &&
    sizes.every((size, i) => size === sizes[0] || (i === sizes.length - 1 && size < sizes[0]))
  );
}

/**
 * An editor with a field for each paragraph makes new ones for a text's lines, and leaves the focus in the last.
 * @param {string} text
 * @returns {number} How many fields hold it, one line each; 0 if that is not so.
 */
function blocksHolding(text) {
  const lines = text.split("\n").map(squeeze).filter(Boolean);
  const fields = lines.length > 1 ? [...document.querySelectorAll("[contenteditable=true]")] : [];
  const last = fields.findLastIndex((field) => field.contains(getSelection()?.anchorNode ?? null));
  const held = fields
    .slice(Math.max(0, last + 1 - lines.length), last + 1)
    .map((field) => squeeze(valueOfField(field)));
  return held.length === lines.length && held.every((line, i) => (i ? line === lines[i] : line.endsWith(lines[0])))
    ? held.length
    : 0;
}

/**
 * Code is right only with all of its white space.
 * @param {string} held
 * @param {string} text
 * @param {boolean} cleared
 * @param {boolean} drawn Its words are drawn by an editor that cannot be read whole.
 * @returns {ReturnType<typeof readBack>}
 */
function readCode(held, text, cleared, drawn) {
  const [has, wanted] = [held, text].map((code) => code.replace(/\n+$/, ""));
  const value = has.slice(0, LONGEST_NAME);
  if (cleared ? has === wanted : has.endsWith(wanted)) return { verdict: "exact", value };
  if (drawn) return { verdict: "moved", value: "" };
  const [lines, wantedLines] = [has, wanted].map((code) => code.split("\n"));
  const offset = cleared ? 0 : Math.max(0, lines.length - wantedLines.length);
  const wrong = wantedLines.findIndex((line, i) => line !== lines[offset + i]);
  const at = offset + (wrong < 0 ? wantedLines.length : wrong);
  const indent = lines[at]?.search(/\S|$/);
  const found = lines[at] === undefined ? "is missing" : `is "${lines[at].trim()}" with an indent of ${indent}`;
  return { verdict: "refused", line: `does not hold exactly that code: line ${at + 1} ${found}` };
}

/**
 * @param {string} text
 * @param {boolean} cleared
 * @param {boolean} last
 * @returns {{verdict: "exact" | "reformatted" | "moved" | "strayed" | "refused" | "gone", value?: string, fields?: number, garbled?: boolean, line?: string}}
 */
export function readBack(text, cleared, last) {
  const typing = currentTyping();
  if (!typing) return { verdict: "gone" };
  const { field, before, around, secret, touched, receivers } = typing;
  if (last) endTyping();
  const present = [...receivers].filter((receiver) => receiver.isConnected);
  const blocks = secret || isTextField(field) || isCodeField(field) ? 0 : blocksHolding(text);
  if (blocks) return { verdict: "exact", fields: blocks };
  if (!present.length) return { verdict: "gone" };
  if (!secret && isCodeField(field))
    return readCode(
      typing.copied ?? (drawnCode(field) || valueOfField(field)),
      text,
      cleared,
      !typing.copied && isDrawnAround({ field, around }, text),
    );
  const value = present.map(valueOfField).join("");
  const wanted = (cleared ? "" : before) + text;
  /** @type {(raw: string) => string} */
  const plain = (raw) =>
    isTextField(field)
      ? raw
      : raw
          .replace(/[\u200b\ufeff]/g, "")
          .trim()
          .replace(/\s+/g, (gap) => (gap.includes("\n") ? "\n" : " "));
  const cut =
    isTextField(field) &&
    present.length === 1 &&
    value.length === field.maxLength &&
    wanted.length > value.length &&
    wanted.startsWith(value);
  const ignored =
    !touched && value === before && essenceOf(value) !== essenceOf(wanted) && amountIn(value) !== amountIn(wanted);
  const literal = field instanceof HTMLInputElement && field.type === "password";
  const verdict =
    present.slice(0, -1).some(wasLeftEarly) && !areEvenBoxes(present)
      ? "strayed"
      : plain(value) === plain(wanted)
        ? "exact"
        : !cut && !ignored && !literal && isReformatted(value, wanted)
          ? "reformatted"
          : isDrawnAround({ field, around }, text)
            ? "moved"
            : "refused";
  return {
    verdict,
    value: secret || present.some(holdsSecret) ? undefined : value.slice(0, LONGEST_NAME),
    fields: present.length,
    line:
      verdict === "refused" && isSection(field) && !secret
        ? `now holds "${value}", as it is one part of a date or a time: type each part into its own element`
        : undefined,
    garbled: !!value && !cut && present.length === 1,
  };
}
