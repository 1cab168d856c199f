// Which parts of the document to walk, so that the cost follows the viewport and not the page.

import { considerForDiscovery } from "../../core/discovery.js";
import {
  boxOf,
  childElementsOf,
  deepElementFromPoint,
  firstChildOf,
  flatChildren,
  flatParent,
  nextSiblingOf,
  parentNodeOf,
  shadowOf,
} from "../../core/dom.js";
import { overlaps, textRange, viewportArea } from "../../core/visibility.js";
import { hoverRules, selectorList } from "./hints.js";

/** @import { Area } from "../../core/visibility.js" */
/** @import { HoverRule } from "./hints.js" */

/** Up to this many elements, all are measured. */
export const SMALL_PAGE = 2500;
const LONG_LIST = 200;

/**
 * What makes a walk go into an element that lies far from the viewport.
 * @typedef {object} Strays
 * @property {boolean} small
 * @property {Set<Element>} holders Elements with a descendant that is near all the same.
 */

/** @type {(box: DOMRect) => boolean} */
export const hasNoBox = (box) => !box.width && !box.height && !box.x && !box.y;

/** @type {(box: DOMRect) => boolean} A closed root whose content is all fixed leaves its host empty. */
const mayHostFloatingRoot = (box) => !box.width || !box.height;

/**
 * Visits the style rules of the sheets that may be read, with nested selectors spelled out.
 * @param {(selector: string, style: CSSStyleDeclaration) => void} visit
 */
function visitStyleRules(visit) {
  /** @type {(rules: CSSRuleList, outer: string) => void} */
  const search = (rules, outer) => {
    for (const rule of rules) {
      if (rule instanceof CSSStyleRule) {
        const selector = outer ? rule.selectorText.replaceAll("&", () => `:is(${outer})`) : rule.selectorText;
        visit(selector, rule.style);
        if (rule.cssRules?.length) search(rule.cssRules, selector);
      } else if (rule instanceof CSSGroupingRule) {
        search(rule.cssRules, outer);
      } else if (outer && "style" in rule) {
        visit(outer, /** @type {CSSStyleDeclaration} */ (rule.style));
      }
    }
  };
  for (const sheet of document.styleSheets) {
    try {
      search(sheet.cssRules, "");
    } catch {
      // A sheet from another origin.
    }
  }
}

/** @type {{version: string, fixed: string, hover: string, revealed: string, reveals: HoverRule[]}} */
let styleFacts = { version: "", fixed: "", hover: "", revealed: "", reveals: [] };

/** Selectors for what the style sheets fix in place, and for what reveals something on hover. */
export function readStyleFacts() {
  const version = [...document.styleSheets].map((sheet) => sheet.href ?? sheet.cssRules.length).join();
  if (version === styleFacts.version) return styleFacts;
  /** @type {HoverRule[]} */
  const hover = [];
  /** @type {string[]} */
  const fixed = [];
  visitStyleRules((selector, style) => {
    if (selector.includes(":hover")) hover.push(...hoverRules(selector, style));
    if (style.position === "fixed") fixed.push(selector);
  });
  const reveals = hover.filter(({ host, revealed }) => selectorList([host]) && selectorList([revealed]));
  return (styleFacts = {
    version,
    fixed: selectorList(fixed),
    hover: selectorList(hover.map(({ host }) => host)),
    revealed: selectorList(reveals.map(({ revealed }) => revealed)),
    reveals,
  });
}

/** @returns {Strays} */
export function findStrays() {
  /** @type {Set<Element>} */
  const holders = new Set();
  const small = !document.getElementsByTagName("*")[SMALL_PAGE];
  if (small) return { small, holders };
  /** @param {Element | null} element */
  const hold = (element) => {
    for (; element && !holders.has(element); element = flatParent(element)) holders.add(element);
  };
  for (const selector of ['[style*="fixed"], dialog[open], [popover]', readStyleFacts().fixed]) {
    if (selector) [...document.querySelectorAll(selector)].slice(0, 500).forEach(hold);
  }
  // What no readable rule accounts for is found where bars and buttons float: at edges and corners.
  for (const x of [40, innerWidth / 2, innerWidth - 50]) {
    for (const y of [15, innerHeight / 2, innerHeight - 45, innerHeight - 10]) hold(deepElementFromPoint(x, y));
  }
  return { small, holders };
}

