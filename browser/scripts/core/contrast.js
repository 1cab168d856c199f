// Whether text stands out from what is behind it.

import { boxOf, childElementsOf, tagOf } from "./dom.js";
import { FAINTEST_OPACITY, overlaps, SMALLEST_TEXT_PX } from "./visibility.js";

/** @import { Look } from "./visibility.js" */

/** @typedef {[red: number, green: number, blue: number, alpha: number]} Color */

/** Out of 255, in the channel that differs most. */
const FAINTEST_DIFFERENCE = 14;

/** @type {Map<string, Color>} */
const parsedColors = new Map();

/**
 * @param {string} text A computed colour.
 * @returns {Color}
 */
export function parseColor(text) {
  let color = parsedColors.get(text);
  if (color) return color;
  let channels = text.startsWith("rgb") ? text.match(/[\d.]+/g)?.map(Number) : undefined;
  if (!channels) {
    const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })
    );
    canvas.fillStyle = text;
    canvas.fillRect(0, 0, 1, 1);
    channels = [...canvas.getImageData(0, 0, 1, 1).data].map((value, i) => (i === 3 ? value / 255 : value));
  }
  color = [channels[0], channels[1], channels[2], channels[3] ?? 1];
  if (parsedColors.size > 1000) parsedColors.clear();
  parsedColors.set(text, color);
  return color;
}

/** @type {(top: Color, below: Color, alpha: number) => Color} */
const blend = (top, below, alpha) => [
  below[0] + (top[0] - below[0]) * alpha,
  below[1] + (top[1] - below[1]) * alpha,
  below[2] + (top[2] - below[2]) * alpha,
  1,
];

/**
 * The colour that an element and its ancestors put behind its content; null for a picture.
 * @param {Look} look
 * @returns {Color | null}
 */
function backdropOf(look) {
  const path = [];
  /** @type {Look | null} */
  let known = look;
  for (; known && known.backdrop === undefined; known = known.parent) path.push(known);
  const dark = !known && /^(only )?dark/.test(path[path.length - 1].style.colorScheme);
  /** @type {Color | null} */
  let color = known ? (known.backdrop ?? null) : dark ? [18, 18, 18, 1] : [255, 255, 255, 1];
  for (const next of path.reverse()) {
    const own = parseColor(next.style.backgroundColor);
    if (next.style.backgroundImage !== "none") color = null;
    else if (own[3] === 1) color = own;
    else if (color && own[3] > 0) color = blend(own, color, own[3]);
    next.backdrop = color;
  }
  return color;
}

/** @type {(element: Element) => boolean} */
const isPicture = (element) => /^(img|video|canvas|svg|picture|iframe)$/.test(tagOf(element));

/**
 * Whether something other than an ancestor's background may be painted behind a box, as a photo is
 * behind a caption.
 * @param {Look} look
 * @param {DOMRect} box
 */
function hasPaintedNeighbour(look, box) {
  /** @type {(style: CSSStyleDeclaration) => boolean} */
  const paints = (style) => style.backgroundImage !== "none" || parseColor(style.backgroundColor)[3] > 0;
  /** @type {(element: Element, depth: number) => boolean} */
  const paintsBehind = (element, depth) =>
    (overlaps(boxOf(element), box, 2) && (isPicture(element) || paints(getComputedStyle(element)))) ||
    (depth > 0 && [...childElementsOf(element)].slice(0, 8).some((child) => paintsBehind(child, depth - 1)));
  let levels = 0;
  for (let /** @type {Look | null} */ at = look; at && levels < 10; at = at.parent, levels++) {
    const { element } = at;
    for (const pseudo of ["::before", "::after"]) {
      const style = getComputedStyle(element, pseudo);
      if (style.content !== "none" && style.position === "absolute" && paints(style)) return true;
    }
    if (parseColor(at.style.backgroundColor)[3] === 1) break;
    const neighbours = at.parent ? [...childElementsOf(at.parent.element)].slice(0, 40) : [];
    if (neighbours.some((other) => other !== element && paintsBehind(other, 3))) return true;
  }
  return false;
}

/**
 * Whether an element's own text is large enough, and differs enough from its background.
 * @param {Look} look
 * @param {DOMRect} box Around the text.
 */
export function isLegible(look, box) {
  const { style } = look;
  if (style.visibility !== "visible" || parseFloat(style.fontSize) < SMALLEST_TEXT_PX) return false;
  if (look.element instanceof SVGElement) {
    const filled = !/^none$|^rgba\(.*, 0\)$/.test(style.fill);
    return (filled && Number(style.fillOpacity) >= FAINTEST_OPACITY) || style.stroke !== "none";
  }
  const ink = parseColor(style.webkitTextFillColor);
  const alpha = ink[3] * look.opacity;
  const backdrop = backdropOf(look);
  if (alpha >= FAINTEST_OPACITY) {
    if (!backdrop) return true;
    if ([0, 1, 2].some((i) => Math.abs(ink[i] - backdrop[i]) * alpha >= FAINTEST_DIFFERENCE)) return true;
    if (hasPaintedNeighbour(look, box)) return true;
  }
  if (style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0) return true;
  return [look, look.parent, look.parent?.parent].some((at) => at?.style.backgroundClip === "text");
}
