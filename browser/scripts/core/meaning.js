// What an element means to a person: its role, its name and the row that it is in.

import { isLegible } from "./contrast.js";
import {
  attributeOf,
  childElementsOf,
  closestMatch,
  flatChildren,
  flatElements,
  flatParent,
  matchesSelector,
  referencedBy,
  shadowOf,
  squeeze,
  tagOf,
} from "./dom.js";
import { isTextShown, lookOf, looks } from "./visibility.js";

/** Far above what is shown, so that a secret is masked before any cut reaches it. */
export const LONGEST_NAME = 2000;

/** @type {Map<string, string>} */
export const TAG_ROLES = new Map(
  Object.entries({
    button: "button",
    summary: "button",
    textarea: "textbox",
    option: "option",
    img: "img",
    dialog: "dialog",
    li: "listitem",
    ul: "list",
    ol: "list",
    table: "table",
    tr: "row",
    td: "cell",
    th: "columnheader",
    nav: "navigation",
    main: "main",
    form: "form",
    article: "article",
    progress: "progressbar",
    h1: "heading",
    h2: "heading",
    h3: "heading",
    h4: "heading",
    h5: "heading",
    h6: "heading",
  }),
);

/** @type {Map<string, string>} */
const INPUT_ROLES = new Map(
  Object.entries({
    button: "button",
    submit: "button",
    reset: "button",
    image: "button",
    file: "button",
    color: "button",
    checkbox: "checkbox",
    radio: "radio",
    range: "slider",
    number: "spinbutton",
    search: "searchbox",
  }),
);

/** @type {(element: Element) => {text: string} | null | undefined} An editor that draws its text itself has one. */
export const editContextOf = (element) => /** @type {any} */ (element).editContext;

/**
 * Whether an element is the outermost of an editable region.
 * @param {Element} element
 */
export function isEditor(element) {
  if (element === document.body && document.designMode === "on") return true;
  if (editContextOf(element)) return true;
  return (
    attributeOf(element, "contenteditable") !== null &&
    element instanceof HTMLElement &&
    element.isContentEditable &&
    !element.parentElement?.isContentEditable
  );
}

/**
 * The ARIA role, or "generic".
 * @param {Element} element
 */
export function roleOf(element) {
  const given = attributeOf(element, "role")?.trim().split(/\s/)[0].toLowerCase();
  if (given && given !== "none" && given !== "presentation") return given;
  const tag = tagOf(element);
  if (element instanceof HTMLInputElement) return INPUT_ROLES.get(element.type) ?? "textbox";
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if (tag === "a" || tag === "area") return attributeOf(element, "href") === null ? "generic" : "link";
  return isEditor(element) ? "textbox" : (TAG_ROLES.get(tag) ?? "generic");
}

/** @type {(node: Text, at: number) => DOMRect} */
function boxOfCharacter(node, at) {
  const range = new Range();
  range.setStart(node, at);
  range.setEnd(node, at + 1);
  return range.getBoundingClientRect();
}

/**
 * What keeps two touching texts from reading as one number when they are not drawn as one:
 * $24<sup>99</sup> is $24^99, never $2499.
 * @param {Text | null | undefined} before
 * @param {Text} node
 */
export function markBetweenDigits(before, node) {
  if (!before || !/^[-\u2212]?\d/.test(node.data) || !/\d/.test(before.data.slice(-1))) return "";
  if (before.parentNode === node.parentNode) return "";
  const [left, right] = [boxOfCharacter(before, before.length - 1), boxOfCharacter(node, 0)];
  if (!left.height || !right.height || right.top >= left.bottom) return "";
  const [middle, rightMiddle] = [left, right].map((box) => box.top + box.height / 2);
  if (right.height <= left.height && rightMiddle < middle - left.height / 10) return "^";
  return right.left - left.right > 2 || Math.abs(right.height - left.height) > left.height / 10 ? " " : "";
}

/**
 * The pieces of text in an element, but for what its fields hold.
 * @param {Element} element
 * @param {(node: Text) => boolean} admits
 * @param {(element: Element) => boolean} [skips]
 * @returns {Generator<string>} White space marks each edge of a block.
 */
function* textPieces(element, admits, skips = () => false) {
  /** @type {(Node | null)[]} */
  const stack = secretFields.has(element) ? [] : flatChildren(element).reverse();
  /** @type {Text | null} */
  let touching = null;
  for (let visits = 0; stack.length && visits < 3000; visits++) {
    const node = stack.pop();
    if (!node || (node instanceof Text && !admits(node))) {
      touching = null;
      yield " ";
    } else if (node instanceof Text) {
      yield markBetweenDigits(touching, node) + node.data;
      touching = node;
    } else if (
      node instanceof Element &&
      !/^(script|style|noscript|select|textarea|title)$/.test(tagOf(node)) &&
      !secretFields.has(node) &&
      !skips(node)
    ) {
      const display = looks.get(node)?.display ?? getComputedStyle(node).display;
      if (display === "none") continue;
      if (tagOf(node) === "br" || !/^(inline|contents)$/.test(display)) {
        touching = null;
        yield " ";
        stack.push(null);
      }
      const children = flatChildren(node);
      for (let i = children.length - 1; i >= 0; i--) stack.push(children[i]);
    }
  }
}

