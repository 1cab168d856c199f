// What a flow reads from the elements that it finds, and the functions that the engine calls.

import {
  attributeOf,
  deepActiveElement,
  flatChildren,
  flatClosest,
  matchesSelector,
  squeeze,
  tagOf,
} from "../core/dom.js";
import { holdsSecret, isDisabled, isEditor, isInputButton, labelElementsOf, nameOf, roleOf } from "../core/meaning.js";
import { withoutBlocked } from "../core/layers.js";
import { register } from "../core/registry.js";
import { isShown, isTextShown, lookOf } from "../core/visibility.js";
import { readStyleFacts } from "../page/observe/nearby.js";
import { describeMatch } from "./content.js";
import { closestTo, exportHintsFor, rowToName, targetFor } from "./identify.js";
import { escaped } from "./labelled.js";
import { searchMasked } from "../core/masking.js";
import {
  freshPool,
  isTitleRow,
  matchesOfTarget,
  OPERABLE_ROLES,
  selectFrom,
  withoutInert,
  wordsTest,
} from "./match.js";
import { keysOfRow, piecesIn, rowAround } from "./place.js";

/** @import { FlowTarget, Pool, Words } from "./match.js" */

/**
 * All the text that an element shows, on one line.
 * @param {Element} element
 * @param {string} [except] A selector for parts to leave out.
 */
export function wholeTextOf(element, except) {
  /** @type {(node: Node) => string} */
  const read = (node) => {
    if (node instanceof Text) return isTextShown(node) ? node.data : " ";
    const look = node instanceof Element && !/^(select|textarea)$/.test(tagOf(node)) && lookOf(node);
    if (!look || holdsSecret(look.element)) return "";
    if (except && matchesSelector(look.element, except)) return " ";
    const text = flatChildren(look.element).map(read).join("");
    return /^(inline|contents)$/.test(look.display) && tagOf(look.element) !== "br" ? text : ` ${text} `;
  };
  return squeeze(read(element));
}

/**
 * What a field holds; undefined for any other element, and null for a secret.
 * @param {Element} element
 */
export function fieldValueOf(element) {
  if (holdsSecret(element)) return null;
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => option.label).join(", ");
  if (element instanceof HTMLInputElement && element.files)
    return [...element.files].map((file) => file.name).join(", ");
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  return isEditor(element) ? wholeTextOf(element) : undefined;
}

/**
 * @param {Element} element
 * @param {string} name
 */
function attributeValueOf(element, name) {
  return name.toLowerCase() === "value" && holdsSecret(element) ? null : attributeOf(element, name);
}

/** @type {(element: Element) => boolean} */
export const isTabular = (element) => /^(table|grid|treegrid)$/.test(roleOf(element));

/**
 * A selector for what only the row under the pointer shows, since other rows hide the same.
 * @param {Element} table
 */
function hoverPartsOf(table) {
  const selectors = readStyleFacts().reveals.map(({ revealed }) => revealed);
  /** @type {(part: Element) => boolean} */
  const isHidden = (part) => /\S/.test(part.textContent) && !wholeTextOf(part);
  return selectors.filter((css) => [...table.querySelectorAll(css)].slice(0, 4).some(isHidden)).join();
}

/**
 * A table's rows, with a cell that spans several repeated in each, and the titles of its columns.
 * @param {Element} table
 */