/**
 * @param {Element} element
 * @param {Area} area
 * @param {Set<Element>} holders
 * @returns {boolean}
 */
function holdsSomethingIn(element, area, holders) {
  let holds = false;
  for (const child of flatChildren(element)) {
    if (!(child instanceof Element)) continue;
    const box = boxOf(child);
    if (mayHostFloatingRoot(box)) considerForDiscovery(child);
    if (overlaps(box, area) || holdsSomethingIn(child, area, holders)) holds = true;
  }
  if (holds) holders.add(element);
  return holds;
}

/**
 * Whether neither an element nor anything in it is within an area.
 * @param {Element} element
 * @param {DOMRect} box
 * @param {Area} area
 * @param {Strays} strays
 */
export function isFarFrom(element, box, area, { small, holders }) {
  if (hasNoBox(box) || holders.has(element)) return false;
  if (mayHostFloatingRoot(box)) considerForDiscovery(element);
  if (box.top <= area.bottom && box.bottom >= area.top) return false;
  if (box.top <= area.bottom && box.top + element.scrollHeight >= area.top) return false;
  if (overlaps(box, viewportArea())) return false;
  return !small || !holdsSomethingIn(element, viewportArea(), holders);
}

/**
 * An element's children, less those of a long list that are far from an area.
 * @param {Element} element
 * @param {Area} area
 * @param {Strays} strays
 * @returns {Node[]}
 */
export function childrenNear(element, area, { small, holders }) {
  const list = small || shadowOf(element) ? null : childElementsOf(element);
  if (!list?.[LONG_LIST]) return flatChildren(element);
  const step = Math.ceil(list.length / 64);
  const samples = [];
  for (let at = 0; at < list.length; at += step) samples.push({ at, box: boxOf(list[at]) });
  const placed = samples.filter(({ box }) => !hasNoBox(box));
  if (placed.some(({ box }, i) => i > 0 && box.top < placed[i - 1].box.top)) return flatChildren(element);
  const before = placed.findLast(({ box }) => box.bottom < area.top - innerHeight);
  const after = placed.find(({ box }) => box.top > area.bottom);
  const stop = after ? list[after.at] : null;
  /** @type {Set<Node>} */
  const near = new Set();
  for (let node = before ? list[before.at] : firstChildOf(element); node && node !== stop; node = nextSiblingOf(node))
    near.add(node);
  for (const holder of holders) if (parentNodeOf(holder) === element) near.add(holder);
  return [...near];
}

/**
 * The part of a text that lies within an area, cut between words or lines.
 * @param {Text} node
 * @param {DOMRect} box
 * @param {Area} area
 */
export function textWithin(node, box, area) {
  const { data } = node;
  if (data.length < 500 || (box.top >= area.top && box.bottom <= area.bottom)) return data;
  /** @param {number} y */
  const offsetAt = (y) => {
    let low = 0;
    for (let high = data.length; high - low > 1;) {
      const middle = (low + high) >> 1;
      textRange.setStart(node, middle);
      textRange.setEnd(node, Math.min(middle + 8, data.length));
      if (textRange.getBoundingClientRect().top < y) low = middle;
      else high = middle;
    }
    const line = data.lastIndexOf("\n", low);
    return Math.max(0, line >= 0 && low - line < 500 ? line : data.lastIndexOf(" ", low));
  };
  return data.slice(
    box.top < area.top ? offsetAt(area.top) : 0,
    (box.bottom > area.bottom && offsetAt(area.bottom)) || undefined,
  );
}
