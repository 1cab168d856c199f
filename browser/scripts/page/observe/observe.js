// One frame's part of an observation. The engine masks, cuts and escapes it (page/render.c).

import { parseColor } from "../../core/contrast.js";
import { beginDiscovery, frameMatrix, framePlace, unexaminedElements } from "../../core/discovery.js";
import {
  attributeOf,
  deepElementFromPoint,
  flatContains,
  isFrame,
  matchesSelector,
  squeeze,
  tagOf,
} from "../../core/dom.js";
import { labelOf, nameOf, roleOf } from "../../core/meaning.js";
import { carryIndexesOver, indexOf, meaningOf, register, registry } from "../../core/registry.js";
import { intersection, limitLooks, lookOf, overlaps, viewportArea } from "../../core/visibility.js";
import { findPoint, takesHit, visibleAreaOf } from "../act/pointer.js";
import { isBeingBuilt } from "../act/settle.js";
import { flashedInTurn } from "../effect/flashes.js";
import { keepsChanging } from "../effect/motion.js";
import { attributesToShow, scrollExtent } from "./attributes.js";
import { CAPTCHA_TEXT, isCaptchaSolved } from "./controls.js";
import { oddClassesOf } from "./likes.js";
import { countBlankLines } from "./markup.js";
import { foldLikeLines, linesOfModal } from "./trim.js";
import { isDialog, union, Walk } from "./walk.js";

/** @import { Area, Look } from "../../core/visibility.js" */
/** @import { Line } from "./walk.js" */

const OBSERVED_MARGIN_PX = 1000;
let observations = 0;
/** @type {Set<number | undefined>} By index, which an element that is drawn anew keeps. */
const shownBefore = new Set();
/** @type {Element[]} */
let justShown = [];

export const lastShownElements = () => justShown;

/**
 * Whether an element, or an ancestor that does not hold `other`, hides what is behind all of a box.
 * @param {Element} element
 * @param {Element} other
 * @param {Area} box
 */
function paintsOver(element, other, box) {
  for (let look = lookOf(element); look && !flatContains(look.element, other); look = look.parent) {
    const spans =
      look.box.left <= box.left + 1 &&
      look.box.right >= box.right - 1 &&
      look.box.top <= box.top + 2 &&
      look.box.bottom >= box.bottom - 2;
    if (spans && look.opacity === 1 && parseColor(look.style.backgroundColor)[3] === 1) return true;
  }
  return false;
}

/**
 * Marks the elements that a layer covers, and drops the text that one hides. A bar that the page
 * scrolls under does neither.
 * @param {Line[]} lines
 * @param {Look[]} layers
 */
function applyCovers(lines, layers) {
  const viewport = viewportArea();
  /** @type {(look: Look) => boolean} */
  const fillsViewport = (look) =>
    matchesSelector(look.element, ":modal") ||
    (look.box.width >= 0.9 * innerWidth && look.box.height >= 0.9 * innerHeight);
  /** @type {(layer: Look) => boolean} */
  const inFlow = (layer) => layer.position === "relative";
  const floating = layers
    .filter((layer) => !inFlow(layer))
    .sort((a, b) => a.box.width * a.box.height - b.box.width * b.box.height)
    .slice(-100);
  // What stays in the flow can only cover what has left it.
  const solid = floating.some((layer) => !layer.fixed)
    ? layers.filter((layer) => inFlow(layer) && parseColor(layer.style.backgroundColor)[3] === 1).slice(-20)
    : [];
  const candidates = [...floating, ...solid].map((layer) => ({ layer, whole: !inFlow(layer) && fillsViewport(layer) }));
  const sunken = floating.filter((layer) => Number(layer.style.zIndex) < 0);
  /** @type {(line: Line) => Element | null} */
  const coverOf = ({ box, look, element }) => {
    const seen = intersection(box, visibleAreaOf(look));
    if (!overlaps(seen, viewport, 1) || look.style.pointerEvents === "none") return null;
    const x = (seen.left + seen.right) / 2;
    const y = (seen.top + seen.bottom) / 2;
    if (!element && sunken.some((layer) => isWithin(look, layer))) return deepElementFromPoint(x, y);
    const over = candidates.filter(
      ({ layer, whole }) =>
        whole ||
        ((look.fixed || !layer.fixed) && overlaps(layer.box, { left: x, top: y, right: x + 1, bottom: y + 1 })),
    );
    const foreign = over.filter(({ layer }) => !isWithin(look, layer));
    const hit = foreign.length ? deepElementFromPoint(x, y) : null;
    if (!hit || !foreign.some(({ layer }) => flatContains(layer.element, hit))) return null;
    if (element && (takesHit(element, hit) || (!foreign.some(({ whole }) => whole) && findPoint(element).point)))
      return null;
    return hit;
  };
  return lines.filter((line) => {
    const cover = candidates.length ? coverOf(line) : null;
    if (cover && line.element) line.covered = true;
    // An editor's own toolbar floats over its text.
    const isEdited = line.look.element instanceof HTMLElement && line.look.element.isContentEditable;
    return (
      !cover || line.element || isEdited || !paintsOver(cover, line.look.element, intersection(line.box, viewport))
    );
  });
}

/** @type {(look: Look | null, ancestor: Look) => boolean} */
function isWithin(look, ancestor) {
  while (look && look.element !== ancestor.element) look = look.parent;
  return !!look;
}

/**
 * A cell's text, in which a control that has a line of its own is named by its index.
 * @param {Line[]} cell
 * @param {boolean} namesLinks
 */
