// Editors that keep their own model of the text. What is pasted, and only that, they take as it is.

import { attributeOf, boxOf, deepActiveElement, flatClosest } from "../../core/dom.js";
import { editContextOf } from "../../core/meaning.js";
import { lookOf } from "../../core/visibility.js";
import { isStandIn, surfaceOf } from "../observe/controls.js";
import { nextFrame } from "./settle.js";
import { currentTyping, isTextField, textAround, valueOfField } from "./typing.js";

/** @type {(field: Element) => boolean} */
export function isCodeField(field) {
  if (field instanceof HTMLInputElement) return false;
  if (!isTextField(field) && attributeOf(field, "data-language")) return true;
  if (field instanceof HTMLTextAreaElement && isStandIn(field)) return true;
  const style = lookOf(field)?.style;
  const fixedWidth = /mono|courier|consol|menlo/i.test(style?.fontFamily ?? "");
  return !!editContextOf(field) || (fixedWidth && !isTextField(field));
}

/** @type {(text: string) => string} */
function asParagraphs(text) {
  const holder = document.createElement("div");
  // Markup loses the spaces at its edges.
  for (const line of text.split("\n"))
    holder.appendChild(document.createElement("p")).append(line.replace(/^ | $|(?<= ) /g, "\u00a0"));
  // Nothing but bare paragraphs may be taken for plain text, whose line breaks make none.
  holder.lastElementChild?.append(document.createElement("b"));
  return holder.innerHTML;
}

/**
 * Answers whether the page took the text. A field that is just what it seems needs no paste.
 * @param {string} text
 */
export async function offerPaste(text) {
  await nextFrame();
  const field = deepActiveElement();
  if (!field || (isTextField(field) && !isStandIn(field))) return false;
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const inCode = flatClosest(getSelection()?.anchorNode?.parentElement ?? null, (at) => at.localName === "pre");
  if (!isCodeField(field) && !inCode) clipboardData.setData("text/html", asParagraphs(text));
  const shown = () => valueOfField(field) + textAround(field);
  const before = shown();
  const init = { clipboardData, bubbles: true, cancelable: true, composed: true };
  if (!field.dispatchEvent(new ClipboardEvent("paste", init))) return true;
  await nextFrame();
  return shown() !== before;
}

/** Reads what the editor would put on the clipboard, now that all of it is selected. */
export async function copyFromEditor() {
  await nextFrame();
  const typing = currentTyping();
  if (!typing?.field.isConnected) return;
  const { field } = typing;
  const clipboardData = new DataTransfer();
  field.dispatchEvent(new ClipboardEvent("copy", { clipboardData, bubbles: true, cancelable: true, composed: true }));
  const selected = isTextField(field) && field.selectionEnd !== field.selectionStart ? field.value : "";
  typing.copied = (clipboardData.getData("text/plain") || selected).replaceAll("\r\n", "\n") || undefined;
}

/**
 * The text of a code editor that answers no copy, from the lines that it draws.
 * @param {Element} field
 */
export function drawnCode(field) {
  const surface = /** @type {HTMLElement} */ (
    boxOf(field).height > 4 && !isTextField(field) ? field : surfaceOf(field)
  );
  return surface.innerText
    .replaceAll("\u00a0", " ")
    .replace(/\n\n(?=\n)/g, "\n")
    .replace(/\u200b/g, "");
}