/**
 * An element's text on one line, wherever on the page it is and however it is styled.
 * @param {Element} element
 * @param {(node: Text) => boolean} [admits]
 */
export function textIn(element, admits = () => true) {
  let text = "";
  for (const piece of textPieces(element, admits)) {
    text += piece;
    if (text.length > LONGEST_NAME) break;
  }
  return squeeze(text);
}

/** @type {(element: Element) => string} */
export const shownTextIn = (element) => textIn(element, isTextShown);

/** @type {(element: Element) => string} Text meant for screen readers counts where there is no other. */
export const readableTextIn = (element) => shownTextIn(element) || textIn(element);

/**
 * @param {Element} element
 * @returns {HTMLLabelElement[]}
 */
export function labelElementsOf(element) {
  const { labels } = /** @type {HTMLInputElement} */ (element);
  return labels instanceof NodeList && !(element instanceof HTMLFormElement) ? [...labels] : [];
}

/**
 * The name that aria-labelledby, aria-label or a <label> gives an element, or "".
 * @param {Element} element
 */
export function labelOf(element) {
  return readLabel(element, readableTextIn);
}

/**
 * @param {Element} element
 * @param {(element: Element) => string} read
 */
function readLabel(element, read) {
  /** @type {(sources: Element[]) => string} */
  const joined = (sources) =>
    squeeze(
      sources.map((source) => attributeOf(source, "aria-label") || read(source) || pictureNameOf(source)).join(" "),
    );
  return (
    joined(referencedBy(element, "aria-labelledby").filter((source) => source !== element)) ||
    squeeze(attributeOf(element, "aria-label")) ||
    joined(labelElementsOf(element))
  );
}

/**
 * What names an element that has only a picture in it.
 * @param {Element} element
 */
export function pictureNameOf(element) {
  for (const inner of flatElements(element).slice(0, 30)) {
    const name =
      tagOf(inner) === "title"
        ? inner.textContent
        : attributeOf(inner, "alt") || attributeOf(inner, "aria-label") || attributeOf(inner, "title");
    if (squeeze(name)) return squeeze(name);
  }
  return "";
}

/**
 * The words of a tooltip that is on an element, or on a wrapper that holds nothing else.
 * @param {Element} element
 */
export function tooltipOf(element) {
  const parent = flatParent(element);
  const wraps = parent && childElementsOf(parent).length === 1 && roleOf(parent) === "generic";
  const names = ["aria-label", "title", "data-tooltip", "data-tooltip-content", "data-tip", "data-bs-original-title"];
  const holders = wraps && parent !== document.body ? [element, parent] : [element];
  return squeeze(holders.flatMap((holder) => names.map((name) => attributeOf(holder, name))).find(Boolean));
}

/**
 * The lines that a canvas holds for those who cannot see it.
 * @param {Element} canvas
 */
export function fallbackOf(canvas) {
  const rows = [...canvas.querySelectorAll("tr, [role=row]")].slice(0, 60);
  if (rows.length)
    return rows.map((row) => `| ${[...row.children].map((cell) => squeeze(cell.textContent)).join(" | ")} |`);
  const prose = squeeze(canvas.textContent);
  return !prose || /browser|support/i.test(prose) ? [] : [prose];
}

/**
 * The nearest group with words that a shape of a drawing is in, if it is a small one.
 * @param {Element} shape
 */
export function groupAround(shape) {
  let group = shape instanceof SVGElement ? closestMatch(shape, "g") : null;
  for (let level = 0; group && level < 2 && !group.querySelector("text"); level++) group = group.parentElement;
  const texts = group?.querySelectorAll("text").length;
  return group instanceof SVGGElement && texts && texts <= 3 ? group : null;
}

/** @param {Element} shape */
export function wordsNear(shape) {
  const group = groupAround(shape);
  return group ? shownTextIn(group) : "";
}

/**
 * The text that a style sheet puts before and after an element's content, but for an icon font's.
 * @param {Element} element
 */
export function drawnTextOf(element) {
  const look = lookOf(element);
  const parts = ["::before", "::after"].map((pseudo) => {
    const style = getComputedStyle(element, pseudo);
    const text = /^"([^"\uE000-\uF8FF]+)"$/.exec(style.content)?.[1];
    const shown = text && look && style.display !== "none" && style.opacity !== "0";
    return shown && isLegible({ ...look, style, backdrop: undefined }, look.box) ? text : "";
  });
  return squeeze(parts.join(" "));
}

/** @type {(element: Element) => element is HTMLInputElement} */
export const isInputButton = (element) =>
  element instanceof HTMLInputElement && /^(button|submit|reset)$/.test(element.type);

