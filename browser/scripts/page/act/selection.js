// Finding a text across the nodes that hold it, and selecting it.

import {
  deepActiveElement,
  flatChildren,
  flatClosest,
  flatElements,
  flatParent,
  squeeze,
  tagOf,
} from "../../core/dom.js";
import { holdsSecret, isEditor, roleOf, shownTextIn } from "../../core/meaning.js";
import { register } from "../../core/registry.js";
import { isShown, isTextShown } from "../../core/visibility.js";
import { CONTROL_ROLES } from "../observe/controls.js";
import { UNDRAWN } from "../observe/walk.js";
import { revealRange } from "./scrolling.js";
import { resolveIndex } from "./target.js";
import { isTextField } from "./typing.js";

/** @type {(text: string, flags: string) => RegExp} */
const patternFor = (text, flags) =>
  new RegExp(
    squeeze(text)
      .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
      .replaceAll(" ", "\\s*"),
    flags,
  );

/**
 * The first 500 places where a person can see a text.
 * @param {string} text
 * @param {Element | null} root
 * @param {boolean} [exactly] In the same letter case.
 */
export function rangesWith(text, root, exactly) {
  /** @type {{node: Text, start: number}[]} */
  const pieces = [];
  let whole = "";
  /** @type {Node[]} */
  const stack = root ? [root] : [];
  for (let node; (node = stack.pop());) {
    if (node instanceof Text) {
      pieces.push({ node, start: whole.length });
      whole += node.data;
    } else if (node instanceof Element && !UNDRAWN.test(tagOf(node)) && tagOf(node) !== "textarea") {
      for (const child of flatChildren(node).reverse()) stack.push(child);
    }
  }
  const ranges = [];
  let at = 0;
  for (const { index, 0: found } of whole.matchAll(patternFor(text, exactly ? "gu" : "giu"))) {
    while (pieces[at + 1]?.start <= index) at++;
    let last = at;
    while (pieces[last + 1]?.start < index + found.length) last++;
    if (!isTextShown(pieces[at].node)) continue;
    const range = new Range();
    range.setStart(pieces[at].node, index - pieces[at].start);
    range.setEnd(pieces[last].node, index + found.length - pieces[last].start);
    if (ranges.push(range) === 500) break;
  }
  return ranges;
}

/** @param {Range} range */
function selectRange(range) {
  const editor = flatClosest(flatParent(range.startContainer), isEditor);
  const holder = editor ?? deepActiveElement();
  if (holder instanceof HTMLElement) holder[editor ? "focus" : "blur"]();
  revealRange(range);
  getSelection()?.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
  // Toolbars that float over a selection wait for the button to come up.
  for (const type of ["pointerup", "mouseup"])
    flatParent(range.endContainer)?.dispatchEvent(new PointerEvent(type, { bubbles: true, composed: true }));
}

/**
 * Selects a text if one place has it. What can be edited comes before the rest of the page.
 * @param {number} index 0 for the whole document.
 * @param {string} text
 * @returns {number} How many places have it.
 */
export function selectText(index, text) {
  const root = index ? resolveIndex(index) : document.body;
  const inFields = flatElements(root)
    .filter(isTextField)
    .filter((field) => isShown(field) && !holdsSecret(field))
    .flatMap((field) =>
      [...field.value.matchAll(patternFor(text, "gu"))].map(({ index: start, 0: found }) => () => {
        field.focus();
        field.setSelectionRange(start, start + found.length);
      }),
    );
  const ranges = rangesWith(text, root, true);
  const editable = ranges.filter((range) => flatClosest(flatParent(range.startContainer), isEditor));
  const chosen = inFields.length || editable.length ? editable : ranges;
  const places = [...inFields, ...chosen.map((range) => () => selectRange(range))];
  if (places.length === 1) places[0]();
  return places.length;
}

/**
 * Gives indexes to what can be acted on where some texts are: a control, or else the element that holds the text.
 * @param {string[]} texts
 * @param {number} limit
 */
export function registerPlacesOf(texts, limit) {
  const holders = texts
    .flatMap((text) => rangesWith(text, document.body, true).slice(0, limit))
    .flatMap((range) => {
      const holder = range.commonAncestorContainer;
      const element = holder instanceof Element ? holder : flatParent(holder);
      return flatClosest(element, (at) => CONTROL_ROLES.test(roleOf(at))) ?? element ?? [];
    });
  return [...new Set(holders)]
    .slice(0, limit)
    .map((element) => ({ index: register(element), tag: tagOf(element), text: shownTextIn(element) }));
}
