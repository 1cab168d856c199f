// What a person can see, or could by scrolling.

import { isLegible } from "./contrast.js";
import { boxOf, childElementsOf, firstChildOf, flatChildren, flatParent, matchesSelector, tagOf } from "./dom.js";
import { ownEvents } from "./link.js";

/** @import { Color } from "./contrast.js" */

/** @typedef {{left: number, top: number, right: number, bottom: number}} Area */

/**
 * How an element is drawn, given its ancestors.
 * @typedef {object} Look
 * @property {CSSStyleDeclaration} style
 * @property {string} display
 * @property {string} position
 * @property {DOMRect} box
 * @property {number} opacity Its own times its ancestors'.
 * @property {Area} bounds Where the element itself can be seen.
 * @property {Area} inner The same for its content.
 * @property {Area} absolute The same for absolutely positioned descendants.
 * @property {Area} pinned The same for fixed descendants.
 * @property {boolean} scrolls A person can scroll it, and it has content to scroll to.
 * @property {boolean} across It scrolls sideways.
 * @property {boolean} down It scrolls up and down.
 * @property {boolean} fixed It stays in place when the page scrolls.
 * @property {boolean} reversed Its children are seen from behind, as in a card that is turned over.
 * @property {Look | null} parent
 * @property {Element} element
 * @property {boolean} [legible] Whether its text stands out; worked out on demand.
 * @property {boolean} [deafBelow] No element in it has a listener.
 * @property {boolean} [folded] Whether it hides its content; worked out on demand.
 * @property {Color | null} [backdrop] The colour behind its content; worked out on demand.
 */

export const FAINTEST_OPACITY = 0.06;
export const SMALLEST_TEXT_PX = 4;
/** @type {Area} */
const NOWHERE = { left: 0, top: 0, right: 0, bottom: 0 };

/** @type {Map<Element, Look | null>} */
export const looks = new Map();
/** How far past a scroller's edge content still counts. Only observing narrows it. */
let scrollReach = Infinity;
/** @type {Area | null} The part of this frame that counts. Only observing sets it. */
let frameLimit = null;

/** Call it after any await: the page may have changed. */
export function forgetLooks() {
  looks.clear();
  scrollReach = Infinity;
  frameLimit = null;
}

/**
 * Narrows what counts as shown, until forgetLooks().
 * @param {number} reach
 * @param {Area | null} limit
 */
export function limitLooks(reach, limit) {
  scrollReach = reach;
  frameLimit = limit;
}

/** @type {(a: Area, b: Area) => Area} */
export const intersection = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

/** @type {(a: Area, b: Area, least?: number) => boolean} */
export const overlaps = (a, b, least = 0) =>
  Math.min(a.right, b.right) - Math.max(a.left, b.left) > least &&
  Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > least;

/** @type {() => Area} */
export const viewportArea = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });

/**
 * The area that scrolling an element can bring into `shown`, the part of it that is seen.
 * @param {Element} scroller
 * @param {Area} shown
 * @param {boolean} across
 * @param {boolean} down
 * @returns {Area}
 */
function reachableArea(scroller, shown, across, down) {
  const { scrollLeft, scrollTop } = scroller;
  const style = getComputedStyle(scroller);
  const spareX = across ? Math.max(0, scroller.scrollWidth - scroller.clientWidth) : 0;
  const spareY = down ? Math.max(0, scroller.scrollHeight - scroller.clientHeight) : 0;
  // Right-to-left and reversed content scrolls from zero into the negative.
  const rightToLeft =
    getComputedStyle(scroller === document.scrollingElement ? (document.body ?? scroller) : scroller).direction ===
    "rtl";
  const left = scrollLeft < 0 || rightToLeft ? spareX + scrollLeft : scrollLeft;
  const above = scrollTop < 0 || style.flexDirection === "column-reverse" ? spareY + scrollTop : scrollTop;
  return {
    left: shown.left - (across ? Math.min(left, 3 * scrollReach) : 0),
    right: shown.right + (across ? Math.min(spareX - left, 3 * scrollReach) : 0),
    top: shown.top - (down ? Math.min(above, scrollReach) : 0),
    bottom: shown.bottom + (down ? Math.min(spareY - above, scrollReach) : 0),
  };
}

/** @param {"overflowX" | "overflowY"} axis */
export function isViewportLocked(axis) {
  return [document.documentElement, document.body].some(
    (root) => root && overflowsAsViewport(root) && /hidden|clip/.test(getComputedStyle(root)[axis]),
  );
}

function pageArea() {
  const scroller = document.scrollingElement ?? document.documentElement;
  return reachableArea(
    scroller,
    intersection(viewportArea(), frameLimit ?? viewportArea()),
    !isViewportLocked("overflowX"),
    true,
  );
}

/**
 * The overflow of <html>, or else of <body>, belongs to the viewport.
 * @param {Element} element
 */
function overflowsAsViewport(element) {
  const root = document.documentElement;
  return element === root || (element === document.body && getComputedStyle(root).overflow === "visible");
}

