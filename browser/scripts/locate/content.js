// What a model's script reads from elements: see docs/reference/scripts.md.

import { attributeOf, boxOf, flatChildren, flatClosest, flatElements, squeeze, tagOf } from "../core/dom.js";
import { canvasOf, isPartial, partialLists, sweep } from "../core/lists.js";
import { fallbackOf, holdsSecret, isEditor, nameOf, roleOf } from "../core/meaning.js";
import { elementAt, register } from "../core/registry.js";
import { forgetLooks, isShown, isTextShown, lookOf } from "../core/visibility.js";
import { nextFrame } from "../page/act/settle.js";
import { nameInDiagram, nodesCache } from "./diagram.js";
import { codeFieldAt, linesOf, wholeCodeOf } from "./lines.js";
import { isCanvasTable, isOnShow, OPERABLE_ROLES } from "./match.js";
import { piecesIn, rowAround, rowPiecesCache } from "./place.js";
import { expectedStateOf, fieldValueOf, gridOf, isTabular, wholeTextOf } from "./values.js";

/** @typedef {Record<string, string>} Row */

/** Of one call, which the engine repeats. */
const SWEEP_MS = 4000;
const MOST_ROWS = 50_000;

/** @param {number} index */
function elementFor(index) {
  const element = index ? elementAt(index) : document.body;
  if (!element?.isConnected) throw new Error(`element ${index} is gone from the page`);
  nodesCache.clear();
  rowPiecesCache.clear();
  return element;
}

/** @param {Element} element */
function linkOf(element) {
  const link = element.closest("a[href]") ?? element.querySelector("a[href]");
  return link instanceof HTMLAnchorElement ? link.href : undefined;
}

/** @param {Element} element */
export function describeMatch(element) {
  const { text, value, enabled, checked } = expectedStateOf(element, []);
  const around = rowAround(element);
  const isToggle = checked !== undefined && element instanceof HTMLInputElement;
  return {
    index: register(element),
    role: roleOf(element),
    name: nameOf(element) || nameInDiagram(element),
    text: value === null ? "<secret>hidden</secret>" : isToggle ? nameOf(element) : (value ?? text),
    enabled,
    checked,
    href: linkOf(element),
    row: around?.sure && around.row !== element ? wholeTextOf(around.row) : undefined,
  };
}

/** @param {number[]} indexes */
export const readMatch = ([index]) => describeMatch(elementFor(index));

/** @param {number[]} indexes */
export function readText([index]) {
  const element = elementFor(index);
  const { text } = describeMatch(element);
  const code = codeFieldAt(element);
  if (holdsSecret(element) || (code && holdsSecret(code))) return text;
  if (code) return wholeCodeOf(code);
  const canvas = text ? null : (element.closest("canvas") ?? (isPartial(element) ? canvasOf(element) : null));
  if (canvas) return fallbackOf(canvas).join("\n");
  return ((isEditor(element) || fieldValueOf(element) === undefined) && linesOf(element)) || text;
}

/** @param {number[]} indexes */
export function readRegion([index]) {
  /** @type {(node: Node) => string} */
  const read = (node) => {
    if (node instanceof Text) return isTextShown(node) ? node.data.replace(/\s+/g, " ").replaceAll("[", "\\[") : " ";
    const look = node instanceof Element && lookOf(node);
    if (!look) return "";
    const { element } = look;
    const role = roleOf(element);
    const isControl = OPERABLE_ROLES.test(role) && (role !== "listbox" || tagOf(element) === "select");
    if ((isControl || holdsSecret(element)) && isOnShow(element, "read")) {
      const { index: own, name, text, enabled, checked } = describeMatch(element);
      const state = [
        text !== name && text && `value=${JSON.stringify(text)}`,
        checked && "checked",
        !enabled && "disabled",
      ];
      return ` [${own}]<${[role, ...state].filter(Boolean).join(" ")} />${name} `;
    }
    if (holdsSecret(element)) return "";
    const text = flatChildren(element).map(read).join("");
    if (/(cell|header)$/.test(role)) return `${squeeze(text)} | `;
    return /^(inline|contents)/.test(look.display) && tagOf(element) !== "br" ? text : `\n${text}\n`;
  };
  return read(elementFor(index)).split("\n").map(squeeze).filter(Boolean).join("\n");
}

/**
 * A card has no column titles, so its pieces of text go by their term or else their number.
 * @param {Element} card
 * @returns {Row}
 */
function cardOf(card) {
  const table = roleOf(card) === "row" && flatClosest(card, isTabular);
  const inTable = table && gridOf(table).get(card);
  if (inTable) return inTable;
  const pieces = piecesIn(card).filter(({ holder }) => !holder.closest("dt"));
  const entries = pieces.map(({ text, holder }, i) => {
    const term = holder.closest("dd")?.previousElementSibling;
    return [term && tagOf(term) === "dt" ? wholeTextOf(term) : String(i + 1), text];
  });
  const href = linkOf(card);
  return { ...Object.fromEntries(entries), text: fieldValueOf(card) ?? wholeTextOf(card), ...(href && { href }) };
}

