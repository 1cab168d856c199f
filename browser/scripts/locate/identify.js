// The shortest target that finds an element and no other. Each is tried with the code that a replay
// runs, so what is recorded and what is found agree.

const LONGEST_TARGET_NAME = 120;

/**
 * A selector from what a page's authors named an element.
 * @param {Element} element
 */
function stableSelectorOf(element) {
  for (const name of ["data-testid", "data-test", "data-cy", "name", "href", "id"]) {
    const value = attributeOf(element, name);
    if (value && value.length < LONGEST_TARGET_NAME && !/\n/.test(value)) return `${CSS.escape(tagOf(element))}[${name}="${value.replace(/["\\]/g, "\\$&")}"]`;
  }
  return "";
}

/**
 * What an element is, without where it stands.
 * @param {Element} element
 * @returns {FlowTarget | null}
 */
function kindOfElement(element) {
  const role = roleOf(element);
  if (role !== "generic" && !ITEM_ROLES.test(role) || /^(option|treeitem)$/.test(role)) {
    const name = bareWords(namesOf(element)[0]);
    const [piece] = piecesIn(element);
    if (name && name.length <= LONGEST_TARGET_NAME) return { role, name };
    if (name && piece) return { role, name: { contains: piece.text } };
    if (OPERABLE_ROLES.test(role) && !stableSelectorOf(element)) return { role };
  }
  if (labelOf(element)) return { label: bareWords(labelOf(element)) };
  if (!lookOf(element)?.scrolls) {
    const text = shownTextIn(element);
    const key = piecesIn(element).length > 1 ? keysOfRow(element)[0] : text;
    if (key && key.length <= LONGEST_TARGET_NAME) return { text: key };
  }
  if (attributeOf(element, "title")) return { name: nameOf(element) };
  const css = stableSelectorOf(element) || (element.classList[0] ? `${CSS.escape(tagOf(element))}.${CSS.escape(element.classList[0])}` : "");
  return css ? { css } : role === "generic" ? null : { role };
}

/** @type {(element: Element, item: Element) => boolean} */
const isMenuEntry = (element, item) =>
  roleOf(element) === "link" && flatClosest(element, (at) => roleOf(at) === "listitem") !== item && piecesIn(item).every((piece) => piece.operable);

/**
 * The row to name even if the element has no twin today, since tomorrow's may be in another row.
 * @param {Element} element
 * @param {FlowTarget} kind
 */
function rowToName(element, kind) {
  const { row, sure } = rowAround(element) ?? {};
  if (!row || !sure || (roleOf(row) === "listitem" && isMenuEntry(element, row))) return undefined;
  const listed = ITEM_ROLES.test(roleOf(row)) || (attributeOf(row, "class") && neighboursOf(row, 1).some((other) => sameMake(row, other)));
  const keys = keysOfRow(row);
  const own = wordsTest(kind.name ?? kind.text ?? kind.label ?? "");
  const labelledHere = labelElementsOf(element).some((label) => flatContains(row, label) && own(textIn(label)) && piecesIn(row)[0]?.text === piecesIn(label)[0]?.text);
  return listed && keys.length && !own(keys[0]) && !labelledHere ? keys[0] : undefined;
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
  const rivals = piecesIn(row).filter((other) => other !== piece && !flatContains(element, other.holder) && !(other.operable && common.has(other.text)));
  // A title costs a flow nothing when columns move, so any rival calls for it. A number does.
  return rivals.some((other) => typeof column === "string" || shapeOfText(other.text) === shapeOfText(piece.text)) ? column : undefined;
}

/**
 * @param {Element} element
 * @param {string} purpose
 * @param {Pool} pool
 * @returns {(FlowTarget & {"#section"?: string}) | null}
 */
