// What tells an element from its likes, where only a class or a colour does.

import { parseColor } from "../../core/contrast.js";
import { attributeOf, tagOf } from "../../core/dom.js";

/** @import { Look } from "../../core/visibility.js" */

const MEANINGLESS = /\d|^(css|sc|jsx|svelte|ng)-|(^|[-_])(odd|even|first|last|hover|focus|focused|alt|alternate)$/i;
const TELLING_STYLES = [
  "color",
  "background-color",
  "font-weight",
  "text-decoration-line",
  "opacity",
  "border-color",
  "fill",
  "background-image",
  "content",
];

/** @type {(element: Element) => string[]} */
const classesOf = (element) => attributeOf(element, "class")?.match(/\S+/g) ?? [];

/**
 * The nearest few siblings with the same tag.
 * @param {Element} element
 */
function likesOf(element) {
  const likes = [];
  for (const way of /** @type {const} */ (["previousElementSibling", "nextElementSibling"])) {
    for (let other = element[way], steps = 0; other instanceof Element && steps < 8; other = other[way], steps++)
      if (tagOf(other) === tagOf(element)) likes.push(other);
  }
  return likes;
}

/**
 * The classes that an element has beyond all those of a sibling, if they make it look different.
 * @param {Element} element
 */
export function oddClassesOf(element) {
  const own = classesOf(element);
  if (!own.length || own.length > 8) return "";
  const isItem = /^(li|tr|td|a|button)$/.test(tagOf(element)) || !element.firstChild;
  for (const other of likesOf(element)) {
    const plain = classesOf(other);
    if (plain.length >= own.length || !(plain.length || isItem) || plain.some((name) => !own.includes(name))) continue;
    const odd = own.filter((name) => !plain.includes(name) && !MEANINGLESS.test(name));
    const [style, usual] = [element, other].map((at) => getComputedStyle(at));
    if (odd.length && TELLING_STYLES.some((name) => style.getPropertyValue(name) !== usual.getPropertyValue(name)))
      return odd.slice(0, 2).join(" ");
  }
  return "";
}

/** The hue, in degrees, up to which each name holds. */
const HUES = Object.entries({
  red: 15,
  orange: 45,
  yellow: 70,
  green: 165,
  cyan: 195,
  blue: 260,
  purple: 290,
  magenta: 320,
  pink: 345,
});

/**
 * The colour of a shape or a swatch, as a word and a code; "" if it has none.
 * @param {Element} element
 */
export function colorOf(element) {
  const style = getComputedStyle(element);
  const paint = element instanceof SVGElement ? style.fill : style.backgroundColor;
  const [red, green, blue, alpha] = /^(none|url)/.test(paint) ? [0, 0, 0, 0] : parseColor(paint);
  if (alpha < 0.5) return "";
  const [low, high] = [Math.min(red, green, blue), Math.max(red, green, blue)];
  const hue = (Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue) * 180) / Math.PI;
  const gray = high < 50 ? "black" : low > 225 ? "white" : "gray";
  const bright = HUES.find(([, limit]) => (hue + 360) % 360 < limit)?.[0] ?? "red";
  const dark = bright === "yellow" ? "olive" : bright === "orange" ? "brown" : bright;
  // Near white and near black, a small difference is all the colour that there is room for.
  const isGray = high - low < Math.max(16, Math.min(30, (255 - Math.abs(high + low - 255)) / 4));
  const name = isGray ? gray : high < 160 ? dark : bright;
  return `${name} #${[red, green, blue].map((part) => Math.round(part).toString(16).padStart(2, "0")).join("")}`;
}

/** @type {(element: Element) => string} A shape's colour, or another element's unless its likes all share it. */
export function oddColorOf(element) {
  const color = colorOf(element);
  const likes = color ? likesOf(element) : [];
  const isShape = element instanceof SVGGeometryElement || element instanceof SVGTextElement;
  const isSwatch = color && element instanceof HTMLElement && !element.firstChild && !/^(white|black|gray)/.test(color);
  return isShape || isSwatch || likes.some((other) => colorOf(other) !== color) ? color : "";
}

/** @type {(look: Look) => string} The colour of a dot that stands for a status. */
export function dotColorOf({ element, box, style }) {
  const isDot = box.width >= 6 && box.width <= 20 && Math.abs(box.width - box.height) < 2;
  const name = isDot && element instanceof HTMLElement && style.position !== "absolute" ? colorOf(element) : "";
  return /^(gray|white|black|$)/.test(name) ? "" : `(dot: ${name})`;
}
