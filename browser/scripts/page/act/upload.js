// Finding the input that takes a file.

import { attributeOf, boxOf, deepElementFromPoint, flatClosest, flatElements, flatParent } from "../../core/dom.js";
import { listenedEvents, ownEvents } from "../../core/link.js";
import { isDisabled, roleOf } from "../../core/meaning.js";
import { elementAt } from "../../core/registry.js";
import { isFileInput } from "../observe/controls.js";
import { announceChange } from "./pickers.js";
import { resolveIndex } from "./target.js";

/** @type {HTMLInputElement | null} */
let uploadInput = null;

/**
 * Looks for the file input that an element is, labels or holds; with `nearby`, also beside it.
 * @param {number} index
 * @param {boolean} nearby
 */
export function findUploadInput(index, nearby) {
  const element = nearby ? elementAt(index) : resolveIndex(index);
  if (!element) throw new Error("is gone from the page");
  const labelled = element.closest("label")?.control ?? null;
  const { x, y, width, height } = boxOf(element);
  const above = deepElementFromPoint(x + width / 2, y + height / 2);
  uploadInput = isFileInput(labelled) ? labelled : isFileInput(above) && !isFileInput(element) ? above : null;
  let /** @type {Element | null} */ scope = element;
  for (let level = 0; scope && !uploadInput && level <= (nearby ? 3 : 0); level++, scope = flatParent(scope)) {
    const inputs = flatElements(scope).filter(isFileInput);
    if (inputs.length > 1) break;
    uploadInput = inputs[0] ?? null;
  }
  if (isDisabled(uploadInput ?? element)) throw new Error("is disabled");
  if (uploadInput?.webkitdirectory) throw new Error("takes a folder, not a file");
  const dropZone = !!flatClosest(element, (at) => /\bdrop /.test(ownEvents(at)));
  // To press a form's own button in search of a file chooser would send the form.
  const sends =
    (element instanceof HTMLButtonElement || element instanceof HTMLInputElement) &&
    element.type === "submit" &&
    !!element.form;
  const link = roleOf(element) === "link" && !/^(#|javascript:|$)/.test(attributeOf(element, "href") ?? "");
  return {
    found: !!uploadInput,
    dropZone,
    pressable: !link && (!sends || /\bclick /.test(listenedEvents(element))),
  };
}

export function takeUploadInput() {
  return uploadInput;
}

/** @param {HTMLInputElement} input */
export function adoptUploadInput(input) {
  uploadInput = input;
}

let transfer = new DataTransfer();

/** @param {number} count */
export function expectFiles(count) {
  if (count > 1 && !uploadInput?.multiple) throw new Error("takes one file at a time");
  transfer = new DataTransfer();
}

/**
 * Gives the input a file by its bytes, for a browser that cannot read our disk.
 * @param {string} name
 * @param {string} type
 * @param {string} base64
 * @param {boolean} last
 */
export function attachFile(name, type, base64, last) {
  if (!uploadInput) throw new Error("has no file input");
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  transfer.items.add(new File([bytes], name, { type }));
  if (!last) return;
  uploadInput.files = transfer.files;
  announceChange(uploadInput);
}
