// How much of the viewport says something only as a picture.

import { attributeOf, closestMatch, tagOf } from "../../core/dom.js";
import { intersection, looksShown, viewportArea } from "../../core/visibility.js";

/** @import { Look } from "../../core/visibility.js" */

export const SMALL_PICTURE_AREA = 200 * 200;

/** @param {Look} look */
export function areaInView({ box }) {
  const { left, top, right, bottom } = intersection(box, viewportArea());
  return Math.max(0, right - left) * Math.max(0, bottom - top);
}

/** @type {(look: Look) => boolean} */
export const isWordlessImage = (look) =>
  tagOf(look.element) === "img" && !attributeOf(look.element, "alt") && looksShown(look);

/** @type {(look: Look) => boolean} A canvas or a drawing that is more than an icon or a backdrop. */
export function isWordlessDrawing(look) {
  const { element, box } = look;
  const isDrawing = element instanceof SVGSVGElement && !element.querySelector("[aria-label]");
  if (!(isDrawing || tagOf(element) === "canvas") || Math.min(box.width, box.height) < 60) return false;
  return (
    looksShown(look) && look.style.pointerEvents !== "none" && !closestMatch(element, "a, button, [aria-hidden=true]")
  );
}
