// Words for the parts of a diagram, which have none of their own.

import { boxOf } from "../core/dom.js";
import { groupAround, wordsNear } from "../core/meaning.js";
import { isShown } from "../core/visibility.js";
import { isWire } from "../page/observe/controls.js";

export const SHAPE_SELECTOR = "rect, circle, ellipse, polygon, path, line, polyline";
/** How far from a node a wire may end. */
const WIRE_GAP_PX = 12;

/** @type {(shape: Element) => boolean} */
const takesPointer = (shape) => getComputedStyle(shape).pointerEvents !== "none" && isShown(shape);

/** @type {(box: DOMRect, point: DOMPoint) => number} */
const distanceTo = ({ left, top, right, bottom }, { x, y }) =>
  Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));

/** @type {Map<Element, {box: DOMRect, words: string}[]>} The shapes that have words, by drawing. */
export const nodesCache = new Map();

/** @param {Element} drawing */
function nodesIn(drawing) {
  const nodes =
    nodesCache.get(drawing) ??
    [...drawing.querySelectorAll(SHAPE_SELECTOR)]
      .filter((shape) => !isWire(shape) && takesPointer(shape))
      .map((shape) => ({ box: boxOf(shape), words: wordsNear(shape) }))
      .filter(({ words }) => words);
  nodesCache.set(drawing, nodes);
  return nodes;
}

/**
 * "Source to Sink". It goes by geometry, since an end may be off the screen.
 * @param {SVGGeometryElement} wire
 */
function nameOfWire(wire) {
  const nodes = nodesIn(wire.ownerSVGElement ?? wire);
  const ends = [0, wire.getTotalLength()].map((length) => {
    const end = wire.getPointAtLength(length).matrixTransform(wire.getScreenCTM() ?? undefined);
    const near = nodes.filter(({ box }) => distanceTo(box, end) <= WIRE_GAP_PX);
    return near.sort((a, b) => distanceTo(a.box, end) - distanceTo(b.box, end))[0]?.words;
  });
  return ends.every(Boolean) ? ends.join(" to ") : "";
}

/**
 * The side of its node that a small shape, such as a port, sits on.
 * @param {Element} shape
 */
function sideOf(shape) {
  const group = groupAround(shape);
  if (!group || !takesPointer(shape)) return "";
  const [body] = [...group.querySelectorAll(SHAPE_SELECTOR)]
    .filter(takesPointer)
    .map(boxOf)
    .sort((a, b) => b.width * b.height - a.width * a.height);
  const own = boxOf(shape);
  const across = (own.left + own.right - body.left - body.right) / body.width;
  const down = (own.top + own.bottom - body.top - body.bottom) / body.height;
  if (Math.max(Math.abs(across), Math.abs(down)) < 0.8) return "";
  if (Math.abs(across) >= Math.abs(down)) return across < 0 ? "left" : "right";
  return down < 0 ? "top" : "bottom";
}

/**
 * A wire goes by the nodes that it joins, and a port by its side. "" for any other element.
 * @param {Element} element
 */
export function nameInDiagram(element) {
  if (!(element instanceof SVGGeometryElement)) return "";
  return isWire(element) ? nameOfWire(element) : sideOf(element);
}
