// Where an element stands: its row, and the sections around it.

import {
  attributeOf,
  flatChildren,
  flatClosest,
  flatContains,
  flatParent,
  matchesSelector,
  squeeze,
  tagOf,
} from "../core/dom.js";
import { groupAround, holdsSecret, labelOf, roleOf, shownTextIn, textIn } from "../core/meaning.js";
import { lookOf } from "../core/visibility.js";
import { LONGEST_TARGET_NAME } from "./identify.js";
import { tellsAge } from "./lasting.js";
import { foldWords, isTitleRow, mayHaveWords, telltalesOf, wordsTest } from "./match.js";
import { isTabular, wholeTextOf } from "./values.js";

/** @import { Pool, Words } from "./match.js" */

export const HEADING_SELECTOR = "h1, h2, h3, h4, h5, h6, [role=heading]";
export const CONTAINER_ROLES = /^(table|grid|treegrid|list|dialog|alertdialog|form|navigation|region|group)$/;
export const ITEM_ROLES = /^(row|listitem|article|option|treeitem)$/;
const INLINE_TAGS = /^(span|b|i|em|strong|small|code|mark|u|s|sub|sup|abbr|time|bdi|font|wbr|slot)$/;
/** More pieces of text than this make a part of the page, not a row. */
const MOST_ROW_PIECES = 60;

/** @typedef {{text: string, holder: Element, operable: boolean}} RowPiece */

/** @type {Map<Element, RowPiece[]>} */
export const rowPiecesCache = new Map();

/**
 * Whether an element is a button only while its item has the focus: in the next item it is plain text.
 * @param {Element} element
 */
function isFocusMark(element) {
  if (attributeOf(element, "role") !== "button" || !element.classList.length) return false;
  const item = element.closest("li, tr, [role=row]");
  const like = `${CSS.escape(tagOf(element))}.${CSS.escape(element.classList[0])}`;
  return !!item && neighboursOf(item, 1).some((other) => other.querySelector(like)?.hasAttribute("role") === false);
}

/**
 * The runs of text in an element: a cell's, a line's, a link's. Buttons and fields have none.
 * @param {Element} element
 * @returns {RowPiece[]}
 */
export function piecesIn(element) {
  const known = rowPiecesCache.get(element);
  if (known) return known;
  /** @type {RowPiece[]} */
  const pieces = [];
  rowPiecesCache.set(element, pieces);
  const role = isFocusMark(element) ? "generic" : roleOf(element);
  if (/^(button|textbox|combobox|listbox)$/.test(role) || !lookOf(element) || holdsSecret(element)) return pieces;
  const children = flatChildren(element);
  const hasOwnText = children.some((node) => node instanceof Text && node.data.trim());
  let run = "";
  const endRun = () => {
    if (/[\p{L}\p{N}]/u.test(run)) pieces.push({ text: squeeze(run), holder: element, operable: false });
    run = "";
  };
  for (const node of children) {
    if (pieces.length > MOST_ROW_PIECES) break;
    if (node instanceof Text) run += node.data;
    else if (!(node instanceof Element)) continue;
    else if (hasOwnText && INLINE_TAGS.test(tagOf(node)) && !node.querySelector("a, button"))
      run += lookOf(node) ? node.textContent : "";
    else {
      endRun();
      pieces.push(...piecesIn(node));
    }
  }
  endRun();
  if (role === "link") pieces.splice(0, pieces.length, ...pieces.map((piece) => ({ ...piece, operable: true })));
  return pieces;
}

/**
 * The few elements on each side of one, nearest first.
 * @param {Element} element
 * @param {number} reach
 */
export function neighboursOf(element, reach) {
  const found = [];
  let [before, after] = [element.previousElementSibling, element.nextElementSibling];
  for (let i = 0; i < reach; i++) {
    found.push(before, after);
    [before, after] = [before?.previousElementSibling ?? null, after?.nextElementSibling ?? null];
  }
  return found.filter((other) => other instanceof Element);
}

/** @type {(a: Element, b: Element) => boolean} */
export const sameMake = (a, b) => tagOf(a) === tagOf(b) && attributeOf(a, "class") === attributeOf(b, "class");

/**
 * Whether an element is one of a run of cards: a neighbour starts with the same kind of text.
 * @param {Element} element
 */
function isCardAmongOthers(element) {
  const lead = tagOf(piecesIn(element)[0].holder);
  return neighboursOf(element, 2).some((other) => {
    const pieces = piecesIn(other);
    if (!pieces.length || tagOf(pieces[0].holder) !== lead) return false;
    return (
      pieces.length > 1 ||
      sameMake(element, other) ||
      pieces[0].holder !== other ||
      !!other.querySelector("a, button, input")
    );
  });
}