/** @param {EventTarget} target */
export function hearsWheel(target) {
  return ownEvents(target).includes("wheel ");
}

const FOCUSABLE = "a[href], button, input, [role=button], [role=option], [role=tab], [onclick], [tabindex]";

/**
 * Whether an element cuts off a list of like controls, which the Tab key would scroll through. A
 * carousel that moves its own track is left to its buttons.
 * @param {Element} element
 * @param {DOMRect} box
 */
function clipsControls(element, box) {
  const track = childElementsOf(element).length === 1 ? childElementsOf(element)[0] : element;
  const items = [...childElementsOf(track)].filter((item) => tagOf(item) !== "script");
  const last = items.at(-1);
  if (!last || items.length < 4 || items.some((item) => tagOf(item) !== tagOf(last))) return false;
  if (track !== element && getComputedStyle(track).transform !== "none") return false;
  const reachable = [items[0], last].every((item) => matchesSelector(item, FOCUSABLE) || item.querySelector(FOCUSABLE));
  const ends = [items[0], last].map(boxOf);
  return reachable && ends.every(({ height }) => height) && ends.some((end) => !overlaps(end, box));
}

/**
 * Narrows where an element's content can be seen, by its overflow.
 * @param {Look} look
 */
function applyOverflow(look) {
  const { element, style, box, bounds } = look;
  if (look.display === "inline" && !(element instanceof SVGSVGElement)) return;
  const { overflowX, overflowY } = style;
  if ((overflowX === "visible" && overflowY === "visible") || overflowsAsViewport(element)) return;
  const shown = intersection(bounds, {
    left: overflowX === "visible" ? -Infinity : box.left,
    right: overflowX === "visible" ? Infinity : box.right,
    top: overflowY === "visible" ? -Infinity : box.top,
    bottom: overflowY === "visible" ? Infinity : box.bottom,
  });
  const across =
    element.scrollWidth > element.clientWidth + 1 &&
    (/auto|scroll/.test(overflowX) || (overflowX === "hidden" && box.height > 20 && clipsControls(element, box)));
  // A library that draws its own scroll bar hides the overflow, and listens to the wheel.
  const byScript = overflowY === "hidden" && box.height > 60;
  const down =
    (byScript || /auto|scroll/.test(overflowY)) &&
    element.scrollHeight > element.clientHeight + 1 &&
    (!byScript || hearsWheel(element) || clipsControls(element, box));
  look.scrolls = (across || down) && overlaps(shown, shown, SMALLEST_TEXT_PX);
  look.across = look.scrolls && across;
  look.down = look.scrolls && down;
  look.inner = look.scrolls ? reachableArea(element, shown, across, down) : shown;
}

/**
 * What `clip` and `clip-path` leave of an element, or null if they leave all of it.
 * @param {Look} look
 * @returns {Area | null}
 */
function clippedArea({ style, box, position }) {
  const { clipPath } = style;
  if (clipPath !== "none") {
    if (/^(circle|ellipse)\(0(px|%)?[ )]/.test(clipPath)) return NOWHERE;
    const [, shape, values = ""] = /^(inset|polygon)\(([-\d.,%px ]*?)(?: round .*)?\)/.exec(clipPath) ?? [];
    const parts = values.split(/[, ]+/);
    /** @type {(part: string, size: number) => number} */
    const pixels = (part, size) => parseFloat(part) * (part.endsWith("%") ? size / 100 : 1);
    if (shape === "inset") {
      const [top, right = top, bottom = top, left = right] = parts;
      return {
        left: box.left + pixels(left, box.width),
        top: box.top + pixels(top, box.height),
        right: box.right - pixels(right, box.width),
        bottom: box.bottom - pixels(bottom, box.height),
      };
    }
    if (shape === "polygon") {
      const xs = parts.filter((_, i) => i % 2 === 0).map((part) => box.left + pixels(part, box.width));
      const ys = parts.filter((_, i) => i % 2 === 1).map((part) => box.top + pixels(part, box.height));
      return {
        left: Math.min(...xs),
        top: Math.min(...ys),
        right: Math.max(...xs),
        bottom: Math.max(...ys),
      };
    }
  }
  if (!box.height && /paint|strict|content/.test(style.contain)) return NOWHERE;
  if (position !== "absolute" && position !== "fixed") return null;
  const edges = style.clip.match(/-?[\d.]+(?=px)/g)?.map(Number);
  if (edges?.length !== 4) return null;
  const [top, right, bottom, left] = edges;
  return {
    left: box.left + left,
    top: box.top + top,
    right: box.left + right,
    bottom: box.top + bottom,
  };
}

/**
 * @param {CSSStyleDeclaration} style
 */
