// What the recorder needs to know of a target beyond the words that find it.

import { attributeOf, flatClosest, flatContains, matchesSelector } from "../core/dom.js";
import { holdsSecret, nameOf, roleOf, shownTextIn, textIn } from "../core/meaning.js";
import { lookOf } from "../core/visibility.js";
import { switchesOf } from "../page/effect/pressed.js";
import { tellsAge } from "./lasting.js";
import { HEADING_SELECTOR, neighboursOf, piecesIn, rowAround, sectionsAround } from "./place.js";

const FURNITURE =
  "nav, header, footer, aside, [role=navigation], [role=menu], [role=menubar], [role=tablist], [role=toolbar]";
const LONGEST_BANNER = 800;

/** @type {(element: Element) => string} */
const wordsOf = (element) => nameOf(element) || shownTextIn(element);

/**
 * If an element is one among like rows or options, the texts that tell it from the others.
 * @param {Element} element
 * @returns {string[] | undefined}
 */
function choiceOf(element) {
  const name = wordsOf(element);
  if (/^(option|radio|menuitemradio)$/.test(roleOf(element)))
    return [name, ...piecesIn(element).map(({ text }) => text)];
  const { row, sure } = rowAround(element) ?? {};
  if (!row || !sure || row.closest(FURNITURE)) return undefined;
  const others = neighboursOf(row, 15).filter((other) => other.localName === row.localName);
  const kin = others.flatMap((other) =>
    row === element ? other : [...other.querySelectorAll(CSS.escape(element.localName))],
  );
  if (!kin.length) return undefined;
  const hasTwin = kin.some((other) => wordsOf(other) === name);
  // A control with a name of its own is a choice only where that name is what its row is about.
  const leads =
    row === element || (roleOf(element) !== "button" && flatContains(element, piecesIn(row)[0]?.holder ?? row));
  if (!hasTwin && !leads) return undefined;
  const shared = new Set(others.flatMap((other) => piecesIn(other).map(({ text }) => text)));
  const own = piecesIn(row).map(({ text }) => text);
  if (element instanceof HTMLInputElement && element.type === "text" && !holdsSecret(element)) own.push(element.value);
  return own.filter((text) => text && !shared.has(text) && !tellsAge(text)).slice(0, 12);
}

/** @type {(element: Element) => boolean} A dialog, or a banner that floats over the page. */
const isOverlay = (element) =>
  /dialog/.test(roleOf(element)) ||
  (lookOf(element)?.style.position === "fixed" &&
    element.textContent.length < LONGEST_BANNER &&
    !matchesSelector(element, FURNITURE) &&
    !element.querySelector("main, nav, table"));

/** @type {(element: Element) => string | undefined} The title of the column or section that it is, or is in. */
function headingOf(element) {
  const own = matchesSelector(element, HEADING_SELECTOR)
    ? element
    : element.querySelector(`:scope > :is(${HEADING_SELECTOR})`);
  const above = sectionsAround(element).find(({ kind }) => kind !== "landmark")?.name;
  return own && !element.closest("[draggable=true], li, article") ? textIn(own) : above;
}

/** @param {Element} element */
export const recordingHintsFor = (element) => ({
  "#switches": switchesOf(element),
  "#choice": choiceOf(element),
  "#overlay": !!flatClosest(element, isOverlay) || undefined,
  "#heading": headingOf(element),
  "#secret": holdsSecret(element) || undefined,
  "#pages":
    attributeOf(element, "rel") === "next" ||
    /\b(load|show|view) (more|older)\b|\bnext page\b/i.test(nameOf(element)) ||
    undefined,
});
