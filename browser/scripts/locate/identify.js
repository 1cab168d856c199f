// The shortest target that finds an element and no other. Each is tried with the code that a replay
// runs, so what is recorded and what is found agree.

import { closestMatch, attributeOf, flatClosest, flatContains, matchesSelector, squeeze, tagOf } from "../core/dom.js";
import { holdsSecret, labelElementsOf, labelOf, nameOf, roleOf, shownTextIn, textIn } from "../core/meaning.js";
import { elementAt } from "../core/registry.js";
import { lookOf } from "../core/visibility.js";
import { isSortableList, isWire } from "../page/observe/controls.js";
import { recordingHintsFor } from "./context.js";
import { nameInDiagram } from "./diagram.js";
import { isGenerated, withoutAge } from "./lasting.js";
import { seenAs } from "../core/masking.js";
import { readStyleFacts } from "../page/observe/nearby.js";
import {
  bareWords,
  CONTROL_SELECTOR,
  elementsInPlace,
  elementsOfKind,
  elementsShowing,
  foldWords,
  freshPool,
  innermostOf,
  isOnShow,
  LARGE_DOCUMENT,
  matchesOfTarget,
  withHoverControls,
  namesOf,
  OPERABLE_ROLES,
  selectFrom,
  selectorOfRole,
  wordsTest,
} from "./match.js";
import {
  columnOfPiece,
  DOUBTFUL,
  ITEM_ROLES,
  keysOfRow,
  neighboursOf,
  piecesIn,
  rowAround,
  sameMake,
  sectionsAround,
  surestFirst,
  weighedKeysOfRow,
} from "./place.js";

/** @import { FlowTarget, Pool, Words } from "./match.js" */

export const LONGEST_TARGET_NAME = 120;

/** @type {(element: Element, names: string[]) => string[]} A selector for each of these attributes that it has. */
const selectorsBy = (element, names) =>
  names.flatMap((name) => {
    const value = attributeOf(element, name);
    return value && value.length < LONGEST_TARGET_NAME && !/\n/.test(value) && !(name === "id" && isGenerated(value))
      ? [`${CSS.escape(tagOf(element))}[${name}="${value.replace(/["\\]/g, "\\$&")}"]`]
      : [];
  });

const AUTHORS_NAMES = ["data-testid", "data-test", "data-cy", "name"];

/** @type {(element: Element) => string} A selector from what a page's authors named an element. */
const stableSelectorOf = (element) => selectorsBy(element, [...AUTHORS_NAMES, "href", "id"])[0] ?? "";

/**
 * Selectors that may tell an element from its twins: `telling` by where it leads or what it sends,
 * and `named` by what the page's authors called it or something around it.
 * @param {Element} element
 */
function marksOf(element) {
  const chooses = matchesSelector(element, "button, [type=submit], [type=radio], [type=checkbox]");
  const telling = selectorsBy(element, ["href", "formaction", "title", ...(chooses ? ["value"] : [])]);
  const named = [];
  for (let /** @type {Element | null} */ at = element; at && at !== document.body; at = at.parentElement) {
    const rest = at === element ? "" : ` ${CSS.escape(tagOf(element))}`;
    telling.push(...selectorsBy(at, ["action", "data-id"]).map((own) => own + rest));
    // A small number in a name, as in item-2, is a position too.
    named.push(
      ...selectorsBy(at, [...AUTHORS_NAMES, "id"])
        .filter((own) => !/=.*\D\d\d?\D/.test(own))
        .map((own) => own + rest),
    );
  }
  return { telling, named };
}

/**
 * A name without its age, or without the badge of a tab such as "Issues 12".
 * @param {Element} element
 * @param {string} name
 */
function withoutCount(element, name) {
  const [, words, count] = /^(\D{3,}?) ?(\(?\d+\)?)$/.exec(name) ?? [];
  const badge = count && [...element.querySelectorAll("*")].some((part) => squeeze(part.textContent) === count);
  const leads = badge && element.closest('nav, [role=tab], [role=navigation], [class*="menu" i], [class*="tabs" i]');
  return leads && !/page/i.test(words) ? { contains: words } : withoutAge(name);
}

