// Where to put the pointer so that an element gets it.

import { parseColor } from "../../core/contrast.js";
import { frameMatrix, framePlace, frameWithId } from "../../core/discovery.js";
import {
  boxOf,
  deepElementFromPoint,
  flatClosest,
  flatContains,
  flatElements,
  flatParent,
  matchesSelector,
  shadowOf,
} from "../../core/dom.js";
import { listenedEvents } from "../../core/link.js";
import { groupAround, isDisabled, labelElementsOf, nameOf, roleOf } from "../../core/meaning.js";
import { indexOf } from "../../core/registry.js";
import {
  FAINTEST_OPACITY,
  forgetLooks,
  intersection,
  isShown,
  lookOf,
  overlaps,
  textRange,
  viewportArea,
} from "../../core/visibility.js";
import { leavesEditedField } from "../effect/fields.js";
import { isMoving, keepsMoving } from "../effect/motion.js";
import {
  CONTROL_ROLES,
  isFieldDrawn,
  isFileInput,
  isStandIn,
  isToggle,
  PRESS_EVENTS,
  surfaceOf,
  toggleBehind,
} from "../observe/controls.js";
import { hoverHostOf } from "../observe/hints.js";
import { guardPress } from "./press.js";
import { scrollsDown } from "./scrolling.js";
import { animationsInPlay, nextFrame } from "./settle.js";
import { briefly, describeTarget, resolveIndex } from "./target.js";

/** @import { Area, Look } from "../../core/visibility.js" */

/** @typedef {{x: number, y: number}} Point */

/**
 * The part of the viewport in which an element can be seen without scrolling.
 * @param {Look} look
 */
export function visibleAreaOf(look) {
  let area = intersection(viewportArea(), look.bounds);
  for (let at = look; at.parent && at.position !== "fixed"; at = at.parent) {
    if (at.parent.scrolls && (at.position !== "absolute" || at.parent.position !== "static"))
      area = intersection(area, at.parent.box);
  }
  return area;
}

/**
 * Whether an element lets the pointer through, to an unpainted layer of its own widget that acts for it.
 * @param {Element} element
 * @param {Element} hit
 */
function isServedBy(element, hit) {
  if (lookOf(element)?.style.pointerEvents !== "none" || hit.childElementCount || /\S/.test(hit.textContent))
    return false;
  const [widget, look] = [flatParent(hit), lookOf(hit)];
  if (!widget || !look || widget === document.body || !flatContains(widget, element)) return false;
  const painted = parseColor(look.style.backgroundColor)[3] > 0 || look.style.backgroundImage !== "none";
  return !painted && look.position === "absolute" && PRESS_EVENTS.test(listenedEvents(hit));
}

/** @type {(element: Element, hit: Element) => boolean} A drawing's words let the pointer through to their shape. */
const isCaptionOn = (element, hit) =>
  element instanceof SVGTextContentElement &&
  lookOf(element)?.style.pointerEvents === "none" &&
  !!groupAround(hit)?.contains(element);

/**
 * Whether a press on `hit` works an element.
 * @param {Element} element
 * @param {Element | null} hit
 */
export function takesHit(element, hit) {
  if (!hit) return false;
  if (flatContains(isStandIn(element) ? surfaceOf(element) : element, hit)) return true;
  const control = flatClosest(hit, (at) => CONTROL_ROLES.test(roleOf(at)));
  // Text that is slotted into an element counts as a hit on the shadow host.
  if (shadowOf(hit) && flatContains(hit, element) && element.querySelector("slot")) return true;
  if (isServedBy(element, hit) || isCaptionOn(element, hit)) return true;
  if (control && !flatContains(control, element)) return false;
  if (labelElementsOf(element).some((label) => flatContains(label, hit))) return true;
  if (toggleBehind(hit) === element)
    return [hit, flatParent(hit)].some((at) => at && PRESS_EVENTS.test(listenedEvents(at)));
  // A text field often lies under its own placeholder, within a wrapper of about its size.
  if (!(element instanceof HTMLInputElement) || !/box$/.test(roleOf(element)) || isToggle(element)) return false;
  const wrapper = flatClosest(element, (at) => flatContains(at, hit));
  const limit = boxOf(element).height + 40;
  return !!wrapper && wrapper !== document.body && boxOf(wrapper).height < limit && boxOf(hit).height < limit;
}

/**
 * Points of an element that are on the screen, the likeliest first.
 * @param {Element} surface
 * @returns {Generator<Point>}
 */
