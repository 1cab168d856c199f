// Lines that would cost the model tokens and tell it nothing.

import { attributeOf, flatContains, tagOf } from "../../core/dom.js";
import { backdropInFront } from "../../core/layers.js";
import { lookOf, overlaps, viewportArea } from "../../core/visibility.js";
import { findPoint } from "../act/pointer.js";
import { isDialog } from "./walk.js";

/** @import { Line } from "./walk.js" */

const LONGEST_RUN = 100;
const KEPT_OF_A_RUN = 10;

/**
 * While a dialog keeps the pointer from the page, the lines of what floats above the page. Else null.
 * @param {Line[]} lines
 */
export function linesOfModal(lines) {
  const covered = lines.filter((line) => line.covered);
  const backdrop = covered.length ? backdropInFront() : null;
  if (!backdrop) return null;
  // An application's own frame may fill the viewport too, but it holds what is covered.
  const behind = covered.filter(({ look }) => !flatContains(backdrop, look.element));
  const layers = new Set();
  for (const { element, covered: isCovered, box } of behind.length ? lines : []) {
    if (!element || isCovered || !overlaps(box, viewportArea())) continue;
    const layer = layerOf(element, behind);
    if (layer && !layers.has(layer) && findPoint(element).point) layers.add(layer);
  }
  const kept = lines.filter(({ look }) => [...layers].some((layer) => flatContains(layer, look.element)));
  return kept.length && kept.length < lines.length ? kept : null;
}

/**
 * The outermost floating ancestor of an element that holds nothing of the covered page.
 * @param {Element | null} element
 * @param {Line[]} covered
 */
function layerOf(element, covered) {
  let layer = null;
  for (let look = element && lookOf(element); look; look = look.parent) {
    const holder = look.element;
    if (look.position !== "fixed" && look.position !== "absolute") continue;
    if (!isDialog(holder) && covered.some((line) => flatContains(holder, line.look.element))) break;
    layer = holder;
  }
  return layer;
}

/** @type {(line: Line) => string} Equal for lines that differ in nothing, or are specks of one picture. */
function likenessOf({ element, other, text, cells, box, hasContent }) {
  const source = element ?? other;
  if (cells || hasContent || (source && /^(input|select|textarea|iframe)$/.test(tagOf(source)))) return "";
  if (!source) return text;
  const isSpeck = box.right - box.left <= 16 && box.bottom - box.top <= 16;
  return `${tagOf(source)} ${text} ${isSpeck ? "" : (attributeOf(source, "aria-label") ?? attributeOf(source, "title"))}`;
}

/**
 * Keeps the start of each long run of like lines, and a count of the rest.
 * @param {Line[]} lines
 * @returns {Line[]}
 */
export function foldLikeLines(lines) {
  if (lines.length < LONGEST_RUN) return lines;
  const likenesses = lines.map(likenessOf);
  const kept = [];
  for (let start = 0, end = 1; start < lines.length; start = end++) {
    while (likenesses[start] && likenesses[end] === likenesses[start]) end++;
    const folded = end - start >= LONGEST_RUN ? end - start - KEPT_OF_A_RUN : 0;
    kept.push(...lines.slice(start, end - folded));
    const { depth, box, look } = lines[start];
    if (folded) kept.push({ depth, box, look, text: "", folded });
  }
  return kept;
}