/**
 * The place for cards in a column of a board. Its cards come and go, and its id is a record's
 * number, so it goes by the class that says most, and by its column.
 * @param {Element} element
 * @returns {FlowTarget | null}
 */
function kindOfTray(element) {
  const holdsCards = element.firstElementChild
    ? !!element.firstElementChild.matches("[draggable=true]") || isSortableList(element)
    : !element.textContent.trim() && /\d$/.test(element.id);
  const column = holdsCards && rowAround(element);
  if (!column || !column.sure) return null;
  const others = neighboursOf(column.row, 1);
  const [css] = [...element.classList]
    .filter((name) => !isGenerated(name))
    .map((name) => `${CSS.escape(tagOf(element))}.${CSS.escape(name)}`)
    .filter((own) => column.row.querySelectorAll(own).length === 1 && others.some((other) => other.querySelector(own)));
  return css ? { css } : null;
}

/**
 * What an element is, without where it stands.
 * @param {Element} element
 * @returns {FlowTarget | null}
 */
function kindOfElement(element) {
  const role = roleOf(element);
  if ((role !== "generic" && !ITEM_ROLES.test(role)) || /^(option|treeitem)$/.test(role)) {
    const name = bareWords(namesOf(element)[0]);
    const [piece] = piecesIn(element);
    if (name && name.length <= LONGEST_TARGET_NAME) return { role, name: withoutCount(element, name) };
    if (name && piece) return { role, name: { contains: piece.text } };
    if (OPERABLE_ROLES.test(role) && !stableSelectorOf(element)) return { role };
  }
  if (labelOf(element)) return { label: bareWords(labelOf(element)) };
  if (!nameOf(element) && nameInDiagram(element)) return { name: nameInDiagram(element) };
  const tray = kindOfTray(element);
  if (tray) return tray;
  if (!lookOf(element)?.scrolls) {
    const text = shownTextIn(element);
    const key = piecesIn(element).length > 1 ? keysOfRow(element)[0] : text;
    if (key && key.length <= LONGEST_TARGET_NAME) return { text: withoutAge(key) };
  }
  if (attributeOf(element, "title")) return { name: nameOf(element) };
  const style = [...element.classList].find((name) => !isGenerated(name));
  const css = stableSelectorOf(element) || (style ? `${CSS.escape(tagOf(element))}.${CSS.escape(style)}` : "");
  if (css || role !== "generic") return css ? { css } : { role };
  // An empty column has only its tag, and the heading above it.
  return sectionsAround(element).length ? { css: CSS.escape(tagOf(element)) } : null;
}

/**
 * A card whose own words are a link's, and so lead to the link.
 * @param {Element} element
 * @returns {FlowTarget | null}
 */
function kindOfCard(element) {
  const style = [...element.classList].find((name) => !isGenerated(name));
  const [piece] = piecesIn(element);
  const css = CSS.escape(tagOf(element)) + (style ? `.${CSS.escape(style)}` : "");
  return piece && piece.text.length <= LONGEST_TARGET_NAME ? { css, text: { contains: piece.text } } : null;
}

/** @type {(element: Element, item: Element) => boolean} */
const isMenuEntry = (element, item) =>
  roleOf(element) === "link" &&
  flatClosest(element, (at) => roleOf(at) === "listitem") !== item &&
  piecesIn(item).every((piece) => piece.operable);

/** @type {(element: Element, text: string) => boolean} The number beside a slider's handle moves with it. */
const isReading = (element, text) =>
  roleOf(element) === "slider" &&
  (text === attributeOf(element, "aria-valuetext") || /^[^\p{L}\d]*\d[^\p{L}]*\p{L}{0,3}$/u.test(text));

/**
 * What `row` may say of an element's row, best first. Where no one text is sure to stay with that
 * row, two come before one.
 * @param {Element} element
 * @param {Element} row
 * @returns {(string | string[])[]}
 */