/**
 * The run of like elements in root that holds the most text.
 * @param {Element} root
 */
function cardsIn(root) {
  let [best, most] = [/** @type {Element[]} */ ([]), 0];
  for (const parent of [root, ...flatElements(root)]) {
    const isList = parent === root && /^(list|listbox|feed)$/.test(roleOf(root));
    if (parent.childElementCount < 2 && !isList) continue;
    const children = [...parent.children].filter((child) => isShown(child) && child.textContent?.trim());
    for (const run of Map.groupBy(
      children,
      (child) => `${tagOf(child)} ${isList ? "" : child.classList[0]}`,
    ).values()) {
      const sizes = run.map((card) => squeeze(card.textContent).length);
      // Without its largest, so that a page's few big parts do not pass for cards.
      const size = sizes.reduce((a, b) => a + b) - sizes.reduce((a, b) => Math.max(a, b)) + Number(isList);
      if (size > most) [best, most] = [run, size];
    }
  }
  return best;
}

/**
 * @param {Element} root
 * @returns {Map<Element, Row>}
 */
function rowsIn(root) {
  rowPiecesCache.clear();
  const tables = isTabular(root)
    ? [root]
    : flatElements(root).filter((e) => isTabular(e) && (isShown(e) || isCanvasTable(e)));
  const inner = tables.filter((table) => !tables.some((other) => other !== table && table.contains(other)));
  const grids = inner.map(gridOf).sort((a, b) => b.size - a.size);
  if (grids[1]?.size)
    throw new Error(`${grids.length} tables are there; name one, as in {table: "Title"} or {role: "table", nth: 1}`);
  // A footer repeats the titles or sums the rows up, and a script would count either as a row.
  for (const element of grids[0]?.keys() ?? [])
    if (element.parentElement?.localName === "tfoot") grids[0].delete(element);
  return grids[0] ?? new Map(cardsIn(root).map((card) => [card, cardOf(card)]));
}

/**
 * A heading stands for what follows it.
 * @param {Element} element
 */
function listAt(element) {
  const heading = flatClosest(element, (e) => /^(heading|caption)$/.test(roleOf(e)));
  if (!heading) return element;
  if (roleOf(heading) === "caption") return heading.parentElement ?? heading;
  const holder = flatClosest(heading, (e) => !!e.nextElementSibling);
  for (let next = holder?.nextElementSibling; next; next = next.nextElementSibling) if (rowsIn(next).size) return next;
  return holder?.parentElement ?? element;
}

/**
 * A grid on a canvas is scrolled by an empty layer over it, and writes its table a moment after it has drawn.
 * @param {Element} element
 * @returns {Promise<{root: Element, scroller?: Element | null}>}
 */
async function partsOfList(element) {
  const own = element.closest("canvas");
  const scroller = own
    ? partialLists().find((list) => canvasOf(list) === own)
    : (flatClosest(element, isPartial) ?? partialLists(element)[0]);
  const canvas = own ?? (scroller && canvasOf(scroller));
  for (const deadline = Date.now() + 1000; canvas && !canvas.firstElementChild && Date.now() < deadline; forgetLooks())
    await nextFrame();
  return { root: own ?? (canvas && element === scroller ? canvas : element), scroller };
}

/** @type {Map<number, Row>} The rows of the list that is being swept, by their place in it. */
let swept = new Map();

/**
 * @param {number[]} indexes
 * @param {boolean} first
 * @returns {Promise<Row[] | null>} Null asks for another call.
 */
export async function readRows(indexes, first) {
  const elements = indexes.map(elementFor);
  if (elements.length > 1 || /^(row|listitem|article)$/.test(roleOf(elements[0]))) {
    if (elements.some(isTabular)) throw new Error(`${elements.length} tables match; add \`within\` or \`nth\``);
    return elements.map(cardOf);
  }
  const { root, scroller } = await partsOfList(listAt(elements[0]));
  if (!scroller) return [...rowsIn(root).values()];
  if (first) swept = new Map();
  const ended = await sweep(scroller, Date.now() + SWEEP_MS, () => {
    const origin = (scroller === document.scrollingElement ? 0 : boxOf(scroller).top) - scroller.scrollTop;
    for (const [element, row] of rowsIn(root)) {
      const number = attributeOf(element, "aria-rowindex") ?? attributeOf(element, "data-index");
      const { top, left, height } = boxOf(element);
      const place = number ? Number(number) : Math.round(top - origin) + left / 1e5;
      // A row may be drawn a pixel away from where it was.
      const near = number || height < 4 ? undefined : [place - 1, place + 1].find((other) => swept.has(other));
      const parts = number ? swept.get(place) : undefined;
      const filled = Object.entries(parts ?? {}).filter(([title]) => !row[title]);
      swept.set(near ?? place, { ...row, ...Object.fromEntries(filled) });
    }
    if (swept.size > MOST_ROWS) throw new Error(`the list has more than ${MOST_ROWS} rows; filter it first`);
    return false;
  });
  if (!ended) return null;
  const rows = [...swept].sort(([a], [b]) => a - b).map(([, row]) => row);
  swept = new Map();
  return rows;
}
