// Lists that draw only the rows in view.

import { attributeOf, flatElements } from "./dom.js";
import { forgetLooks, isShown, textRange } from "./visibility.js";

/**
 * The canvas on which the rows of an empty scroller are drawn.
 * @param {Element} scroller
 */
export function canvasOf(scroller) {
  return (!/\S/.test(scroller.textContent) && scroller.parentElement?.querySelector("canvas")) || null;
}

/**
 * Whether a scroller has far more room than its text takes up.
 * @param {Element} scroller
 */
export function isPartial(scroller) {
  const { scrollHeight, clientHeight } = scroller;
  if (clientHeight < 40 || scrollHeight < 2 * clientHeight) return false;
  const isPage = scroller === document.scrollingElement;
  if (!isPage && !/auto|scroll|hidden/.test(getComputedStyle(scroller).overflowY)) return false;
  if (isPage && !scroller.querySelector('[aria-rowcount], [data-index], [aria-setsize], [style*="translateY"]'))
    return false;
  if (canvasOf(scroller)) return true;
  const walker = document.createTreeWalker(scroller, NodeFilter.SHOW_TEXT);
  let [top, bottom, lines] = [Infinity, -Infinity, 0];
  while (walker.nextNode()) {
    if (++lines > 20000) return false;
    textRange.selectNodeContents(walker.currentNode);
    const box = textRange.getBoundingClientRect();
    if (box.height) [top, bottom] = [Math.min(top, box.top), Math.max(bottom, box.bottom)];
  }
  return lines > 3 && bottom - top > clientHeight / 2 && bottom - top < 0.7 * scrollHeight;
}

/** @param {Element | null} [root] */
export function partialLists(root = document.documentElement) {
  const found = flatElements(root).filter((element) => isPartial(element) && isShown(element));
  return found.filter((list) => attributeOf(list, "aria-hidden") !== "true");
}

/** @type {() => Promise<unknown>} */
const nextPaint = () =>
  new Promise((resolve) => {
    const timer = setTimeout(resolve, 100);
    requestAnimationFrame(() => setTimeout(() => resolve(clearTimeout(timer))));
  });

/** @type {WeakSet<Element>} Lists whose sweep ran out of time, and goes on from where it is. */
const halfSwept = new WeakSet();

/**
 * Scrolls through a list from its top, a screen at a time.
 * @param {Element} list
 * @param {number} deadline
 * @param {() => boolean} look Answers whether to stop.
 * @returns {Promise<boolean>} False if time ran out.
 */
export async function sweep(list, deadline, look) {
  const holder = canvasOf(list) ?? list;
  const step = 0.9 * Math.min(list.clientHeight, innerHeight);
  for (let top = halfSwept.delete(list) ? list.scrollTop : 0, first = true; ; top = list.scrollTop + step) {
    const [before, text] = [list.scrollTop, holder.textContent];
    list.scrollTo({ top, behavior: "instant" });
    const moved = list.scrollTop !== before;
    if (!moved && !first) return true;
    first = false;
    // Some lists draw a moment after the scrolling has stopped.
    for (let frames = 0; moved && frames < 24 && holder.textContent === text; frames++) await nextPaint();
    forgetLooks();
    if (look()) return true;
    if (Date.now() > deadline) return !halfSwept.add(list);
  }
}