function rowNamesFor(element, row) {
  const keys = weighedKeysOfRow(row, roleOf(row) === "row").filter(({ text }) => !isReading(element, text));
  const singles = surestFirst(keys).slice(0, 4);
  const [lead, ...rest] = keys.filter(
    (key, i) => !flatContains(element, key.holder) && !(i && key.operable && key.doubt >= 2 * DOUBTFUL),
  );
  const pairs = lead
    ? surestFirst(rest)
        .slice(0, 4)
        .map((key) => [lead.text, key.text])
    : [];
  const sure = singles.filter((key) => key.doubt < DOUBTFUL || (key === keys[0] && key.doubt === DOUBTFUL));
  return [
    ...sure.map(({ text }) => text),
    ...pairs,
    ...singles.filter((key) => !sure.includes(key)).map(({ text }) => text),
  ];
}

/**
 * The row to name even if the element has no twin today, since tomorrow's may be in another row.
 * @param {Element} element
 * @param {FlowTarget} kind
 */
export function rowToName(element, kind) {
  const { row, sure } = rowAround(element) ?? {};
  if (!row || !sure || isWire(element) || (roleOf(row) === "listitem" && isMenuEntry(element, row))) return undefined;
  const listed =
    ITEM_ROLES.test(roleOf(row)) ||
    (row instanceof SVGElement && element instanceof SVGGeometryElement) ||
    (attributeOf(row, "class") && neighboursOf(row, 1).some((other) => sameMake(row, other)));
  const [name] = listed ? rowNamesFor(element, row) : [];
  const own = wordsTest(kind.name ?? kind.text ?? kind.label ?? "");
  const labelledHere = labelElementsOf(element).some(
    (label) => flatContains(row, label) && own(textIn(label)) && piecesIn(row)[0]?.text === piecesIn(label)[0]?.text,
  );
  return (typeof name === "string" && own(name)) || labelledHere ? undefined : name;
}

/** @type {(text: string) => string} Texts of one shape could stand in each other's place. */
const shapeOfText = (text) => [/\p{L}/u, /\d/, /@/].map((mark) => mark.test(text)).join();

/**
 * The column to name beside a row's key, if the same words could turn up in another one, as a
 * person's name does under "Manager".
 * @param {Element} element
 * @param {Words} key
 */
function columnToName(element, key) {
  const row = rowAround(element)?.row;
  const piece = row && piecesIn(row).find(({ text }) => text === key);
  if (!row || !piece) return undefined;
  const column = columnOfPiece(piece, row);
  const common = new Set(neighboursOf(row, 2).flatMap((other) => piecesIn(other).map(({ text }) => text)));
  const rivals = piecesIn(row).filter(
    (other) => other !== piece && !flatContains(element, other.holder) && !(other.operable && common.has(other.text)),
  );
  // A title costs a flow nothing when columns move, so any rival calls for it. A number does.
  return rivals.some((other) => typeof column === "string" || shapeOfText(other.text) === shapeOfText(piece.text))
    ? column
    : undefined;
}

/** @typedef {FlowTarget & {"#section"?: string | string[]}} RecordedTarget */

/**
 * What `within` may say of an element: each section around it, and then each two, the outer first.
 * @param {Element} element
 * @returns {RecordedTarget[][]}
 */
function sectionNamesFor(element) {
  const sections = sectionsAround(element)
    .filter(({ name }) => withoutAge(name) === name)
    .slice(0, 6);
  const pairs = sections.flatMap((inner, i) =>
    sections.slice(i + 1).map((outer) => ({ within: [outer.name, inner.name], "#section": [outer.kind, inner.kind] })),
  );
  return [sections.map(({ name, kind }) => ({ within: name, "#section": kind })), pairs];
}

/**
 * @param {Element} element
 * @param {string} purpose
 * @param {Pool} pool
 * @returns {RecordedTarget | null}
 */
export function targetFor(element, purpose, pool) {
  const { revealed } = readStyleFacts();
  /** @type {(kind: FlowTarget | null) => RecordedTarget | null} */
  const describeAs = (kind) => kind && describeAmongLikes(element, kind, purpose, pool);
  const describe = () => describeAs(kindOfElement(element)) ?? describeAs(kindOfCard(element));
  // Where the pointer happens to rest must not decide which likes it is told from.
  return revealed && closestMatch(element, revealed) ? withHoverControls(describe) : describe();
}

