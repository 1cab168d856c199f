// The elements that a flow's target describes: see docs/reference/flows.md.

import { flatClosest, flatParent, matchesSelector, shadowOf, squeeze, tagOf } from "../core/dom.js";
import {
  holdsSecret,
  labelElementsOf,
  labelOf,
  nameOf,
  placeholderOf,
  roleOf,
  shownTextIn,
  TAG_ROLES,
  textIn,
} from "../core/meaning.js";
import { listenedEvents } from "../core/link.js";
import { isShown, lookOf } from "../core/visibility.js";
import { isStandIn, isWire, PRESS_EVENTS } from "../page/observe/controls.js";
import { hoverHostOf } from "../page/observe/hints.js";
import { readStyleFacts } from "../page/observe/nearby.js";
import { isMasking, seenAs } from "../core/masking.js";
import { nameInDiagram, nodesCache, SHAPE_SELECTOR } from "./diagram.js";
import {
  columnOfPiece,
  CONTAINER_ROLES,
  HEADING_SELECTOR,
  inRowWith,
  rowAround,
  rowPiecesCache,
  sectionsAround,
  sectionsCache,
  titleOfContainer,
} from "./place.js";

/**
 * @typedef {string | {contains?: string, matches?: string}} Words
 * @typedef {object} FlowTarget
 * @property {string} [role]
 * @property {Words} [name]
 * @property {Words} [called] What a target that is plain text says.
 * @property {Words} [label]
 * @property {Words} [text]
 * @property {Words | Words[]} [row]
 * @property {Words | number} [column]
 * @property {Words} [under]
 * @property {Words} [value]
 * @property {Words | Words[]} [within]
 * @property {string} [css]
 * @property {number | string} [nth]
 * @property {number | string} [of]
 */

export const OPERABLE_ROLES =
  /^(button|link|textbox|searchbox|checkbox|radio|switch|combobox|listbox|option|menuitem\w*|tab|treeitem|slider|spinbutton)$/;
const TYPABLE_ROLES = /^(textbox|searchbox|combobox|spinbutton|slider)$/;

/**
 * Text without the differences that a person would not notice.
 * @param {string} text
 */
export function foldWords(text) {
  if (!/[^ -~]/.test(text)) return squeeze(text.toLowerCase());
  const plain = text.normalize("NFKC").replace(/[\u00ad\u200b\u200e\u200f]/g, "");
  return squeeze(
    plain
      .replace(/[\u2018\u2019]/g, "'")
      .replace(/[\u201c\u201d]/g, '"')
      .toLowerCase(),
  );
}

/** @type {(text: string) => string} Without the colon or the star after a label. */
export const bareWords = (text) => text.replace(/[\s:*]+$/, "") || text;

/**
 * @param {Words} words
 * @returns {(text: string) => boolean}
 */
export function wordsTest(words) {
  const test = plainWordsTest(words);
  return (text) => {
    const seen = seenAs(text);
    return seen !== null && test(seen);
  };
}

/**
 * @param {Words} words
 * @returns {(text: string) => boolean}
 */
function plainWordsTest(words) {
  // A variable that is empty must not pick the one control that has no name.
  if ((typeof words === "string" ? words : words.contains)?.trim() === "") return () => false;
  if (typeof words === "string") {
    const wanted = bareWords(foldWords(words));
    return (text) => bareWords(foldWords(text)) === wanted;
  }
  const part = foldWords(words.contains ?? "");
  // JavaScript lacks the leading (?i) that a flow's other patterns may have.
  const { matches = "" } = words;
  const pattern = matches.startsWith("(?i)") ? new RegExp(matches.slice(4), "i") : new RegExp(matches);
  return (text) => foldWords(text).includes(part) && pattern.test(squeeze(text));
}

/**
 * Runs of ASCII letters and digits that any matching text has, for ruling elements out cheaply.
 * @param {Words} words
 * @returns {string[]}
 */
export function telltalesOf(words) {
  if (isMasking()) return []; // They are looked for in text that is not masked.
  return foldWords(typeof words === "string" ? words : (words.contains ?? "")).match(/[a-z0-9]+/g) ?? [];
}

/** @type {(text: string, telltales: string[]) => boolean} */
export const mayHaveWords = (text, telltales) => {
  const lower = text.toLowerCase();
  return telltales.every((word) => lower.includes(word)) || /[^ -~\s]/.test(text);
};

/** @typedef {(Document | ShadowRoot)[]} Pool The roots that a search looks in. */

/** Past this many elements, looking for shadow roots would be felt in every step of a run. */
export const LARGE_DOCUMENT = 3000;

/** @type {Set<Element | null> | null} Asking a control for its labels walks the whole document. */
let controlsWithLabels = null;