function* pointsOn(surface) {
  const look = lookOf(surface);
  if (!look) return;
  const visible = visibleAreaOf(look);
  /** @type {(boxes: Iterable<DOMRect>) => Area[]} */
  const seen = (boxes) =>
    [...boxes].map((box) => intersection(box, visible)).filter((area) => overlaps(area, area, 0.5));
  let areas = seen(surface.getClientRects());
  if (!areas.length) areas = seen(flatElements(surface).slice(1, 30).map(boxOf));
  if (!areas.length) {
    textRange.selectNodeContents(surface);
    areas = seen(textRange.getClientRects());
  }
  const shares = [0.5, 0.2, 0.8, 0.04, 0.96];
  for (const down of shares) {
    for (const across of shares) {
      for (const { left, top, right, bottom } of areas.slice(0, 4))
        yield { x: left + (right - left) * across, y: top + (bottom - top) * down };
    }
  }
  // A ring or a curve is hit only on its stroke.
  if (!(surface instanceof SVGGeometryElement)) return;
  for (const share of shares) {
    const { x, y } = surface
      .getPointAtLength(share * surface.getTotalLength())
      .matrixTransform(surface.getScreenCTM() ?? undefined);
    if (isOnScreen(x, y)) yield { x, y };
  }
}

/**
 * @param {Element} area
 * @param {Element} image
 * @returns {Point[]} None unless it is an area of an image map.
 */
function middleOfArea(area, image) {
  if (!(area instanceof HTMLAreaElement)) return [];
  const coords = area.coords
    .split(",")
    .map(Number)
    .slice(0, /^circ/i.test(area.shape) ? 2 : undefined);
  /** @type {(axis: number) => number} */
  const mean = (axis) =>
    coords.reduce((sum, value, i) => (i % 2 === axis ? sum + value : sum), 0) / (coords.length / 2) || 0;
  const { x, y } = boxOf(image);
  return [{ x: x + mean(0), y: y + mean(1) }];
}

/**
 * A point that hits an element and, if that can be had, none of the controls in it.
 * @param {Element} element
 * @param {number} [skip] How many such points to pass over.
 * @returns {{point?: Point, cover?: Element | null}}
 */
export function findPoint(element, skip = 0) {
  const surface = surfaceOf(element);
  /** @type {{point?: Point, cover?: Element | null}} */
  const found = {};
  for (const point of [...middleOfArea(element, surface), ...pointsOn(surface)]) {
    const hit = deepElementFromPoint(point.x, point.y);
    if (!takesHit(element, hit)) {
      found.cover ??= hit;
      continue;
    }
    const nearest = flatClosest(hit, (at) => at === surface || indexOf(at) || CONTROL_ROLES.test(roleOf(at)));
    const own = nearest === surface || !nearest || !flatContains(surface, nearest);
    if (own && skip-- <= 0) return { point };
    if (own || !found.point) found.point = point;
  }
  return found;
}

/**
 * @param {Element} element
 * @param {number[]} shares Of its width and its height.
 * @returns {{point?: Point, cover?: Element | null}}
 */
function pointWithin(element, [across, down]) {
  const { x, y, width, height } = boxOf(surfaceOf(element));
  const point = { x: x + across * width, y: y + down * height };
  const hit = deepElementFromPoint(point.x, point.y);
  return takesHit(element, hit) ? { point } : { cover: hit };
}

const DISMISSES = /^(close|dismiss|cancel|ok|got it|accept|reject|decline|no,? thanks|skip|[x\u00d7\u2715]$)/i;

/**
 * What a person would do about a layer. Its buttons may lie in a sibling, as a backdrop's do.
 * @param {Element} layer
 */
function wayPast(layer) {
  const scope = layer.childElementCount || layer.parentElement === document.body ? layer : layer.parentElement;
  const button = flatElements(scope).find((at) => indexOf(at) && isShown(at) && DISMISSES.test(nameOf(at)));
  return button
    ? `; deal with that first, perhaps by ${briefly(button)} (element ${indexOf(button)})`
    : "; close that first: by its button, Escape, or a click elsewhere";
}

/**
 * @param {Element | null | undefined} cover
 * @param {Element} element
 */
function describeCover(cover, element) {
  if (!cover) return "is outside the visible area";
  const layer = flatClosest(cover, (at) => /^(fixed|absolute|sticky)$/.test(lookOf(at)?.position ?? ""));
  return flatContains(cover, element)
    ? "does not take the pointer: it may be disabled"
    : `is covered by ${briefly(layer ?? cover).replace(/^(.{80}).{4,}"$/, '$1..."')}${wayPast(layer ?? cover)}`;
}

/**
 * Waits until an element has stayed in place from one frame to the next, or is plainly never going to.
 * @param {Element} element
 */
async function stillness(element) {
  const deadline = Date.now() + 1500;
  for (let before = "", still = 0; still < 2 && Date.now() < deadline && !keepsMoving(element);) {
    await nextFrame();
    const place = JSON.stringify(boxOf(element));
    still = place === before ? still + 1 : 0;
    before = place;
  }
  forgetLooks();
}

/** @param {Element} element */
function isInTransit(element) {
  return animationsInPlay().some(
    ({ effect }) =>
      effect instanceof KeyframeEffect &&
      effect.target &&
      !effect.pseudoElement &&
      flatContains(effect.target, element),
  );
}