/**
 * @param {Element} element
 * @param {FlowTarget} kind
 * @param {string} purpose
 * @param {Pool} pool
 * @returns {RecordedTarget | null}
 */
function describeAmongLikes(element, kind, purpose, pool) {
  const alike = elementsOfKind(kind, purpose, pool);
  /** @type {(place: RecordedTarget) => RecordedTarget} */
  const at = ({ row, ...rest }) => ({
    ...kind,
    row,
    column: row === undefined ? undefined : columnToName(element, [row].flat()[0]),
    ...rest,
  });
  /** @type {(place: RecordedTarget) => Element[]} */
  const matches = (place) => {
    if (place.css || place.text) return matchesOfTarget(at(place), purpose, pool);
    const found = elementsInPlace(alike, at(place), purpose, pool);
    return kind.name !== undefined || kind.text !== undefined ? innermostOf(found) : found;
  };
  // Text or a name may lead to the element's inside, where a click does the same.
  /** @type {(found: Element) => boolean} */
  const isIt = (found) =>
    found === element ||
    (flatContains(element, found) &&
      (kind.text === undefined ||
        !flatClosest(found, (e) => e !== element && flatContains(element, e) && OPERABLE_ROLES.test(roleOf(e)))));
  /** @type {(place: RecordedTarget) => boolean} */
  const singlesOut = (place) => {
    const found = matches(place);
    return found.length === 1 && isIt(found[0]);
  };

  // A card has its own words, and may be in another column tomorrow.
  const row = kind.css && kind.text ? undefined : rowToName(element, kind);
  // Until a dialog has opened, the button that opens it may be the only one of that name.
  const dialog = flatClosest(element, (e) => e !== element && /dialog/.test(roleOf(e)));
  const plain = dialog ? { row, within: roleOf(dialog), "#section": "landmark" } : { row };
  if (singlesOut(plain)) return at(plain);

  const around = rowAround(element);
  const beside = around ? rowNamesFor(element, around.row).map((name) => ({ ...plain, row: name })) : [];
  const byRow = around?.sure ? beside : [];
  const [bySection, byTwoSections] = sectionNamesFor(element).map((places) =>
    places.map((place) => ({ row, ...place })),
  );
  const byBoth = row === undefined && byRow.length ? bySection.map((place) => ({ ...place, row: byRow[0].row })) : [];
  const inList = row !== undefined || alike.length > 200;
  const place = [...(inList ? [...byRow, ...bySection] : [...bySection, ...byRow]), ...byBoth].find(singlesOut);
  if (place) return at(place);

  // Anything else that it has is a surer guide than its position, which changes without a sign.
  const narrowest = [plain, ...bySection].reduce((best, next) =>
    matches(next).length < matches(best).length ? next : best,
  );
  const twins = matches(narrowest);
  /** @type {(selectors: string[]) => RecordedTarget[]} */
  const marked = (selectors) =>
    selectors
      .filter((css) => twins.filter((twin) => matchesSelector(twin, css)).length <= 1)
      .map((css) => ({ ...narrowest, css }));
  const { telling, named } = marksOf(element);
  const shown = kind.text === undefined && bareWords(shownTextIn(element));
  const held =
    element instanceof HTMLInputElement && roleOf(element) === "textbox" && !holdsSecret(element) && element.value;
  const other = [
    ...(shown && shown.length <= LONGEST_TARGET_NAME ? [{ ...narrowest, text: withoutAge(shown) }] : []),
    ...(narrowest === plain ? [] : byTwoSections),
    ...marked(telling),
    ...(around?.sure ? [] : beside),
    ...marked(named),
    ...(held && held.length <= LONGEST_TARGET_NAME ? [{ ...narrowest, value: held }] : []),
  ].find(singlesOut);
  if (other) return at(other);
  const nth = twins.findIndex(isIt) + 1;
  return nth ? at({ ...narrowest, nth, of: twins.length }) : null;
}

/**
 * @param {number} index
 * @param {string} purpose
 */