/**
 * Starts a search: nothing is remembered from the one before.
 * @param {boolean} withShadows
 * @returns {Pool}
 */
export function freshPool(withShadows) {
  controlsWithLabels = null;
  rowPiecesCache.clear();
  sectionsCache.clear();
  nodesCache.clear();
  /** @type {Pool} */
  const pool = [];
  /** @type {(root: Document | ShadowRoot) => void} */
  const add = (root) => {
    pool.push(root);
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    while (withShadows && walker.nextNode()) {
      const shadow = shadowOf(/** @type {Element} */ (walker.currentNode));
      if (shadow) add(shadow);
    }
  };
  add(document);
  return pool;
}

/**
 * @param {Pool} pool
 * @param {string} selector
 */
export function selectFrom(pool, selector) {
  const all = [];
  for (const root of pool) {
    // By position, since a list's iterator is slow enough to be felt on a large page.
    const found = root.querySelectorAll(selector);
    for (let i = 0, count = found.length; i < count; i++) all.push(found[i]);
  }
  return all;
}

export const CONTROL_SELECTOR = "a, area, button, summary, input, select, textarea, option, [role], [contenteditable]";
const LABELLED_SELECTOR =
  "input, select, textarea, output, meter, progress, [aria-label], [aria-labelledby], [role=textbox]";

/**
 * A selector for every element that may have a role.
 * @param {string} role
 */
export function selectorOfRole(role) {
  const tags = [...TAG_ROLES].filter(([, given]) => given === role).map(([tag]) => tag);
  const others = role === "link" ? "a, area" : OPERABLE_ROLES.test(role) ? "input, select, [contenteditable]" : "";
  if (!tags.length && !others) return "*";
  return [...tags, others, `[role*="${CSS.escape(role)}" i]`].filter(Boolean).join(", ");
}

/** @param {Element} element */
function mayHaveLabel(element) {
  controlsWithLabels ??= new Set([...document.querySelectorAll("label")].map((label) => label.control));
  return (
    controlsWithLabels.has(element) ||
    (element.hasAttributes() && element.matches("[aria-label], [aria-labelledby], [title], [role]"))
  );
}

/** @type {(element: Element) => boolean} A link or a button that has nothing but its text. */
const isPlainControl = (element) =>
  (element instanceof HTMLAnchorElement || element instanceof HTMLButtonElement) &&
  !element.firstElementChild &&
  !mayHaveLabel(element);

/** What may give a link or a button a name that is not in its text. */
const NAMING_SELECTOR = "[alt], [title], [aria-label], :not(span, div, p, b, i, em, strong, small, svg, path, use)";

/**
 * Rules out, at little cost, the links and buttons whose name cannot be these words.
 * @param {Words} words
 * @returns {(element: Element) => boolean}
 */
function nameSieve(words) {
  const test = wordsTest(words);
  const telltales = telltalesOf(words);
  return (element) => {
    if (!(element instanceof HTMLAnchorElement || element instanceof HTMLButtonElement)) return true;
    const text = element.textContent ?? "";
    const plain = !element.firstElementChild;
    if (!text.trim() || (mayHaveWords(text, telltales) && (!plain || test(text)))) return true;
    if (mayHaveLabel(element)) return true;
    return !plain && !!element.querySelector(NAMING_SELECTOR);
  };
}

/** @type {(element: Element) => boolean} */
const isFileChooser = (element) => element instanceof HTMLInputElement && element.type === "file";

let countsHoverControls = false;

/**
 * Looks as if every control that shows on hover were showing.
 * @template T
 * @param {() => T} look
 */
export function withHoverControls(look) {
  const before = countsHoverControls;
  countsHoverControls = true;
  try {
    return look();
  } finally {
    countsHoverControls = before;
  }
}

/** @param {Element} element */
export function isCanvasTable(element) {
  const canvas = /^(table|grid|treegrid)$/.test(roleOf(element)) && element.closest("canvas");
  return !!canvas && isShown(canvas);
}

/**
 * Whether a person can see an element, or the label that is drawn in place of it.
 * @param {Element} element
 * @param {string} purpose
 */
export function isOnShow(element, purpose) {
  if (isShown(element) || (purpose === "upload" && isFileChooser(element))) return true;
  if (isStandIn(element) || isWire(element) || (purpose !== "press" && isCanvasTable(element))) return true;
  if (countsHoverControls && hoverHostOf(element)) return true;
  if (!(element instanceof HTMLInputElement) || !/^(checkbox|radio|file)$/.test(element.type)) return false;
  return element.checkVisibility({ visibilityProperty: true }) || labelElementsOf(element).some(isShown);
}

/** @param {Pool} pool */
function* textNodesIn(pool) {
  for (const root of pool) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) yield /** @type {Text} */ (walker.currentNode);
  }
}