function cellText(cell, namesLinks) {
  const parts = cell.map(({ element, other, text }) => {
    if (other) return nameOf(other) || attributeOf(other, "value");
    const readsAsText =
      !element || (namesLinks && text && text.length <= 60 && /^(link|generic|.*cell|.*header)$/.test(roleOf(element)));
    return readsAsText ? text : `[${indexOf(element)}]`;
  });
  return squeeze(parts.join(" "));
}

/**
 * A frame's place, and the part of it that is near the viewport in its own pixels.
 * @param {Look} look
 */
function frameToObserve({ element, box, bounds }) {
  const inverse = frameMatrix(element).inverse();
  const { left, top, right, bottom } = intersection(box, bounds);
  const corners = [
    [left, top],
    [right, top],
    [left, bottom],
    [right, bottom],
  ].map(([x, y]) => inverse.transformPoint({ x, y }));
  const limit = corners.map(({ x, y }) => ({ left: x, right: x, top: y, bottom: y })).reduce(union);
  return { ...framePlace(element), limit, position: unexaminedElements().indexOf(element) };
}

/**
 * @param {Line} line
 * @param {Set<Element>} fresh
 */
function reportLine(line, fresh) {
  const { element, other, look, box, depth, shadow, cells, indent, blanks, folded } = line;
  const text = cells ? `| ${cells.map((cell) => cellText(cell, !element)).join(" | ")} |` : squeeze(line.text);
  const common = {
    depth,
    text,
    shadow,
    indent: indent || undefined,
    blanks: blanks || undefined,
    folded,
    top: Math.round(box.top),
    bottom: Math.round(box.bottom),
  };
  if (other && isFrame(other))
    return { ...common, frame: frameToObserve(look), text: squeeze(attributeOf(other, "title")) };
  if (other && isDialog(other)) {
    const label = labelOf(other);
    return { ...common, tag: "dialog", attributes: label ? ["label", label] : [] };
  }
  if (other && roleOf(other) === "row") {
    const odd = oddClassesOf(other);
    return { ...common, tag: "tr", attributes: odd ? ["class", odd] : [] };
  }
  if (other) {
    const value =
      other instanceof HTMLProgressElement || other instanceof HTMLMeterElement
        ? ["value", `${other.value}/${other.max}`]
        : [];
    return {
      ...common,
      tag: tagOf(other),
      attributes: [...(nameOf(other) ? ["alt", nameOf(other)] : []), ...value],
    };
  }
  const odd = cells && !element && oddClassesOf(look.element);
  if (!element) return odd ? { ...common, text: `${text} class=${odd}` } : common;
  const attributes = attributesToShow(element, text, !!line.hasContent);
  if (line.covered) attributes.push("covered", "true");
  if (line.onHover) attributes.push("on-hover", "true");
  const seen = intersection(box, visibleAreaOf(look));
  return {
    ...common,
    index: indexOf(element),
    tag: tagOf(element),
    attributes,
    fresh: fresh.has(element) || undefined,
    scroll: look.scrolls && look.element === element && tagOf(element) !== "select" ? scrollExtent(element) : undefined,
    seen:
      line.covered || line.onHover || !overlaps(seen, seen)
        ? undefined
        : {
            x: Math.round(seen.left),
            y: Math.round(seen.top),
            width: Math.round(seen.right - seen.left),
            height: Math.round(seen.bottom - seen.top),
          },
  };
}

/** @type {(element: Element) => boolean} A list may give the node of one item to another. */
function isNew(element) {
  const index = indexOf(element) ?? 0;
  if (!shownBefore.has(index)) return true;
  return (
    tagOf(element) === "li" && registry.get(index)?.meaning.name.split(" ")[0] !== meaningOf(element).name.split(" ")[0]
  );
}

/**
 * @param {Area | null} limit The part of a child frame that is near the viewport.
 * @param {boolean} again The last answer was not used, because it missed a closed shadow root.
 */
export function observeFrame(limit, again) {
  if (!again) {
    observations++;
    for (const element of justShown) shownBefore.add(indexOf(element));
  }
  limitLooks(OBSERVED_MARGIN_PX, limit);
  beginDiscovery();
  const root = document.documentElement;
  const walk = new Walk();
  if (root) walk.visit(root, null, { depth: 0, holder: null, sealed: false, muted: false });
  const all = applyCovers(walk.lines, walk.layers);
  const inDialog = linesOfModal(all);
  const lines = foldLikeLines(inDialog ?? all);
  countBlankLines(lines);
  const elements = lines.flatMap((line) => line.element ?? []);
  carryIndexesOver(justShown, elements);
  const fresh = new Set(observations > 1 ? elements.filter(isNew) : []);
  if (registry.size > 5000) forgetDeadElements();
  elements.forEach(register);
  justShown = elements;
  const extent = root ? scrollExtent(document.scrollingElement ?? root) : { above: 0, below: 0 };
  const hasFewWords = lines.reduce((size, { text }) => size + text.length, 0) < 400;
  return {
    title: document.title,
    url: location.href,
    height: innerHeight,
    loading: !limit && isBeingBuilt(),
    unexamined: unexaminedElements().length,
    extent,
    modal: !!inDialog,
    moving: !limit && keepsChanging(lines),
    flashed: flashedInTurn(elements),
    pictures: limit ? undefined : walk.smallPictures,
    drawn: hasFewWords && !limit ? walk.drawnArea + walk.pictureArea > 3000 : walk.drawnArea > 150000,
    index: limit && extent.above + extent.below > 0 ? register(root) : undefined,
    captcha:
      (walk.captcha || lines.some(({ text }) => text.length < 100 && CAPTCHA_TEXT.test(text))) && !isCaptchaSolved(),
    lines: lines.map((line) => reportLine(line, fresh)),
  };
}

function forgetDeadElements() {
  for (const [index, { element }] of registry)
    if (!element.deref() && registry.delete(index)) shownBefore.delete(index);
}