/**
 * The row that an element is, or is in. Without a row or a run of cards around it, it is the
 * smallest element that has other text, and is not `sure`.
 * @param {Element} element
 * @returns {{row: Element, sure: boolean} | null}
 */
export function rowAround(element) {
  if (ITEM_ROLES.test(roleOf(element))) return { row: element, sure: true };
  const node = element instanceof SVGGeometryElement && groupAround(element);
  if (node && piecesIn(node).length) return { row: node, sure: true };
  /** @type {(row: Element) => RowPiece[]} */
  const others = (row) => piecesIn(row).filter((piece) => !flatContains(element, piece.holder));
  const tableRow = flatClosest(element, (e) => roleOf(e) === "row");
  if (tableRow && !tableRow.querySelector("table") && piecesIn(tableRow).length <= MOST_ROW_PIECES)
    return { row: tableRow, sure: true };
  let smallest = null;
  for (let row = flatParent(element); row && row !== document.body; row = flatParent(row)) {
    const role = roleOf(row);
    if (/^(main|dialog|alertdialog|navigation|table)$/.test(role) || piecesIn(row).length > MOST_ROW_PIECES) break;
    const pieces = others(row);
    if (pieces.length && ITEM_ROLES.test(role)) return { row, sure: true };
    // A bar of links, such as Edit and Delete, belongs to the row around it.
    if (!pieces.some((piece) => !piece.operable || piece.holder.closest(HEADING_SELECTOR))) continue;
    if (isCardAmongOthers(row)) return { row, sure: true };
    smallest ??= row;
  }
  return smallest && { row: smallest, sure: false };
}

/**
 * Leaves out, at little cost, the many elements that are far from any such words.
 * @param {Words} words
 * @param {Element[]} elements
 */
function nearWords(words, elements) {
  const crowds = new Map();
  for (const element of elements) {
    for (let at = element.parentElement; at; at = at.parentElement) {
      const crowd = (crowds.get(at) ?? 0) + 1;
      if (crowd > MOST_ROW_PIECES + 1) break;
      crowds.set(at, crowd);
    }
  }
  const telltales = [telltalesOf(words).join("")];
  return elements.filter((element) => {
    let widest = element;
    while (crowds.get(widest.parentElement) <= MOST_ROW_PIECES) widest = widest.parentElement ?? widest;
    const text = (widest.textContent ?? "").normalize("NFKC").replace(/[^a-z0-9]/gi, "");
    return mayHaveWords(text, telltales);
  });
}

const ROW_SELECTOR = "tr, [role=row]";

/** @type {(row: Element) => Element[]} A cell stands once for each column that it spans. */
const cellsOfRow = (row) =>
  [...row.querySelectorAll("td, th, [role$=cell], [role$=header]")]
    .filter((cell) => cell.parentElement?.closest(ROW_SELECTOR) === row)
    .flatMap((cell) => Array(cell instanceof HTMLTableCellElement ? cell.colSpan : 1).fill(cell));

/**
 * The column that a piece of a row stands in: its title or, with none, its number from 1.
 * @param {RowPiece} piece
 * @param {Element} row
 * @returns {string | number}
 */
export function columnOfPiece(piece, row) {
  const cells = roleOf(row) === "row" ? cellsOfRow(row) : [];
  const x = cells.findIndex((cell) => flatContains(cell, piece.holder));
  if (x < 0) return piecesIn(row).indexOf(piece) + 1;
  const top = flatClosest(row, isTabular)?.querySelector(ROW_SELECTOR);
  const titles = top && top !== row && (isTitleRow(top) || top.closest("thead")) ? cellsOfRow(top) : [];
  // A title may be a button, and gains an arrow or a rank when the table is sorted by it.
  const title = titles.length === cells.length && wholeTextOf(titles[x]).replace(/^\P{L}+|[^\p{L}\p{N})]+$/gu, "");
  return title || x + 1;
}

/**
 * @param {Words} words
 * @param {Words | number | undefined} column
 * @param {Element[]} elements
 * @param {Pool} pool
 */
export function inRowWith(words, column, elements, pool) {
  const test = wordsTest(words);
  const inColumn = column === undefined ? null : wordsTest(typeof column === "number" ? String(column) : column);
  return (elements.length > 200 && pool.length === 1 ? nearWords(words, elements) : elements).filter((element) => {
    const row = rowAround(element)?.row;
    if (row && inColumn)
      return piecesIn(row).some((piece) => test(piece.text) && inColumn(String(columnOfPiece(piece, row))));
    return (
      row && (piecesIn(row).some((piece) => test(piece.text)) || (typeof words !== "string" && test(shownTextIn(row))))
    );
  });
}