/**
 * The innermost elements that show these words.
 * @param {Words} words
 * @param {Pool} pool
 */
export function elementsShowing(words, pool) {
  const test = wordsTest(words);
  const [first = ""] = telltalesOf(words);
  /** @type {Set<Element>} */
  const found = new Set();
  const tried = new Set();
  for (const node of textNodesIn(pool)) {
    const start = node.data.trim().toLowerCase();
    if (!start || !(mayHaveWords(start, [first]) || first.startsWith(start))) continue;
    let at = flatParent(node);
    if (isMasking() && at && flatClosest(at, holdsSecret)) continue;
    for (let level = 0; at && level < 5 && !tried.has(at) && lookOf(at); at = flatParent(at), level++) {
      tried.add(at);
      const text = shownTextIn(at);
      if (text && test(text)) found.add(at);
      if (found.has(at) || (typeof words === "string" && (seenAs(text) ?? text).length > words.length + 2)) break;
    }
  }
  return [...found];
}

/** @type {(element: Element) => boolean} */
const looksClickable = (element) =>
  lookOf(element)?.style.cursor === "pointer" ||
  !!flatClosest(
    element,
    (e) => e !== document.body && matchesSelector(e, `[onclick], [draggable="true"], button, a[href]`),
  );

/**
 * @param {Words} words
 * @returns {(element: Element) => boolean}
 */
function labelTest(words) {
  const test = wordsTest(words);
  return (element) =>
    matchesSelector(element, LABELLED_SELECTOR) &&
    [labelOf(element), placeholderOf(element)].some((label) => label && test(label));
}

/**
 * What plain text means: a control of the kind that the action needs, by its name or label.
 * @param {Words} words
 * @param {string} purpose
 * @param {Pool} pool
 */
function elementsCalled(words, purpose, pool) {
  const test = wordsTest(words);
  const labelled = labelTest(words);
  if (purpose === "list") {
    const lists = selectFrom(pool, "table, ul, ol, section, form, [role], [aria-label]").filter(
      (e) => !OPERABLE_ROLES.test(roleOf(e)) && namesOf(e).some(test) && isShown(e),
    );
    if (lists.length) return lists;
    const titles = elementsShowing(words, pool);
    const headings = titles.filter((title) => title.closest(HEADING_SELECTOR));
    return headings.length ? headings : titles;
  }
  const mayFit = nameSieve(words);
  const controls = selectFrom(pool, CONTROL_SELECTOR).filter(
    (e) => mayFit(e) && OPERABLE_ROLES.test(roleOf(e)) && (test(nameOf(e)) || labelled(e)) && isOnShow(e, purpose),
  );
  if (purpose === "type")
    return controls.filter((e) => TYPABLE_ROLES.test(roleOf(e)) || matchesSelector(e, "input[type=color]"));
  if (purpose === "choose") return controls.filter((e) => /^(combobox|listbox|button)$/.test(roleOf(e)));
  if (purpose === "upload" && controls.some(isFileChooser)) return controls.filter(isFileChooser);
  if (controls.length) return controls;
  const texts = elementsShowing(words, pool);
  if (!texts.length)
    return selectFrom(pool, "[title], [aria-label], img[alt], path, line, polyline").filter((e) =>
      isWire(e) ? test(nameInDiagram(e)) : test(nameOf(e)) && isShown(e) && !isInert(e),
    );
  return purpose === "press" || purpose === "upload" ? texts.filter(looksClickable) : texts;
}

/**
 * Fields by their label; or, for reading, the value that follows a term such as "Total".
 * @param {Words} words
 * @param {string} purpose
 * @param {Pool} pool
 */
function elementsLabelled(words, purpose, pool) {
  const labelled = selectFrom(pool, LABELLED_SELECTOR)
    .filter(labelTest(words))
    .filter((element) => isOnShow(element, purpose));
  // A group often has the label of the field in it.
  const inner = new Set(innermostOf(labelled));
  const fields = labelled.filter((element) => inner.has(element) || OPERABLE_ROLES.test(roleOf(element)));
  const typable = purpose === "type" ? fields.filter((field) => TYPABLE_ROLES.test(roleOf(field))) : [];
  if (typable.length) return typable;
  if (fields.length || purpose !== "read") return fields;
  return elementsShowing(words, pool).flatMap((term) => {
    const holder = flatClosest(term, (e) => e.nextElementSibling || flatParent(e)?.childElementCount !== 1);
    const value = holder?.nextElementSibling;
    const bothTitles = holder && value && tagOf(holder) === tagOf(value) && /^(th|dt)$/.test(tagOf(value));
    return value && !bothTitles ? [value] : [];
  });
}

/**
 * @param {Element[]} elements
 */
