// Scrolling by screens, and to a text.

import { frameIdOf } from "../../core/discovery.js";
import {
  boxOf,
  deepElementFromPoint,
  flatChildren,
  flatClosest,
  flatParent,
  isFrame,
  squeeze,
  tagOf,
} from "../../core/dom.js";
import { elementAt } from "../../core/registry.js";
import {
  hearsWheel,
  intersection,
  isTextShown,
  isViewportLocked,
  lookOf,
  viewportArea,
} from "../../core/visibility.js";
import { hasNoBox } from "../observe/nearby.js";
import { UNDRAWN } from "../observe/walk.js";
import { resolveIndex } from "./target.js";

/** @type {(element: Element) => boolean} */
export const scrollsDown = (element) => !!lookOf(element)?.scrolls && element.scrollHeight > element.clientHeight + 1;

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

/**
 * @param {number} index 0 for the page.
 * @param {number} screens
 */
export function scrollByScreens(index, screens) {
  const page = document.scrollingElement ?? document.documentElement;
  const element = index ? elementAt(index) : null;
  const scroller = index
    ? (flatClosest(element?.isConnected ? element : resolveIndex(index), (at) => lookOf(at)?.scrolls) ?? page)
    : mainScroller();
  if (isFrame(scroller)) return { frame: frameIdOf(scroller) };
  const sideways = scroller !== page && !scrollsDown(scroller);
  const position = () => (sideways ? scroller.scrollLeft : scroller.scrollTop);
  const size = sideways ? scroller.clientWidth : Math.min(scroller.clientHeight, innerHeight);
  const before = position();
  scroller.scrollBy({ [sideways ? "left" : "top"]: screens * size, behavior: "instant" });
  const moved = Math.abs(position() - before);
  if (!moved && !index && window === top && page.scrollHeight <= page.clientHeight + 1 && scroller === page) {
    const [x, y] = [innerWidth / 2, innerHeight / 2];
    if ([window, document].some(hearsWheel) || flatClosest(deepElementFromPoint(x, y), hearsWheel))
      return { wheel: { x, y, distance: screens * size } };
  }
  return { moved, short: moved < Math.abs(screens * size) - 2, screens: moved / (size || 1) };
}

/**
 * Scrolls to a text that a person can see; if one is in view already, to the next.
 * @param {string} text
 */
export function scrollToText(text) {
  const pattern = new RegExp(
    squeeze(text)
      .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
      .replaceAll(" ", "\\s*"),
    "giu",
  );
  /** @type {{node: Text, start: number}[]} */
  const pieces = [];
  let whole = "";
  /** @type {Node[]} */
  const stack = document.body ? [document.body] : [];
  for (let node; (node = stack.pop());) {
    if (node instanceof Text) {
      pieces.push({ node, start: whole.length });
      whole += node.data;
    } else if (node instanceof Element && !UNDRAWN.test(tagOf(node))) {
      for (const child of flatChildren(node).reverse()) stack.push(child);
    }
  }
  const ranges = [];
  let at = 0;
  for (const { index } of whole.matchAll(pattern)) {
    while (pieces[at + 1]?.start <= index) at++;
    const { node, start } = pieces[at];
    if (!isTextShown(node)) continue;
    const range = new Range();
    range.setStart(node, index - start);
    range.setEnd(node, index - start + 1);
    if (ranges.push(range) === 500) break;
  }
  if (!ranges.length) return { count: 0 };
  const previous = lastFound?.text === text ? lastFound.position : -1;
  const position = (previous + 1) % ranges.length;
  lastFound = { text, position };
  revealRange(ranges[position]);
  return { count: ranges.length, position: position + 1 };
}

/** @type {{text: string, position: number} | null} */
let lastFound = null;

/** @param {Range} range */
function revealRange(range) {
  const parent = flatClosest(flatParent(range.startContainer), (at) => !hasNoBox(boxOf(at)));
  parent?.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  // In an element that is taller than the screen, its middle may be far from the text.
  const scroller = flatClosest(parent, scrollsDown);
  const { top, bottom } = scroller ? intersection(boxOf(scroller), viewportArea()) : viewportArea();
  const y = range.getBoundingClientRect().top;
  if (y < top || y > bottom - 20) (scroller ?? window).scrollBy({ top: y - (top + bottom) / 2, behavior: "instant" });
}