export function identifyElement(index, purpose) {
  const element = elementAt(index);
  if (!element?.isConnected) return null;
  // A twin that is missed in a shadow root makes the replay stop, and never err.
  const small = document.getElementsByTagName("*").length < LARGE_DOCUMENT;
  const target = targetFor(element, purpose, freshPool(small || element.getRootNode() !== document));
  return target && { ...target, ...exportHintsFor(element, target) };
}

/** @type {(outer: Element, inner: Element) => string} A selector from one element down to another. */
const pathBetween = (outer, inner) =>
  inner === outer || !inner.parentElement
    ? ":scope"
    : `${pathBetween(outer, inner.parentElement)} > :nth-child(${[...inner.parentElement.children].indexOf(inner) + 1})`;

/**
 * What the recorder and another tool's locator need to know beyond the target.
 * @param {Element} element
 * @param {FlowTarget} target
 */
export function exportHintsFor(element, { name, row: keys, column }) {
  const [key] = [keys].flat();
  const row = key === undefined ? undefined : rowAround(element)?.row;
  const holder = row && piecesIn(row).find((piece) => piece.text === key)?.holder;
  // Other tools rank these two attributes differently, or take no name from them.
  const unlabelled = name !== undefined && !labelOf(element) && !textIn(element);
  const source = unlabelled && ["placeholder", "name"].find((by) => attributeOf(element, by) === nameOf(element));
  // Nor do they know a port by its side.
  const shapes =
    row && name !== undefined && !nameOf(element) ? [...row.querySelectorAll(CSS.escape(tagOf(element)))] : [];
  const portSelector =
    nameInDiagram(element) && shapes.length ? `${tagOf(element)} >> nth=${shapes.indexOf(element)}` : undefined;
  return {
    ...recordingHintsFor(element),
    "#tag": tagOf(element),
    "#selector": source ? `[${source}=${JSON.stringify(nameOf(element))}]` : portSelector,
    "#row": row && tagOf(row),
    "#row_key_alone": holder && holder !== row && squeeze(holder.textContent) === key,
    "#row_key_at": row && holder && typeof column === "number" ? pathBetween(row, holder) : undefined,
  };
}

/**
 * How alike two texts are, from 0 to 1, by their pairs of letters.
 * @param {string} a
 * @param {string} b
 */
function likenessOfWords(a, b) {
  /** @type {(text: string) => Set<string>} */
  const pairs = (text) => new Set([...text].map((_, i) => ` ${text}`.slice(i, i + 2)));
  const [ours, theirs] = [pairs(foldWords(a)), pairs(foldWords(b.slice(0, 200)))];
  return (2 * [...ours].filter((pair) => theirs.has(pair)).length) / (ours.size + theirs.size || 1);
}

/**
 * The shown elements that come closest to a target that matches none.
 * @param {FlowTarget} target
 * @param {string} purpose
 * @param {Pool} pool
 */
export function closestTo(target, purpose, pool) {
  /** @type {(words: Words | undefined) => string} */
  const plain = (words) => (typeof words === "object" ? (words.contains ?? words.matches ?? "") : (words ?? ""));
  const wanted = target.called ?? target.name ?? target.label ?? target.text ?? "";
  const exact = wanted ? elementsShowing(wanted, pool) : [];
  const sameKind = selectFrom(pool, `${CONTROL_SELECTOR}, ${selectorOfRole(target.role ?? "link")}`).filter(
    (e) => OPERABLE_ROLES.test(roleOf(e)) || roleOf(e) === target.role,
  );
  const scored = innermostOf([
    ...new Set([...sameKind, ...exact.filter((e) => !flatClosest(e, (at) => OPERABLE_ROLES.test(roleOf(at))))]),
  ])
    .slice(0, 2000)
    .filter((element) => isOnShow(element, purpose))
    .map((element) => {
      const row = target.row === undefined ? "" : (rowAround(element)?.row.textContent ?? "");
      const score =
        likenessOfWords(plain(wanted), seenAs(namesOf(element)[0]) ?? "") +
        likenessOfWords([target.row].flat().map(plain).join(" "), seenAs(row) ?? "") / 2;
      return { element, score: score + (roleOf(element) === target.role ? 0.2 : 0) };
    });
  return scored
    .sort((a, b) => b.score - a.score)
    .slice(0, 5)
    .map(({ element }) => element);
}
