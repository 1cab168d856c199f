// Which elements a person can act on.

import {
  attributeOf,
  childElementsOf,
  closestMatch,
  flatChildren,
  flatClosest,
  flatParent,
  matchesSelector,
  tagOf,
} from "../../core/dom.js";
import { askAbout, isFrameworkRoot, listenedEvents, listenedEventsAt, ownEvents } from "../../core/link.js";
import { editContextOf, labelElementsOf, labelOf, nameOf, roleOf } from "../../core/meaning.js";
import { FAINTEST_OPACITY, intersection, isShown, lookOf, looksShown, overlaps } from "../../core/visibility.js";
import { DOWN_EVENTS } from "../act/press.js";

/** @import { Look } from "../../core/visibility.js" */

/**
 * control: by its tag or role. clickable: by its cursor or a listener. hint: a weaker sign, which
 * gives way to any control inside. area: scrolled, dragged or dropped on.
 * @typedef {"control" | "clickable" | "hint" | "area"} Kind
 */

export const CONTROL_ROLES =
  /^(button|link|checkbox|radio|switch|tab|menuitem|menuitemcheckbox|menuitemradio|option|treeitem|textbox|searchbox|combobox|listbox|slider|spinbutton)$/;
export const PRESS_EVENTS = /\b(click|mousedown|mouseup|pointerdown|pointerup|dblclick|doubleclick|contextmenu) /;
const HOVER_EVENTS = /\b(mouseenter|mouseover|pointerenter|pointerover) /;
/** A listener whose source has this tells its children apart. */
const READS_TARGET = /\.target\.(textContent|innerText|dataset|id|getAttribute)\b/;
const DROP_EVENTS = /\b(drop|dragover) /;

/** @type {(element: Element) => element is HTMLInputElement} */
export const isToggle = (element) => element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type);

/** @type {(element: Element | null) => element is HTMLInputElement} */
export const isFileInput = (element) => element instanceof HTMLInputElement && element.type === "file";

/**
 * The links of an image's map.
 * @param {HTMLImageElement} image
 * @returns {Element[]}
 */
export function areasOf({ useMap }) {
  return useMap ? [...document.querySelectorAll(`map[name="${CSS.escape(useMap.slice(1))}"] area[href]`)] : [];
}

/**
 * Whether a field is drawn, if only as a transparent one over the picture that stands for it.
 * @param {Element} field
 */
export function isFieldDrawn(field) {
  const look = lookOf(field);
  if (looksShown(look) || isWire(field)) return true;
  const disguised =
    isToggle(field) ||
    isFileInput(field) ||
    (tagOf(field) === "select" && look?.style.pointerEvents !== "none") ||
    (tagOf(field) !== "select" && /^(combobox|slider)$/.test(roleOf(field))) ||
    liesOverParent(look);
  if (!look?.parent || !disguised || look.parent.opacity < FAINTEST_OPACITY) return false;
  return look.style.visibility === "visible" && overlaps(look.box, look.bounds, 1);
}

/**
 * Whether an element is a line of a diagram that can be pressed. It may be a clear, wide twin of the one that is drawn.
 * @param {Element} element
 * @returns {element is SVGGeometryElement}
 */
export function isWire(element) {
  const look =
    element instanceof SVGGeometryElement && /^(path|line|polyline)$/.test(tagOf(element)) && lookOf(element);
  if (!look || Math.max(look.box.width, look.box.height) < 20 || look.style.visibility !== "visible") return false;
  const isOpen =
    tagOf(element) === "line" || (look.style.fill === "none" && !/z/i.test(attributeOf(element, "d") ?? ""));
  return (
    isOpen &&
    look.style.pointerEvents !== "none" &&
    (look.parent?.opacity ?? 0) > FAINTEST_OPACITY &&
    hearsPresses(element)
  );
}