export function gridOf(table) {
  /** @type {(element: Element, test: (e: Element) => boolean) => Element[]} */
  const nearestBelow = (element, test) =>
    flatChildren(element).flatMap((node) =>
      !(node instanceof Element) ? [] : test(node) ? [node] : nearestBelow(node, test),
    );
  // What a canvas holds for screen readers is never drawn.
  const painted = !!table.closest("canvas");
  const rows = nearestBelow(table, (e) => roleOf(e) === "row").filter((row) => painted || isShown(row));
  const hoverParts = hoverPartsOf(table);
  /** @type {string[][]} */
  const cells = rows.map(() => []);
  rows.forEach((row, y) => {
    let x = 0;
    for (const cell of nearestBelow(row, (e) => /(cell|header)$/.test(roleOf(e)))) {
      if (!painted && !lookOf(cell)) continue;
      while (cells[y][x] !== undefined) x++;
      const field = cell.querySelector("input:not([type=checkbox], [type=radio], [type=hidden]), select, textarea");
      const text = painted
        ? squeeze(cell.textContent)
        : wholeTextOf(cell, hoverParts) || (field && fieldValueOf(field)) || "";
      const { colSpan = 1, rowSpan = 1 } = cell instanceof HTMLTableCellElement ? cell : {};
      for (const line of cells.slice(y, rowSpan ? y + rowSpan : undefined))
        for (let i = 0; i < colSpan; i++) line[x + i] = text;
      x += colSpan;
    }
  });
  let heads = 0;
  while (heads < rows.length && (isTitleRow(rows[heads]) || rows[heads].parentElement?.localName === "thead")) heads++;
  const width = cells.reduce((most, line) => Math.max(most, line.length), 0);
  /** @type {string[]} */
  const titles = [];
  for (let x = 0; x < width; x++) {
    const title = [...new Set(cells.slice(0, heads).map((line) => line[x]))].filter(Boolean).join(" ") || String(x + 1);
    titles.push(titles.includes(title) ? `${title} ${x + 1}` : title);
  }
  const records = cells.map((line) => Object.fromEntries(titles.map((title, x) => [title, line[x] ?? ""])));
  return new Map(rows.map((row, y) => /** @type {const} */ ([row, records[y]])).slice(heads));
}

/**
 * An element as `for_each` sees it: the text that tells it from the others, and its row's columns.
 * @param {Element} element
 * @param {Map<string, number>} names How many of the matches have each name.
 * @param {Map<Element, ReturnType<typeof gridOf>>} grids
 */
function loopItemOf(element, names, grids) {
  const row = rowAround(element)?.row;
  const name = nameOf(element);
  const named = OPERABLE_ROLES.test(roleOf(element)) || piecesIn(element).length < 2;
  const holder = named ? row : element;
  const ownNameTells = named && names.get(name) === 1 && (names.size > 1 || !row || !rowToName(element, { name }));
  const table = row && flatClosest(row, isTabular);
  if (table && !grids.has(table)) grids.set(table, gridOf(table));
  const link = element instanceof HTMLAnchorElement ? element : element.querySelector("a[href]");
  return {
    ...(table && row && grids.get(table)?.get(row)),
    "": (!ownNameTells && holder && keysOfRow(holder)[0]) || name,
    text: wholeTextOf(element),
    href: link instanceof HTMLAnchorElement ? link.href : "",
  };
}

/**
 * @param {Element} element
 * @param {string} [attribute]
 */
function capturedValueOf(element, attribute) {
  if (attribute) {
    const value = attributeValueOf(element, attribute);
    return value !== null && /^(href|src|action)$/.test(attribute) && URL.canParse(value, element.baseURI)
      ? new URL(value, element.baseURI).href
      : value;
  }
  if (isTabular(element)) return [...gridOf(element).values()];
  const value = fieldValueOf(element);
  return value === undefined ? wholeTextOf(element) : value;
}

/**
 * @param {Element} element
 * @param {string[]} attributes
 */
export function expectedStateOf(element, attributes) {
  const checkable = element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type);
  const toggles =
    matchesSelector(element, "[aria-checked], [aria-pressed], [aria-selected]") ||
    /^(checkbox|radio|switch|option|tab|treeitem|row)$/.test(roleOf(element));
  return {
    text: isInputButton(element)
      ? element.value
      : element instanceof HTMLSelectElement
        ? fieldValueOf(element)
        : holdsSecret(element)
          ? null
          : wholeTextOf(element),
    value: fieldValueOf(element),
    enabled: !isDisabled(element),
    checked: checkable
      ? element.checked
      : toggles
        ? matchesSelector(element, "option:checked, [aria-checked=true], [aria-pressed=true], [aria-selected=true]")
        : undefined,
    focused: deepActiveElement() === element,
    attributes: Object.fromEntries(attributes.map((name) => [name, attributeValueOf(element, name)])),
  };
}