function targetFor(element, purpose, pool) {
  const kind = kindOfElement(element);
  if (!kind) return null;
  const alike = elementsOfKind(kind, purpose, pool);
  /** @type {(place: FlowTarget) => Element[]} */
  const matches = (place) => {
    const found = elementsInPlace(alike, place, purpose, pool);
    return kind.name !== undefined || kind.text !== undefined ? innermostOf(found) : found;
  };
  // Text or a name may lead to the element's inside, where a click does the same.
  /** @type {(found: Element) => boolean} */
  const isIt = (found) => found === element || (flatContains(element, found) && (kind.text === undefined || !flatClosest(found, (e) => e !== element && flatContains(element, e) && OPERABLE_ROLES.test(roleOf(e)))));
  /** @type {(place: FlowTarget) => boolean} */
  const singlesOut = (place) => {
    const found = matches(place);
    return found.length === 1 && isIt(found[0]);
  };

  /** @type {(place: FlowTarget) => FlowTarget} */
  const at = ({ row: key, ...rest }) => ({ ...kind, row: key, column: key === undefined ? undefined : columnToName(element, key), ...rest });

  const row = rowToName(element, kind);
  // Until a dialog has opened, the button that opens it may be the only one of that name.
  const dialog = flatClosest(element, (e) => e !== element && /dialog/.test(roleOf(e)));
  const plain = dialog ? { row, within: roleOf(dialog), "#section": "landmark" } : { row };
  if (singlesOut(plain)) return at(plain);
  const around = rowAround(element);
  const keys = around?.sure ? keysOfRow(around.row).slice(0, 4) : [];
  const sections = sectionsAround(element).slice(0, 6);
  const byRow = keys.map((key) => ({ row: key }));
  const bySection = sections.map(({ name, kind: tag }) => ({ row, within: name, "#section": tag }));
  const byBoth = row === undefined && keys.length ? bySection.map((place) => ({ ...place, row: keys[0] })) : [];
  const inList = row !== undefined || alike.length > 200;
  const place = [...(inList ? [...byRow, ...bySection] : [...bySection, ...byRow]), ...byBoth].find(singlesOut);
  if (place) return at(place);

  const twins = matches({ row });
  const css = stableSelectorOf(element);
  if (css && twins.includes(element) && kind.text === undefined && twins.filter((twin) => matchesSelector(twin, css)).length === 1) return at({ row, css });
  // Any words beside it are a surer guide than its position, which changes without a sign.
  const beside = around && !around.sure && keysOfRow(around.row).slice(0, 4).map((key) => ({ row: key })).find(singlesOut);
  if (beside) return at(beside);
  const nth = twins.findIndex(isIt) + 1;
  return nth ? { ...kind, row, nth, of: twins.length } : null;
}

/**
 * @param {number} index
 * @param {string} purpose
 */
function identifyElement(index, purpose) {
  const element = elementAt(index);
  if (!element?.isConnected) return null;
  // A twin that is missed in a shadow root makes the replay stop, and never err.
  const small = document.getElementsByTagName("*").length < LARGE_DOCUMENT;
  const target = targetFor(element, purpose, freshPool(small || element.getRootNode() !== document));
  return target && { ...target, ...exportHintsFor(element, target) };
}

/**
 * What another tool's locator needs to know beyond the target.
 * @param {Element} element
 * @param {FlowTarget} target
 */
function exportHintsFor(element, { name, row: key }) {
  const row = key === undefined ? undefined : rowAround(element)?.row;
  const holder = row && piecesIn(row).find((piece) => piece.text === key)?.holder;
  // Other tools rank these two attributes differently, or take no name from them.
  const unlabelled = name !== undefined && !labelOf(element) && !textIn(element);
  const source =
    unlabelled && ["placeholder", "name"].find((by) => attributeOf(element, by) === nameOf(element));
  return {
    "#tag": tagOf(element),
    "#selector": source ? `[${source}=${JSON.stringify(nameOf(element))}]` : undefined,
    "#row": row && tagOf(row),
    "#row_key_alone": holder && holder !== row && squeeze(holder.textContent) === key,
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
function closestTo(target, purpose, pool) {
  /** @type {(words: Words | undefined) => string} */
  const plain = (words) => (typeof words === "object" ? (words.contains ?? words.matches ?? "") : (words ?? ""));
  const wanted = target.called ?? target.name ?? target.label ?? target.text ?? "";
  const exact = wanted ? elementsShowing(wanted, pool) : [];
  const sameKind = selectFrom(pool, `${CONTROL_SELECTOR}, ${selectorOfRole(target.role ?? "link")}`).filter((e) => OPERABLE_ROLES.test(roleOf(e)) || roleOf(e) === target.role);
  const scored = innermostOf([...new Set([...sameKind, ...exact.filter((e) => !flatClosest(e, (at) => OPERABLE_ROLES.test(roleOf(at))))])])
    .slice(0, 2000)
    .filter((element) => isOnShow(element, purpose))
    .map((element) => {
      const row = target.row === undefined ? "" : (rowAround(element)?.row.textContent ?? "");
      const score = likenessOfWords(plain(wanted), namesOf(element)[0]) + likenessOfWords(plain(target.row), row) / 2;
      return { element, score: score + (roleOf(element) === target.role ? 0.2 : 0) };
    });
  return scored.sort((a, b) => b.score - a.score).slice(0, 5).map(({ element }) => element);
}