/**
 * Whether a control is spread over what its parent draws, as over a card or a row of boxes for a
 * code. A trap for robots is not.
 * @param {Look | null} look
 */
function liesOverParent(look) {
  if (look?.position !== "absolute" || !look.parent || look.style.pointerEvents === "none") return false;
  const { left, top, right, bottom } = intersection(look.box, look.parent.box);
  const { width, height } = look.parent.box;
  return right - left > 0.8 * width && bottom - top > 0.8 * height && height > 8 && !(Number(look.style.zIndex) < 0);
}

/**
 * Whether an element in a link or a button has a job of its own, as the cross on a tab has.
 * @param {Look} look
 */
export function isInnerButton({ element, box }) {
  if (box.width > 32 || box.height > 32 || !element.previousSibling || element.nextElementSibling) return false;
  return /\bclick /.test(listenedEvents(element));
}

/**
 * What a person presses to work an element: itself, a hidden field's label, or an area's image.
 * @param {Element} element
 */
export function surfaceOf(element) {
  if (element instanceof HTMLAreaElement)
    return [...document.images].find((image) => areasOf(image).includes(element)) ?? element;
  const widget = widgetOf(element);
  if (widget) return widget;
  const labels = labelElementsOf(element);
  return labels.length && !isFieldDrawn(element) ? (labels.find(isShown) ?? element) : element;
}

/**
 * The thumb, dropdown or editor that a page draws for a field which it keeps out of sight, for the keyboard.
 * @param {Element} element
 */
function widgetOf(element) {
  const isEditorInput = element instanceof HTMLTextAreaElement || !!editContextOf(element);
  if (!isEditorInput && !(element instanceof HTMLInputElement && /^(slider|combobox)$/.test(roleOf(element))))
    return null;
  const look = lookOf(element);
  if (!look?.parent || look.style.visibility !== "visible") return null;
  if (roleOf(element) === "slider") {
    const thumb = [look.parent, look.parent.parent].find(looksShown);
    return thumb && !isFieldDrawn(element) && thumb.box.height < 60 ? thumb.element : null;
  }
  const seen = intersection(look.box, look.bounds);
  if (seen.right - seen.left > 12 && seen.bottom - seen.top > 4 && (!isEditorInput || look.opacity >= FAINTEST_OPACITY))
    return null;
  if (isEditorInput ? !/\b(paste|keydown) /.test(listenedEvents(element)) : looksShown(look)) return null;
  let /** @type {Look | null} */ widget = look.parent;
  for (let level = 0; widget && level < 3 && (widget.box.width < 40 || widget.box.height < 12); level++)
    widget = widget.parent;
  const fits = widget && widget.element !== document.body && (isEditorInput || widget.box.height < 80);
  return widget && fits && looksShown(widget) ? widget.element : null;
}

/** What editors draw for their hidden fields. */
export function editorSurfaces() {
  const fields = [...document.querySelectorAll("textarea, [role=textbox]:empty")].slice(0, 50);
  return new Set(fields.flatMap((field) => widgetOf(field) ?? []));
}

/** @type {(element: Element) => boolean} */
export const isStandIn = (element) => !!widgetOf(element);

/**
 * Whether the label of a hidden control is a button to a person. A toggle's first label stands for
 * it, and a second one elsewhere closes what the first one opened.
 * @param {Element} label
 * @param {Element} control
 */
export function worksByItself(label, control) {
  if (isToggle(control)) return flatParent(surfaceOf(control)) !== flatParent(label);
  return roleOf(control) === "button" ? !isFileInput(control) : /\bclick /.test(listenedEvents(label));
}

/**
 * The checkbox or radio with no label that an element is drawn for: hidden in it, or just before it.
 * @param {Element} element
 */
export function toggleBehind(element) {
  if (roleOf(element) !== "generic") return null;
  const { length } = childElementsOf(element);
  const near = length ? (length < 4 ? [...childElementsOf(element)] : []) : [element.previousElementSibling];
  return (
    near.find((other) => !!other && isToggle(other) && !other.labels?.length && !looksShown(lookOf(other))) ?? null
  );
}

