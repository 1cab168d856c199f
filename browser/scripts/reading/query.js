// Elements by CSS selector, inside shadow roots too.

import { attributeOf, flatClosest, flatElements, matchesSelector, squeeze, tagOf } from "../core/dom.js";
import { holdsSecret, shownTextIn } from "../core/meaning.js";
import { register } from "../core/registry.js";
import { isShown } from "../core/visibility.js";

/**
 * @param {string} selector
 * @returns {Element[]}
 */
export function elementsMatching(selector) {
  const sheet = new CSSStyleSheet();
  try {
    document.createDocumentFragment().querySelector(selector);
    sheet.insertRule(`${selector} {}`);
  } catch {
    throw new Error(`${JSON.stringify(selector)} is not a valid CSS selector`);
  }
  const elements = flatElements();
  // Some pages copy what is typed into the attribute, where [value^=a] would spell it out.
  const { selectorText } = /** @type {CSSStyleRule} */ (sheet.cssRules[0]);
  if (
    /\[(\*?\|)?value[~|^$*]=/i.test(selectorText) &&
    elements.some((element) => holdsSecret(element) && attributeOf(element, "value"))
  ) {
    throw new Error("a selector cannot test part of a value on a page that holds a password");
  }
  return elements.filter((element) => matchesSelector(element, selector));
}

/**
 * @param {Element} element
 * @param {string} name
 * @param {Set<string>} passwords
 */
function attributeToTell(element, name, passwords) {
  const isField =
    element instanceof HTMLInputElement ||
    element instanceof HTMLTextAreaElement ||
    element instanceof HTMLSelectElement;
  const isValue = name.toLowerCase() === "value";
  if (isValue && holdsSecret(element)) return "[hidden]";
  if (name === "checked" && element instanceof HTMLInputElement) return String(element.checked);
  const value = isField && isValue ? element.value : attributeOf(element, name);
  if (value && passwords.has(value) && (isValue || name.startsWith("data-"))) return "[hidden]";
  return value !== null && /^(href|src|action)$/i.test(name) && URL.canParse(value, document.baseURI)
    ? new URL(value, document.baseURI).href
    : value;
}

/** @param {Element} element */
function textToTell(element) {
  if (holdsSecret(element)) return "";
  if (element instanceof HTMLOptionElement)
    return flatClosest(element, (e) => e instanceof HTMLSelectElement && isShown(e)) ? element.label : "";
  return element instanceof HTMLTitleElement ? squeeze(element.text) : shownTextIn(element);
}

/**
 * @param {string} selector
 * @param {string[]} names Of the attributes to give.
 * @param {number} limit
 * @param {boolean} withText
 */
export function queryElements(selector, names, limit, withText) {
  const matches = elementsMatching(selector);
  const fields = names.length ? flatElements().filter(holdsSecret) : [];
  const passwords = new Set(
    fields.flatMap((field) => [/** @type {HTMLInputElement} */ (field).value, attributeOf(field, "value") ?? ""]),
  );
  const elements = matches.slice(0, limit).map((element) => ({
    index: isShown(element) ? register(element) : undefined,
    tag: tagOf(element),
    text: withText ? textToTell(element) : undefined,
    attributes: Object.fromEntries(names.map((name) => [name, attributeToTell(element, name, passwords) ?? undefined])),
  }));
  return { total: matches.length, elements };
}
