// Text whose lines and indentation matter: that of editors and of preformatted blocks.

import { boxOf, deepActiveElement, flatChildren, flatElements, tagOf } from "../core/dom.js";
import { holdsSecret, isEditor, roleOf } from "../core/meaning.js";
import { forgetLooks, isShown, isTextShown, lookOf } from "../core/visibility.js";
import { drawnCode, isCodeField } from "../page/act/editors.js";
import { nextFrame } from "../page/act/settle.js";
import { isTextField } from "../page/act/typing.js";
import { isStandIn, surfaceOf } from "../page/observe/controls.js";
import { OPERABLE_ROLES } from "./match.js";

/** Marks the edge of a block, where a line ends unless one just has. */
const EDGE = "\0";
/** What a wrapper may add to an editor's height and still be that editor. */
const FRAME_PX = 40;

/**
 * The text of an editor, or of an element that is preformatted throughout; else undefined.
 * @param {Element} element
 */
export function linesOf(element) {
  let flows = false;
  /** @type {(node: Node, keeps: boolean) => string} */
  const read = (node, keeps) => {
    if (node instanceof Text) {
      if (/\S/.test(node.data) && !isTextShown(node)) return "";
      flows ||= !keeps && /\S/.test(node.data);
      return keeps ? node.data : node.data.replace(/[ \t\r\n]+/g, " ");
    }
    const look = node instanceof Element && !/^(select|textarea)$/.test(tagOf(node)) && lookOf(node);
    if (!look || holdsSecret(look.element)) return "";
    if (tagOf(look.element) === "br") return "\n";
    const preserves = /^(pre|pre-wrap|break-spaces)$/.test(look.style.whiteSpace);
    const text = flatChildren(look.element)
      .map((child) => read(child, preserves))
      .join("");
    if (/^(inline|contents)/.test(look.display)) return text;
    return EDGE + (preserves ? text : text.replace(/^ +| +$/g, "")) + EDGE;
  };
  const text = read(element, false)
    .replace(new RegExp(`\\n?${EDGE}( ?${EDGE})*`, "g"), (edge, _, at) => (at ? "\n" : ""))
    .replaceAll("\u00a0", " ")
    .replace(/^\n+/, "")
    .trimEnd();
  return isEditor(element) || (!flows && (text.includes("\n") || element.closest("pre"))) ? text : undefined;
}

/**
 * The field of the code editor that an element is, or wraps and nothing else.
 * @param {Element} element
 */
export function codeFieldAt(element) {
  const inside = flatElements(element);
  const field = inside.find((e) => (isEditor(e) || (isTextField(e) && isStandIn(e))) && lookOf(e) && isCodeField(e));
  if (!field || field === element) return field;
  const surface = surfaceOf(field);
  /** @type {(other: Element) => boolean} */
  const isBeside = (other) =>
    !surface.contains(other) && (OPERABLE_ROLES.test(roleOf(other)) || roleOf(other) === "heading") && isShown(other);
  return boxOf(element).height <= boxOf(surface).height + FRAME_PX && !inside.some(isBeside) ? field : undefined;
}

/** @type {(field: Element, init: KeyboardEventInit) => boolean} Whether the editor acted on the key. */
const offerKey = (field, init) =>
  !field.dispatchEvent(new KeyboardEvent("keydown", { ...init, bubbles: true, cancelable: true, composed: true }));

/**
 * A code editor draws only the lines in view, and gives all of them only to be copied. The events
 * are scripted, so the real clipboard is left alone.
 * @param {Element} field
 */
export async function wholeCodeOf(field) {
  const focused = deepActiveElement();
  const { anchorNode, anchorOffset = 0, focusNode, focusOffset = 0 } = getSelection() ?? {};
  const clipboardData = new DataTransfer();
  const modifier = /^Mac/.test(navigator.platform) ? "metaKey" : "ctrlKey";
  /** @type {HTMLElement} */ (field).focus({ preventScroll: true });
  if (offerKey(field, { key: "a", code: "KeyA", keyCode: 65, [modifier]: true })) {
    await nextFrame();
    field.dispatchEvent(new ClipboardEvent("copy", { clipboardData, bubbles: true, cancelable: true, composed: true }));
    // With all of it selected, the next key would replace the text.
    offerKey(field, { key: "ArrowRight", code: "ArrowRight", keyCode: 39 });
    if (anchorNode && focusNode && field.contains(anchorNode) && field.contains(focusNode))
      getSelection()?.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  }
  if (focused !== field) {
    /** @type {HTMLElement} */ (field).blur();
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
  }
  forgetLooks();
  const copied = clipboardData.getData("text/plain").replaceAll("\r\n", "\n");
  return copied || (surfaceOf(field) === field && linesOf(field)) || drawnCode(field);
}
