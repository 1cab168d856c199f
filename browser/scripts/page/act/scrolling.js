// Scrolling by screens, and to a text.

import { frameIdOf } from "../../core/discovery.js";
import { boxOf, deepElementFromPoint, flatClosest, flatParent, isFrame } from "../../core/dom.js";
import { canvasOf, partialLists, sweep } from "../../core/lists.js";
import { elementAt, register } from "../../core/registry.js";
import { hearsWheel, intersection, isViewportLocked, lookOf, viewportArea } from "../../core/visibility.js";
import { hasNoBox } from "../observe/nearby.js";
import { lastShownElements } from "../observe/observe.js";
import { rangesWith } from "./selection.js";
import { resolveIndex } from "./target.js";

/** @type {(element: Element) => boolean} */
export const scrollsDown = (element) => !!lookOf(element)?.down;

/** What the wheel would move: an open dialog's list, the page, or else its largest scroller. */
function mainScroller() {
  const page = document.scrollingElement ?? document.documentElement;
  const locked = isViewportLocked("overflowY");
  const spare = page.scrollHeight - page.clientHeight;
  /** @type {(element: Element) => number} */
  const shareOfViewport = (element) => {
    const { left, top, right, bottom } = intersection(boxOf(element), viewportArea());
    return (Math.max(0, right - left) * Math.max(0, bottom - top)) / (innerWidth * innerHeight);
  };
  /** @type {Set<Element>} */
  const found = new Set();
  for (const across of [0.5, 0.25, 0.75, 0.05]) {
    for (const down of [0.5, 0.15, 0.85]) {
      const scroller = flatClosest(
        deepElementFromPoint(innerWidth * across, innerHeight * down),
        (at) => scrollsDown(at) || isFrame(at),
      );
      if (scroller) found.add(scroller);
    }
  }
  const [largest] = [...found].sort((a, b) => shareOfViewport(b) - shareOfViewport(a));
  const takesOver =
    largest &&
    (locked ||
      spare < 2 ||
      largest.closest(':modal, [aria-modal="true"]') ||
      (lookOf(largest)?.fixed && shareOfViewport(largest) > 0.5) ||
      (spare < 100 && shareOfViewport(largest) > 0.5));
  return takesOver ? largest : page;
}

/** @type {(element: Element) => boolean} */
const scrollsAcross = (element) => !!lookOf(element)?.across;

/** @type {{scroller: Element, size: number} | null} */
let lastScrolled = null;

/** @type {(scroller: Element) => number} */
const contentSize = (scroller) => scroller.scrollHeight + scroller.scrollWidth;

export const scrollerHasGrown = () => !!lastScrolled && contentSize(lastScrolled.scroller) > lastScrolled.size;

/**
 * @param {number} index 0 for the page.
 * @param {number} screens
 * @param {boolean} across
 */
export function scrollByScreens(index, screens, across) {
  const page = document.scrollingElement ?? document.documentElement;
  const known = index ? elementAt(index) : null;
  const element = index && !known?.isConnected ? resolveIndex(index) : known;
  const wide =
    across && !element && page.scrollWidth <= page.clientWidth + 1 && lastShownElements().find(scrollsAcross);
  const scroller = element
    ? (flatClosest(element, (at) => (across ? scrollsAcross(at) : lookOf(at)?.scrolls)) ?? page)
    : wide || (across ? page : mainScroller());
  if (isFrame(scroller)) return { frame: frameIdOf(scroller) };
  const sideways = across || (scroller !== page && !scrollsDown(scroller));
  const position = () => (sideways ? scroller.scrollLeft : scroller.scrollTop);
  const size = sideways ? scroller.clientWidth : Math.min(scroller.clientHeight, innerHeight);
  const before = position();
  lastScrolled = { scroller, size: contentSize(scroller) };
  scroller.scrollBy({ [sideways ? "left" : "top"]: screens * size, behavior: "instant" });
  const moved = Math.abs(position() - before);
  const rigid = sideways ? page.scrollWidth <= page.clientWidth + 1 : page.scrollHeight <= page.clientHeight + 1;
  if (!moved && window === top && scroller === page && rigid) {
    const { left, top, right, bottom } = element ? intersection(boxOf(element), viewportArea()) : viewportArea();
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    if ([window, document].some(hearsWheel) || flatClosest(deepElementFromPoint(x, y), hearsWheel))
      return { wheel: { x, y, across: sideways ? screens * size : 0, down: sideways ? 0 : screens * size } };
  }
  const edge = sideways ? (screens < 0 ? "left end" : "right end") : screens < 0 ? "top" : "bottom";
  return { moved, screens: moved / (size || 1), edge: moved < Math.abs(screens * size) - 2 ? edge : undefined };
}

/** Gives an index to a list that draws only the rows in view, if there is one. */
export function registerPartialList() {
  const [list] = partialLists();
  return list && register(list);
}

/**
 * Scrolls to a text that a person can see; if one is in view already, to the next.
 * @param {string} text
 */
export async function scrollToText(text) {
  let ranges = rangesWith(text, document.body);
  const deadline = Date.now() + 4000;
  for (const list of ranges.length ? [] : partialLists()) {
    const isDrawn = () => !!canvasOf(list)?.textContent.toLowerCase().includes(text.toLowerCase());
    const finished = await sweep(list, deadline, () => isDrawn() || (ranges = rangesWith(text, list)).length > 0);
    if (isDrawn()) return { count: 1, position: 1 };
    if (ranges.length) break;
    if (!finished) throw new Error("that text is not in the part of a long list that was searched; ask again to go on");
  }
  if (!ranges.length) return { count: 0 };
  const previous = lastFound?.text === text ? lastFound.position : -1;
  const position = (previous + 1) % ranges.length;
  lastFound = { text, position };
  ranges[position].collapse(true);
  revealRange(ranges[position]);
  return { count: ranges.length, position: position + 1 };
}

/** @type {{text: string, position: number} | null} */
let lastFound = null;

/** @param {Range} range */
export function revealRange(range) {
  const parent = flatClosest(flatParent(range.startContainer), (at) => !hasNoBox(boxOf(at)));
  parent?.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  // In an element that is taller than the screen, its middle may be far from the text.
  const scroller = flatClosest(parent, scrollsDown);
  const { top, bottom } = scroller ? intersection(boxOf(scroller), viewportArea()) : viewportArea();
  const y = range.getBoundingClientRect().top;
  if (y < top || y > bottom - 20) (scroller ?? window).scrollBy({ top: y - (top + bottom) / 2, behavior: "instant" });
}