/** @typedef {RowPiece & {doubt: number}} RowKey */

/** A key with this much doubt may stand for another row tomorrow. */
export const DOUBTFUL = 2;

/**
 * The texts that may stand for a row, in their order. Least doubt is on those that its neighbours
 * lack, and of these, on words before numbers and times, which change. A state such as "Unpaid"
 * passes from row to row, and gives itself away by the neighbours that share one.
 * @param {Element} row
 * @param {boolean} byColumn Whether a key will be named with its column, so that others do not count.
 * @returns {RowKey[]}
 */
export function weighedKeysOfRow(row, byColumn) {
  const pieces = piecesIn(row);
  const others = neighboursOf(row, 15).map((other) => piecesIn(other).map((piece) => foldWords(piece.text)));
  const alike = others.filter((other) => other.length === pieces.length);
  /** @type {(text: string, i: number) => boolean} */
  const taken = (text, i) =>
    others.some((other) => (byColumn && other.length === pieces.length ? other[i] === text : other.includes(text)));
  /** @type {(text: string, i: number) => boolean} */
  const passing = (text, i) =>
    /\d:\d\d/.test(text) || text.length > 80 || (i > 0 && new Set(alike.map((other) => other[i])).size < alike.length);
  /** @type {(text: string, i: number) => number} */
  const doubtOf = (text, i) =>
    (taken(foldWords(text), i) ? 2 * DOUBTFUL : 0) + (passing(text, i) ? DOUBTFUL : /\p{L}/u.test(text) ? 0 : 1);
  return pieces
    .map((piece, i) => ({ ...piece, doubt: doubtOf(piece.text, i) }))
    .filter(({ text }) => text.length <= LONGEST_TARGET_NAME && !tellsAge(text));
}

/** @type {(keys: RowKey[]) => RowKey[]} */
export const surestFirst = (keys) => [...keys].sort((a, b) => a.doubt - b.doubt);

/** @type {(row: Element) => string[]} The texts that may stand for a row, best first. */
export const keysOfRow = (row) => surestFirst(weighedKeysOfRow(row, false)).map(({ text }) => text);

/** @param {Element} element */
export function titleOfContainer(element) {
  if (matchesSelector(element, "[aria-label], [aria-labelledby]")) return labelOf(element);
  const title =
    /^(fieldset|table|details|figure)$/.test(tagOf(element)) &&
    element.querySelector(":scope > :is(legend, caption, summary, figcaption)");
  return title ? textIn(title) : "";
}

/**
 * The heading that an element is, or that is all it holds.
 * @param {Element} element
 */
function headingIn(element) {
  const heading = matchesSelector(element, HEADING_SELECTOR) ? element : element.querySelector(HEADING_SELECTOR);
  if (!heading || !lookOf(heading)) return null;
  const alone =
    heading === element ||
    /^(header|hgroup)$/.test(tagOf(element)) ||
    squeeze(element.textContent) === squeeze(heading.textContent);
  return alone ? heading : null;
}

/** @type {(element: Element) => string} */
const landmarkOf = (element) =>
  /^(header|footer|aside)$/.exec(tagOf(element))?.[0] ??
  /^(dialog|alertdialog|navigation|main|form|search|menu|toolbar|listbox|tabpanel|table)$/.exec(roleOf(element))?.[0] ??
  "";

/** @type {Map<Element, {name: string, kind: string}[]>} */
export const sectionsCache = new Map();

/**
 * What `within` may say of an element, from the inside out. `kind` is "heading", "landmark" or the
 * tag of the container that has the name.
 * @param {Element} element
 * @returns {{name: string, kind: string}[]}
 */
export function sectionsAround(element) {
  const known = sectionsCache.get(element);
  if (known) return known;
  const sections = [];
  let level = 7;
  for (let /** @type {Element | null} */ at = element; at && at !== document.body; at = flatParent(at)) {
    if (at !== element) {
      sections.push({ name: titleOfContainer(at), kind: tagOf(at) }, { name: landmarkOf(at), kind: "landmark" });
      if (/dialog/.test(roleOf(at))) break; // What comes before a dialog is not about it.
    }
    if (/^(row|listitem)$/.test(roleOf(at))) continue;
    for (
      let before = at.previousElementSibling;
      before instanceof Element && level > 1;
      before = before.previousElementSibling
    ) {
      const heading = headingIn(before);
      const rank = heading ? Number(attributeOf(heading, "aria-level") ?? tagOf(heading)[1]) || 2 : level;
      if (!heading || rank >= level) continue;
      sections.push({ name: textIn(heading), kind: "heading" });
      level = rank;
    }
  }
  const named = sections.filter((section) => section.name);
  sectionsCache.set(element, named);
  return named;
}
