// How the text in an editor is set, in Markdown's signs, and what is selected in it.

import { attributeOf, closestMatch, deepActiveElement, flatContains, tagOf } from "../../core/dom.js";
import { holdsSecret } from "../../core/meaning.js";
import { isTextField } from "../act/typing.js";

/** @import { Look } from "../../core/visibility.js" */
/** @import { Line } from "./walk.js" */

/** @type {(look: Look | null) => boolean} */
const isEditable = (look) => look?.element instanceof HTMLElement && look.element.isContentEditable;

/** @type {(look: Look) => boolean} */
const isCode = (look) => /mono/.test(look.style.fontFamily);

/**
 * The sign of the heading, list item or quotation that a line of text is in.
 * @param {Look} look
 */
function blockSignOf(look) {
  const block = isEditable(look) && closestMatch(look.element, "h1, h2, h3, h4, h5, h6, li, blockquote");
  if (!block || !(block instanceof HTMLElement && block.isContentEditable)) return "";
  const tag = tagOf(block);
  if (tag !== "li") return tag === "blockquote" ? "> " : `${"#".repeat(Number(tag[1]))} `;
  const list = block.parentElement;
  return list instanceof HTMLOListElement ? `${[...list.children].indexOf(block) + list.start}. ` : "- ";
}

/**
 * The start of a line after its block's sign. A sign that is only text gets a backslash.
 * @param {string} text
 * @param {Look} look
 */
export function withBlockSign(text, look) {
  const mimics = isEditable(look) && !isCode(look) && /^(#+|-|>|\d+\.)\s/.test(text);
  return (blockSignOf(look) || (mimics ? "\\" : "")) + text;
}

/** @param {Line[]} lines Notes the gaps between those of code. */
export function countBlankLines(lines) {
  lines.forEach((line, i) => {
    const before = lines[i - 1];
    if (before?.depth !== line.depth || [before, line].some(({ element, look }) => element || !isCode(look))) return;
    if (line.look.style.whiteSpace === "normal" || line.cells) return;
    const height = parseFloat(line.look.style.lineHeight) || line.box.bottom - line.box.top;
    line.blanks = Math.max(0, Math.min(9, Math.floor((line.box.top - before.box.bottom) / height + 0.1)));
  });
}

/**
 * A text between the signs of its emphasis, which is what differs from its block.
 * @param {string} text
 * @param {Look} look
 */
export function emphasized(text, look) {
  if (!isEditable(look) || isCode(look)) return text;
  let block = look;
  let link = "";
  for (; block.display === "inline" && block.parent; block = block.parent)
    if (block.element instanceof HTMLAnchorElement) link = block.element.getAttribute("href") ?? "";
  const bold = Number(look.style.fontWeight) > Number(block.style.fontWeight) ? "**" : "";
  const sign = bold + (look.style.fontStyle === block.style.fontStyle ? "" : "*");
  return text.replace(/\S(.*\S)?/s, (words) => (link ? `[${sign}${words}${sign}](${link})` : sign + words + sign));
}

/**
 * What is selected in a field or an editor.
 * @param {Element} element
 */
export function selectionIn(element) {
  if (element !== deepActiveElement() || holdsSecret(element)) return "";
  if (isTextField(element)) {
    const part = element.value.slice(element.selectionStart ?? 0, element.selectionEnd ?? 0);
    return part === element.value ? "" : part;
  }
  const selection = getSelection();
  const holder = selection?.anchorNode?.parentElement ?? null;
  return selection && flatContains(element, holder) ? selection.toString() : "";
}

/** @type {(look: Look) => boolean} The margin of a code editor. */
export const isLineNumbering = ({ element, style }) =>
  /gutter|line-?numbers?\b/i.test(attributeOf(element, "class") ?? "") &&
  /mono/.test(style.fontFamily) &&
  !/\p{L}/u.test(element.textContent);

/** @type {(text: string, look: Look) => number} How far a text is set in, where a page keeps white space. */
export function indentOf(text, { style }) {
  const [blanks] = /^[ \t\u00a0]*/.exec(text) ?? [""];
  if (!blanks) return 0;
  const kept =
    /^(preserve|break-spaces)$/.test(style.whiteSpaceCollapse) ||
    (blanks[0] === "\u00a0" && /mono/.test(style.fontFamily));
  return kept ? blanks.replaceAll("\t", "    ").length : 0;
}