function ownOpacity(style) {
  const { filter } = style;
  if (filter === "none") return Number(style.opacity);
  if (Number(/blur\(([\d.]+)px/.exec(filter)?.[1]) >= parseFloat(style.fontSize)) return 0;
  return Number(style.opacity) * Number(/opacity\(([\d.]+)\)/.exec(filter)?.[1] ?? 1);
}

/**
 * How an element is drawn inside a parent; null if neither it nor anything in it is.
 * @param {Element} element
 * @param {Look | null} parent
 * @param {DOMRect} [box]
 * @returns {Look | null}
 */
export function lookInside(element, parent, box = boxOf(element)) {
  const style = getComputedStyle(element);
  const { display } = style;
  if (display === "none" || display === "") return null;
  if (parent && !isDrawnIn(element, parent)) return null;
  const position = display === "contents" ? "static" : style.position;
  const floats = position === "fixed" || position === "absolute";
  const context = floats && matchesSelector(element, ":modal, :popover-open") ? null : parent;
  const pinned = context?.pinned ?? viewportArea();
  const absolute = context?.absolute ?? pageArea();
  const bounds = position === "fixed" ? pinned : position === "absolute" ? absolute : (context?.inner ?? absolute);
  const opacity = (context?.opacity ?? 1) * ownOpacity(style);
  const fixed = position === "fixed" || position === "sticky" || !!parent?.fixed;
  /** @type {Look} */
  const look = {
    element,
    parent,
    style,
    display,
    position,
    box,
    opacity,
    fixed,
    bounds,
    inner: bounds,
    absolute,
    pinned,
    scrolls: false,
    across: false,
    down: false,
    reversed: !!parent?.reversed,
    legible: undefined,
    folded: undefined,
    backdrop: undefined,
    deafBelow: undefined,
  };
  if (display === "contents") return look;
  const transform = display === "inline" ? "none" : style.transform;
  if (transform.startsWith("matrix3d") && new DOMMatrix(transform).m33 < 0) look.reversed = !look.reversed;
  const clip = look.reversed && style.backfaceVisibility === "hidden" ? NOWHERE : clippedArea(look);
  look.reversed &&= style.transformStyle === "preserve-3d";
  if (clip) {
    look.bounds = look.inner = intersection(bounds, clip);
    look.absolute = intersection(absolute, clip);
    look.pinned = intersection(pinned, clip);
  }
  applyOverflow(look);
  if (transform !== "none") look.absolute = look.pinned = look.inner;
  else if (position !== "static") look.absolute = look.inner;
  return look;
}

/**
 * False for what a closed <details> or `content-visibility: hidden` folds away.
 * @param {Node} node
 * @param {Look} parent
 */
function isDrawnIn(node, parent) {
  const { element } = parent;
  if (element instanceof HTMLDetailsElement && !element.open) {
    return node instanceof Element && tagOf(node) === "summary";
  }
  parent.folded ??= parent.display !== "inline" && parent.style.contentVisibility === "hidden";
  return !parent.folded;
}

/**
 * How an element is drawn; null if neither it nor anything in it is.
 * @param {Element} element
 * @returns {Look | null}
 */
export function lookOf(element) {
  const path = [];
  /** @type {Element | null} */
  let known = element;
  for (; known && !looks.has(known); known = flatParent(known)) path.push(known);
  let look = known ? (looks.get(known) ?? null) : null;
  let drawn = !known || !!look;
  for (const next of path.reverse()) {
    look = drawn ? lookInside(next, look) : null;
    drawn = !!look;
    looks.set(next, look);
  }
  return look;
}

/**
 * Whether an element's own box can be seen.
 * @param {Look | null} look
 */
export function looksShown(look) {
  return (
    !!look &&
    look.opacity >= FAINTEST_OPACITY &&
    overlaps(look.box, look.bounds, 1) &&
    look.style.visibility === "visible"
  );
}

/**
 * Whether a person can see an element or, as for a box of floats with no height, some of its content.
 * @param {Element} element
 * @returns {boolean}
 */
export function isShown(element) {
  const look = lookOf(element);
  if (!look || look.opacity < FAINTEST_OPACITY) return false;
  if (looksShown(look)) return true;
  if (look.box.width > 1 && look.box.height > 1) return false;
  return flatChildren(element).some((node) =>
    node instanceof Text ? isTextShown(node) : node instanceof Element && isShown(node),
  );
}

export const textRange = document.createRange();

/**
 * The box around a text node, or null if a person cannot see it. White space is never seen.
 * @param {Text} node
 * @param {Look} look Its parent's.
 */
export function shownTextBox(node, look) {
  if (look.opacity < FAINTEST_OPACITY || !/\S/.test(node.data) || !isDrawnIn(node, look)) return null;
  const fillsParent = look.display === "inline" && firstChildOf(look.element) === node && !node.nextSibling;
  if (!fillsParent) textRange.selectNodeContents(node);
  const box = fillsParent ? look.box : textRange.getBoundingClientRect();
  if (box.height < SMALLEST_TEXT_PX || !overlaps(box, look.inner, 1)) return null;
  look.legible ??= isLegible(look, box);
  return look.legible ? box : null;
}

/** @param {Text} node */
export function isTextShown(node) {
  const parent = flatParent(node);
  const look = parent && lookOf(parent);
  return !!look && !!shownTextBox(node, look);
}