const ARIA_ROLES = new Set(
  `alert alertdialog application article banner blockquote button caption cell checkbox code columnheader combobox complementary
  contentinfo definition deletion dialog document emphasis feed figure form generic grid gridcell group heading img insertion link
  list listbox listitem log main marquee math menu menubar menuitem menuitemcheckbox menuitemradio meter navigation note option
  paragraph progressbar radio radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton
  status strong subscript superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid
  treeitem`.split(/\s+/),
);

/**
 * A mistyped role matches nothing, which `visible: false` and `optional` would take for an answer.
 * @param {string | undefined} role
 * @param {Pool} pool
 */
function requireKnownRole(role, pool) {
  if (
    role === undefined ||
    ARIA_ROLES.has(role) ||
    selectFrom(pool, "[role]").some((element) => roleOf(element) === role)
  )
    return;
  throw new Error(`"${role}" is not an ARIA role, such as button or listitem`);
}

/** Finding a target for an element takes a search or several. */
const MOST_NAMED = 20;

/**
 * Answers tw_locate() for this frame.
 * @param {FlowTarget} target
 * @param {{purpose: string, read?: string, attribute?: string, attributes?: string[], most: number, explain: boolean,
 *   forModel: boolean, masked: boolean, mayAsk: boolean}} query
 */
export function locateTarget(
  target,
  { purpose, read, attribute, attributes = [], most, explain, forModel, masked, mayAsk },
) {
  const pool = freshPool(true);
  const part = typeof target.row === "string" ? target.row : "";
  let isPartOfRow = false;
  const [[all, nearest], unmasked] = searchMasked(masked, () => {
    let matches = matchesOfTarget(target, read === "list" ? read : purpose, pool);
    // A model goes by the observation, which may know of a listener and hides what a dialog blocks.
    if (forModel && !matches.length && purpose === "press") matches = matchesOfTarget(target, "point", pool);
    if (forModel) matches = withoutBlocked(matches);
    if (forModel && !/^(read|point)$/.test(purpose) && target.nth === undefined) matches = withoutInert(matches);
    if (!explain || matches.length) return [matches, explain ? matches.slice(0, 5) : []];
    const inPart = forModel && part ? matchesOfTarget({ ...target, row: { contains: part } }, purpose, pool) : [];
    isPartOfRow = inPart.length > 0;
    return [matches, isPartOfRow ? inPart.slice(0, 5) : closestTo(target, purpose, pool)];
  });
  if (unmasked.length && mayAsk) return { unmasked };
  if (!all.length && window === window.top) requireKnownRole(target.role, pool);
  const counted = target.of === undefined || all.length === Number(target.of);
  const found = target.nth === undefined ? all : counted ? all.slice(Number(target.nth) - 1, Number(target.nth)) : [];
  const wanted = found.length <= most ? found : [];
  const names = new Map();
  const grids = new Map();
  if (read === "item")
    for (const name of wanted.map((element) => nameOf(element))) names.set(name, (names.get(name) ?? 0) + 1);
  /** @type {(element: Element, i: number) => unknown} */
  const answer = (element, i) => {
    if (read === "value") return capturedValueOf(element, attribute);
    if (read === "state") return expectedStateOf(element, attributes);
    if (read === "item") return loopItemOf(element, names, grids);
    const drawn =
      isShown(element) || purpose !== "press" ? element : (labelElementsOf(element).find(isShown) ?? element);
    if (read === "match" || read === "list") return describeMatch(drawn);
    if (read === "named") {
      const locator = i < MOST_NAMED ? targetFor(drawn, "point", pool) : null;
      return { ...describeMatch(drawn), locator: masked && locator?.css ? null : locator };
    }
    const own = purpose === "read" ? null : targetFor(drawn, purpose, pool);
    return {
      index: register(drawn),
      enabled: !isDisabled(element),
      locator: own && { ...own, ...exportHintsFor(drawn, own) },
    };
  };
  return {
    count: found.length,
    items: wanted.map(answer),
    nearest: nearest
      .map((element) => targetFor(element, purpose, pool))
      .filter(Boolean)
      .map((near) => ({ ...near, "#part": isPartOfRow ? escaped(part).replaceAll("/", "\\/") : undefined })),
  };
}

/**
 * @param {Words} words
 * @param {string} name
 */
export function frameHasName(words, name) {
  return wordsTest(words)(name);
}