/**
 * Whether an element is the caption of a control beside it, whose line then carries its text.
 * @param {Element} element
 */
export function isCaption(element) {
  const id = attributeOf(element, "id");
  if (!id || !/^(label|p|span)$/.test(tagOf(element))) return false;
  const control = element.parentElement?.querySelector(`[aria-labelledby~="${CSS.escape(id)}"]`);
  if (!control || control === element || !CONTROL_ROLES.test(roleOf(control))) return false;
  return isShown(control) && labelOf(control).length <= 100;
}

/** @type {(element: Element) => boolean} */
export const isGridCell = (element) =>
  attributeOf(element, "role") === "gridcell" ||
  (tagOf(element) === "td" &&
    !attributeOf(element, "role") &&
    !!closestMatch(element, "table")?.matches("[role=grid]"));

/**
 * Whether a grid's cell can be pressed by itself: it takes the focus, or something up to its grid listens.
 * @param {Element} cell
 */
export function isLiveCell(cell) {
  if (!isGridCell(cell)) return false;
  if (attributeOf(cell, "tabindex") !== null || attributeOf(cell, "aria-readonly") === "false") return true;
  const grid = closestMatch(cell, "[role=grid], [role=treegrid]");
  if (!grid) return false;
  if (!liveGrids.has(grid) && flatClosest(flatParent(closestMatch(cell, "tr, [role=row]") ?? cell), hearsPresses))
    liveGrids.add(grid);
  return liveGrids.has(grid);
}

/** @type {WeakSet<Element>} */
const liveGrids = new WeakSet();

/** @type {(element: Element) => string} The top of the document listens for all that is in it. */
const widgetEvents = (element) =>
  element === document.body || element === document.documentElement ? "" : ownEvents(element);

/** @type {(element: Element) => boolean} */
const hearsPresses = (element) => PRESS_EVENTS.test(widgetEvents(element));

/** @type {(element: Element) => boolean} */
export const takesDrops = (element) => roleOf(element) !== "textbox" && /\bdrop /.test(widgetEvents(element));

/**
 * The like items of a list whose container listens for them all; none if it is no such list.
 * @param {Element} container
 * @param {number} least
 * @returns {Element[]}
 */
export function delegatedItems(container, least) {
  if (/^(li|tr|td|label|svg)$/.test(tagOf(container)) || attributeOf(container, "role") === "row") return [];
  if (container instanceof HTMLTableElement)
    return [...container.tBodies].flatMap((body) => delegatedItems(body, least));
  if (container instanceof HTMLTableSectionElement) {
    // A heading sorts by its column, and a calendar's days are its cells.
    const rows = [...container.rows];
    const byCell =
      tagOf(container) === "thead" ||
      (rows.length < 8 && /^[\d\s]+$/.test(container.textContent) && rows[0]?.cells.length === 7);
    return byCell ? rows.flatMap((row) => [...row.cells]) : rows;
  }
  const children = flatChildren(container);
  if (children.some((node) => node instanceof Text && /\S/.test(node.data))) return [];
  const items = children.filter((node) => node instanceof Element);
  const lists = items.filter((item) => /^(ul|ol|table)$/.test(tagOf(item)));
  if (lists.length) return lists.flatMap((list) => delegatedItems(list, least));
  if (items.length === 1 && tagOf(items[0]) !== "li") return delegatedItems(items[0], least);
  /** @type {(item: Element) => string} */
  const build = (item) => `${tagOf(item)}.${attributeOf(item, "class")?.split(" ")[0] ?? ""}`;
  if (!items.length || items.some((item) => tagOf(item) !== tagOf(items[0]))) return [];
  const marked =
    /^(li|tr)$/.test(tagOf(items[0])) ||
    items.every((item) => item.getAttributeNames().some((name) => /^data-(?!v-|test)/.test(name)));
  const alike = items.filter((item) => build(item) === build(items[0])).length;
  if (marked || (items.length >= least && alike > items.length / 2)) return items;
  return least === 2 && items.length > 1 && READS_TARGET.test(askAbout(container, "delegates")) ? items : [];
}