/**
 * A virtual list turns the pointer off while it scrolls, and for a moment afterwards.
 * @param {Element} element
 */
async function endOfScrolling(element) {
  const list = flatClosest(element, scrollsDown);
  const isOff = () => [element, flatParent(element)].every((at) => at && lookOf(at)?.style.pointerEvents === "none");
  for (const deadline = Date.now() + 700; list && isOff() && Date.now() < deadline; forgetLooks()) await nextFrame();
}

/** The ways to scroll an element clear, one for each further attempt. */
const ALIGNMENTS = /** @type {const} */ (["center", "end", "start"]);

/**
 * Scrolls an element to just past the bar that covers it: between two tall bars, no alignment may do.
 * @param {Element} element
 */
function scrollPastBar(element) {
  const { point, cover = null } = findPoint(element);
  const bar = point ? null : flatClosest(cover, (at) => /^(fixed|sticky)$/.test(lookOf(at)?.position ?? ""));
  if (!bar) return;
  const own = boxOf(surfaceOf(element));
  const { top, bottom } = boxOf(bar);
  const distance = top < innerHeight - bottom ? own.top - bottom - 2 : own.bottom - top + 2;
  if (bottom - top < 0.9 * innerHeight)
    (flatClosest(element, scrollsDown) ?? window).scrollBy({ top: distance, behavior: "instant" });
}

/**
 * Finds the point to press for an index, and makes sure that the next press goes nowhere else.
 * @param {number} index
 * @param {{attempt: number, guard: boolean, disabledOk: boolean, steady: boolean, coveredOk: boolean, clicks?: boolean, at?: number[]}} how
 */
export async function aimAt(index, { attempt, guard, disabledOk, steady, coveredOk, clicks = false, at }) {
  let element = resolveIndex(index);
  const surface = surfaceOf(element);
  if (!disabledOk && isDisabled(element)) throw new Error("is disabled");
  if (attempt > 0)
    (flatClosest(surface, (at) => lookOf(at)?.display !== "contents") ?? surface).scrollIntoView({
      block: ALIGNMENTS[(attempt - 1) % ALIGNMENTS.length],
      inline: attempt > 1 ? "center" : "nearest",
      behavior: "instant",
    });
  if (attempt === 1) {
    forgetLooks();
    scrollPastBar(element);
  }
  if (attempt > 0 || steady || isInTransit(surface)) {
    await stillness(surface);
    if (attempt > 0) await endOfScrolling(surface);
    element = resolveIndex(index);
  }
  const host = attempt < ALIGNMENTS.length && !isShown(surfaceOf(element)) && hoverHostOf(element);
  if (host) {
    host.scrollIntoView({ block: "nearest", behavior: "instant" });
    forgetLooks();
    const point = findPoint(host).point ?? pointsOn(host).next().value;
    return { ...point, reveals: !!point, problem: "is hidden now" };
  }
  const look = lookOf(surfaceOf(element));
  if (!look || (look.style.visibility !== "visible" && !isShown(element))) throw new Error("is hidden now");
  if (!disabledOk && look.opacity < FAINTEST_OPACITY && !isFieldDrawn(look.element) && !isInTransit(look.element))
    throw new Error("is hidden now");
  const found = at ? pointWithin(element, at) : findPoint(element, Math.max(0, attempt - ALIGNMENTS.length));
  const point = found.point ?? (coveredOk ? pointsOn(surfaceOf(element)).next().value : undefined);
  if (!point) return { problem: describeCover(found.cover, element) };
  if (guard) guardPress(element, point, clicks && !nativeKindOf(element));
  return {
    ...point,
    target: describeTarget(element, index),
    origin: self.origin,
    moving: isMoving(surface),
    native: nativeKindOf(element),
    leavesField: guard && leavesEditedField(),
  };
}

/**
 * What opens a window of the browser's own when it is pressed.
 * @param {Element} element
 */
function nativeKindOf(element) {
  if (element instanceof HTMLSelectElement) return "select";
  return isFileInput(element) ? "file" : undefined;
}

/**
 * Carries a point out of a child frame into this document.
 * @param {string} frameId
 * @param {Point} inner
 */
export function liftPoint(frameId, inner) {
  const frame = frameWithId(frameId);
  const { x, y } = frameMatrix(frame).transformPoint(inner);
  const hit = deepElementFromPoint(x, y);
  return {
    x,
    y,
    place: framePlace(frame),
    problem: hit === frame ? undefined : describeCover(hit, frame),
  };
}

/** The browser routes the pointer into frames by what it last drew, which lags behind a scroll. */
export async function pointerArrived() {
  const hovered = () => matchesSelector(document.documentElement, "html:hover");
  if (!hovered()) await nextFrame();
  return hovered();
}

/**
 * @param {number} x
 * @param {number} y
 */
export function isOnScreen(x, y) {
  return x >= 0 && y >= 0 && x < innerWidth && y < innerHeight;
}