/**
 * What a person would call an element. A field's value is never part of it.
 * @param {Element} element
 */
export function nameOf(element) {
  return readName(element, readableTextIn);
}

/**
 * @param {Element} element
 * @param {(element: Element) => string} read
 */
export function readName(element, read) {
  const label = readLabel(element, read);
  if (label) return label;
  if (isInputButton(element)) return squeeze(element.value) || (element.type === "button" ? "" : element.type);
  const holdsValue =
    /^(input|select|textarea)$/.test(tagOf(element)) ||
    /^(textbox|searchbox|combobox|listbox|slider|spinbutton)$/.test(roleOf(element));
  const content =
    holdsValue || element === document.documentElement || lookOf(element)?.scrolls
      ? ""
      : read(element) || pictureNameOf(element);
  return (
    content ||
    placeholderOf(element) ||
    squeeze(["title", "alt", "name"].map((name) => attributeOf(element, name)).find(Boolean)) ||
    (holdsValue ? "" : tooltipOf(element) || drawnTextOf(element))
  );
}

/**
 * An editor has no placeholder of the browser's, so its style sheet draws one.
 * @param {Element} element
 */
export function placeholderOf(element) {
  const stated = ["placeholder", "aria-placeholder", "data-placeholder"].map((name) => attributeOf(element, name));
  const draws = attributeOf(element, "role") === "textbox" && !element.textContent.trim();
  return squeeze(stated.find(Boolean) ?? (draws ? flatElements(element).slice(0, 6).map(drawnTextOf).join("") : ""));
}

/**
 * A sibling that is built like an element, as the cards of a list are.
 * @param {Element} element
 */
export function likeSiblingOf(element) {
  /** @type {(other: Element) => string} */
  const build = (other) =>
    `${tagOf(other)}.${attributeOf(other, "class")?.split(" ")[0]}>${childElementsOf(other)[0]?.localName}`;
  const own = build(element);
  return (
    [element.nextElementSibling, element.previousElementSibling].find(
      (other) => other instanceof Element && build(other) === own,
    ) ?? null
  );
}

/**
 * The first few texts of a row, but for its buttons'.
 * @param {Element} row
 * @param {Element | null} [except]
 * @param {(node: Text) => boolean} [admits]
 */
export function rowTexts(row, except, admits = () => true) {
  const texts = [];
  /** @type {(element: Element) => boolean} */
  const skips = (element) => element === except || tagOf(element) === "button" || isEditor(element);
  let text = "";
  for (const piece of textPieces(row, admits, skips)) {
    if (piece !== " ") text += piece;
    else if (squeeze(text) && texts.push(squeeze(text)) === 8) return texts;
    else text = "";
  }
  return squeeze(text) ? [...texts, squeeze(text)] : texts;
}

/**
 * The table row, list item, card or dialog whose text tells an element from its likes.
 * @param {Element} element
 * @returns {{row: Element, texts: string[]} | null}
 */
export function findRow(element) {
  const tag = tagOf(element);
  let row = flatParent(element);
  for (let level = 0; row && row !== document.body && level < 10; row = flatParent(row), level++) {
    const role = roleOf(row);
    if (/cell$|header$/.test(role)) continue;
    if (!/^(row|listitem|article|option|treeitem|dialog|alertdialog)$/.test(role)) {
      const sibling = likeSiblingOf(row);
      if (!sibling || !(shadowOf(sibling) ?? sibling).querySelector(CSS.escape(tag))) continue;
    }
    const texts = rowTexts(row, element);
    if (texts.length) return { row, texts };
    if (role === "listitem") break;
  }
  return null;
}

/**
 * The text of the row that an element is in, or "".
 * @param {Element} element
 */
export function rowOf(element) {
  const found = findRow(element);
  return found ? rowTexts(found.row, element, isTextShown).join(" ") : "";
}

/** @param {Element} element */
export function isDisabled(element) {
  if (matchesSelector(element, ":disabled")) return true;
  if (element instanceof HTMLLabelElement && element.control) return matchesSelector(element.control, ":disabled");
  return !!closestMatch(element, '[aria-disabled="true"]');
}

/** @type {WeakSet<Element>} Fields that a secret was typed into. */
export const secretFields = new WeakSet();

/**
 * Whether what a field holds must never leave the page: a secret, or a password even once revealed.
 * @param {Element} element
 */
export function holdsSecret(element) {
  if (secretFields.has(element)) return true;
  if (!(element instanceof HTMLInputElement)) return false;
  const hides =
    element.type === "password" ||
    // A combobox names a password only to turn the browser's own suggestions off.
    (/-password/.test(element.autocomplete) && roleOf(element) !== "combobox") ||
    !/^(none|)$/.test(getComputedStyle(element).getPropertyValue("-webkit-text-security"));
  if (hides) secretFields.add(element);
  return hides;
}