/**
 * @param {Look} look
 * @param {string} hinted A selector for what the page's libraries and style sheets point to.
 * @returns {Kind | null}
 */
export function kindOf(look, hinted) {
  const { element, style, parent } = look;
  if (CONTROL_ROLES.test(roleOf(element))) return "control";
  if (element === document.body || element === document.documentElement) return look.scrolls ? "area" : null;
  if (element instanceof HTMLMediaElement && element.controls) return "control";
  if (element instanceof HTMLLabelElement && element.control) return null;
  const events = listenedEventsAt(look);
  const own = isFrameworkRoot(events) ? "" : events;
  if (attributeOf(element, "draggable") === "true" || DROP_EVENTS.test(own)) return "area";
  const { cursor } = style;
  if (cursor.endsWith("-resize") && !nameOf(element) && roleOf(element) !== "separator") return null;
  const divides =
    roleOf(element) === "separator" ||
    /separator|divider/.test(attributeOf(element, "data-type") ?? attributeOf(element, "class") ?? "");
  if (divides && !/resize|pointer|grab/.test(cursor) && !nameOf(element)) return null;
  if (/^(pointer|grab|move)$/.test(cursor) && cursor !== parent?.style.cursor) return "clickable";
  if (PRESS_EVENTS.test(own))
    return cursor === "pointer" || /^(row|listitem)$/.test(roleOf(element)) ? "clickable" : "hint";
  const focusable = Number(attributeOf(element, "tabindex") ?? -1) >= 0;
  if (focusable || HOVER_EVENTS.test(own) || tagOf(element) === "canvas" || matchesSelector(element, hinted))
    return "hint";
  return look.scrolls ? "area" : null;
}

/**
 * Such a list takes drops, and makes an item draggable only once it is pressed.
 * @param {Element} element
 */
export function isSortableList(element) {
  const events = listenedEvents(element);
  return DROP_EVENTS.test(events) && DOWN_EVENTS.test(events);
}

export const CAPTCHA_FRAME =
  /recaptcha\/(api2|enterprise)\/(anchor|bframe)|hcaptcha|challenges\.cloudflare\.com|arkoselabs|captcha/i;
export const CAPTCHA_TEXT =
  /\b(verify|confirm|prove) (that )?you( a|'|\u2019)re (a )?human|\bI(('|\u2019)m| am) not a robot\b|\b(complete|solve) (the|this) captcha\b/i;

/**
 * Whether a shown element is a captcha.
 * @param {Element} element
 */
export function isCaptcha(element) {
  const tag = tagOf(element);
  /** @type {(...names: string[]) => string} */
  const values = (...names) => names.map((name) => attributeOf(element, name)?.slice(0, 500)).join(" ");
  if (tag === "iframe") return CAPTCHA_FRAME.test(values("src", "title")) && !values("src").includes("size=invisible");
  if (tag === "input" && roleOf(element) === "checkbox" && CAPTCHA_TEXT.test(labelOf(element))) return true;
  if (tag === "img" || tag === "input")
    return /captcha/i.test(values("id", "name", "alt", "placeholder")) && roleOf(element) !== "button";
  return (
    tag === "div" &&
    /(^| )(g-recaptcha|h-captcha|cf-turnstile)( |$)/.test(values("class")) &&
    values("data-size") !== "invisible"
  );
}

export function isCaptchaSolved() {
  const response = document.querySelector('[name$="captcha-response"], [name="cf-turnstile-response"]');
  return !!(/** @type {HTMLInputElement | null} */ (response)?.value);
}