export function innermostOf(elements) {
  const outer = new Set();
  for (const element of elements) {
    for (let at = flatParent(element); at && !outer.has(at); at = flatParent(at)) outer.add(at);
  }
  return elements.filter((element) => !outer.has(element));
}

/** @type {(row: Element) => boolean} */
export const isTitleRow = (row) =>
  !row.querySelector("td, [role=cell], [role=gridcell]") && !!row.querySelector("th, [role=columnheader]");

/**
 * The elements that are what a target says, wherever they stand and even if they are hidden.
 * @param {FlowTarget} target
 * @param {string} purpose
 * @param {Pool} pool
 */
export function elementsOfKind({ role, name, called, label, text, css }, purpose, pool) {
  let found;
  if (called !== undefined) found = elementsCalled(called, purpose, pool);
  else if (label !== undefined) found = elementsLabelled(label, purpose, pool);
  else if (text !== undefined && !role && !css && name === undefined) return elementsShowing(text, pool);
  else found = selectFrom(pool, css || (role ? selectorOfRole(role) : "*"));
  if (name !== undefined) found = found.filter(nameSieve(name));
  if (css) found = found.filter((element) => matchesSelector(element, css));
  if (role) found = found.filter((element) => roleOf(element) === role && !(role === "row" && isTitleRow(element)));
  if (name !== undefined) {
    const test = wordsTest(name);
    if (!role && !css)
      found = found.filter(
        (e) =>
          roleOf(e) !== "generic" || matchesSelector(e, `[aria-label], [aria-labelledby], [title], ${SHAPE_SELECTOR}`),
      );
    found = found.filter((element) => namesOf(element).some(test));
  }
  if (text === undefined) return found;
  const test = wordsTest(text);
  return found.filter((element) => test(shownTextIn(element)));
}

/**
 * A container goes by its caption or heading, and anything else by its own words.
 * @param {Element} element
 */
export function namesOf(element) {
  const plain = isPlainControl(element) && squeeze(element.textContent);
  if (plain) return [plain];
  if (!CONTAINER_ROLES.test(roleOf(element))) return [nameOf(element) || nameInDiagram(element)];
  const heading = /dialog/.test(roleOf(element)) ? element.querySelector(HEADING_SELECTOR) : null;
  const above = sectionsAround(element).find((section) => section.kind === "heading");
  return [titleOfContainer(element) || (heading ? textIn(heading) : (above?.name ?? ""))];
}

/** @param {Element} holder */
function columnOfElement(holder) {
  const row = rowAround(holder)?.row;
  return row ? String(columnOfPiece({ text: "", holder, operable: false }, row)) : "";
}

/**
 * Those of the elements that are shown, in the row and the section that a target names.
 * @param {Element[]} elements
 * @param {FlowTarget} target
 * @param {string} purpose
 * @param {Pool} pool
 */
export function elementsInPlace(elements, { row, column, within, under, value }, purpose, pool) {
  let found = elements;
  if (value !== undefined)
    found = found.filter((e) => e instanceof HTMLInputElement && !holdsSecret(e) && wordsTest(value)(e.value));
  for (const [i, words] of [row ?? []].flat().entries()) found = inRowWith(words, i ? undefined : column, found, pool);
  if (under !== undefined) found = found.filter((element) => wordsTest(under)(columnOfElement(element)));
  for (const test of [within ?? []].flat().map(wordsTest))
    found = found.filter((element) => sectionsAround(element).some((section) => test(section.name)));
  return found.filter((element) => isOnShow(element, purpose));
}

/** @type {(element: Element) => boolean} */
const isInert = (element) =>
  !looksClickable(element) &&
  !PRESS_EVENTS.test(listenedEvents(element)) &&
  !flatClosest(element, (e) => OPERABLE_ROLES.test(roleOf(e)) || roleOf(e) === "row" || tagOf(e) === "label");

/**
 * Of several matches, the one control, if all the others are text that does nothing.
 * @param {Element[]} matches
 */
export function withoutInert(matches) {
  const live = matches.length > 1 ? matches.filter((element) => !isInert(element)) : [];
  return live.length === 1 && flatClosest(live[0], (e) => OPERABLE_ROLES.test(roleOf(e))) ? live : matches;
}

/**
 * Every match, before `nth` picks one.
 * @param {FlowTarget} target
 * @param {string} purpose What the element is wanted for, or "read".
 * @param {Pool} pool
 */
export function matchesOfTarget(target, purpose, pool) {
  const look = () => elementsInPlace(elementsOfKind(target, purpose, pool), target, purpose, pool);
  const shown = look();
  const found = shown.length || purpose !== "press" || !readStyleFacts().revealed ? shown : withHoverControls(look);
  const worded = [target.called, target.name, target.text].some((words) => words !== undefined);
  return worded ? innermostOf(found) : found;
}
