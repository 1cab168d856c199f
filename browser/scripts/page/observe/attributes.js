// What an element's line says about it.

import {
  attributeOf,
  closestMatch,
  flatElements,
  flatParent,
  matchesSelector,
  parentNodeOf,
  squeeze,
  tagOf,
} from "../../core/dom.js";
import {
  drawnTextOf,
  holdsSecret,
  isDisabled,
  isEditor,
  labelOf,
  placeholderOf,
  LONGEST_NAME,
  pictureNameOf,
  roleOf,
  textIn,
  tooltipOf,
  wordsNear,
} from "../../core/meaning.js";
import { ownEvents } from "../../core/link.js";
import { isViewportLocked, lookOf } from "../../core/visibility.js";
import { movesByItself } from "../effect/motion.js";
import { isGridCell, isSortableList, isToggle, isWire, takesDrops, toggleBehind } from "./controls.js";
import { oddClassesOf, oddColorOf } from "./likes.js";
import { selectionIn } from "./markup.js";

/** @typedef {[name: string, value: string | null | undefined | false][]} Attributes */

/** @type {Map<string, string>} How the types of input that take one spelling want their value. */
export const INPUT_FORMATS = new Map(
  Object.entries({
    date: "YYYY-MM-DD",
    time: "HH:MM",
    "datetime-local": "YYYY-MM-DDTHH:MM",
    month: "YYYY-MM",
    week: "YYYY-Www",
    color: "#rrggbb",
  }),
);

/** Leaves room for the number of those left out, before the engine cuts the value. */
const LONGEST_OPTION_LIST = 360;
const SMALL_DRAWING = 100;

/**
 * @param {HTMLSelectElement} select
 * @returns {Attributes}
 */
function selectAttributes(select) {
  /** @type {(options: Iterable<HTMLOptionElement>, most: number) => string} */
  const list = (options, most) => {
    const texts = [...options].filter(({ hidden }) => !hidden).map(({ label }) => squeeze(label));
    let size = 0;
    const shown = texts.slice(0, most).filter((text, i) => (size += text.length + 2) <= LONGEST_OPTION_LIST || i === 0);
    if (shown.length < texts.length) shown.push(`+${texts.length - shown.length} more`);
    return shown.join(shown.some((text) => text.includes("|")) ? "; " : "|");
  };
  const chosen = select.multiple ? list(select.selectedOptions, 20) : select.selectedOptions[0]?.label;
  return [
    ["value", squeeze(chosen)],
    ["multiple", select.multiple && "true"],
    ["options", list(select.options, select.multiple || select.size > 1 ? 20 : 5)],
  ];
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @returns {Attributes}
 */
function fieldAttributes(field) {
  if (isToggle(field)) return [["checked", field.indeterminate ? "mixed" : String(field.checked)]];
  /** @type {Attributes} */
  const limits = ["min", "max", "step", "maxlength", "pattern", "accept"].map((name) => [
    name,
    attributeOf(field, name),
  ]);
  if (/^(button|submit|reset|image)$/.test(field.type)) return [];
  const files = field instanceof HTMLInputElement ? field.files : null;
  const value = files ? [...files].map((file) => file.name).join("|") : field.value;
  return [
    holdsSecret(field) ? ["filled", !!value && "true"] : ["value", value.slice(0, 4 * LONGEST_NAME)],
    ["format", INPUT_FORMATS.get(field.type)],
    ...limits,
    ["readonly", field.readOnly && "true"],
  ];
}

/**
 * The word by which a page with no ARIA marks its current tab, page or filter.
 * @param {Element} element
 */
function stateClassOf(element) {
  if (
    matchesSelector(
      element,
      "input, select, textarea, [aria-selected], [aria-current], [aria-pressed], [aria-checked], [aria-expanded]",
    )
  )
    return null;
  const parent = flatParent(element);
  const item = parent && tagOf(parent) === "li" ? attributeOf(parent, "class") : "";
  const word = /(?:^|\s|\bis-|--)(active|selected|current)(?:\s|$)/.exec(`${attributeOf(element, "class")} ${item}`);
  return word?.[1] ?? (oddClassesOf(element) || (item && parent && oddClassesOf(parent)));
}

/** @type {(element: Element) => boolean} */
function isSortable(element) {
  const list = /^(generic|listitem|row)$/.test(roleOf(element)) && flatParent(element);
  return !!list && isSortableList(list) && !!ownEvents(list);
}

/** @type {(element: Element) => boolean} A read-only field may look so, and still open its picker. */
const looksDisabled = (element) =>
  !(element instanceof HTMLInputElement) &&
  (lookOf(element)?.style.cursor === "not-allowed" ||
    /(^|\s)([a-z]+-+)*(?<!not-)disabled(\s|$)/i.test(attributeOf(element, "class") ?? ""));

/**
 * Whether a page has built an element to be a dropdown or a slider, and says so only by its classes.
 * @param {Element} element
 */
export function widgetKindOf(element) {
  if (roleOf(element) !== "generic") return null;
  const classes = attributeOf(element, "class") ?? "";
  if (/(slider|range)[-_]*(handle|thumb|knob)/i.test(classes)) return "slider";
  const hidesSelect = matchesSelector(element, ":has(> select), select + *");
  return hidesSelect || /(^|[\s_-])(dropdown|select|combobox)(-toggle|-trigger)?(\s|$)/i.test(classes)
    ? "dropdown"
    : null;
}

/**
 * @param {Element} element
 * @returns {Attributes}
 */
function stateAttributes(element) {
  /** @type {(name: string) => string | null} */
  const aria = (name) => attributeOf(element, `aria-${name}`);
  /** @type {(name: string) => string | null | false} */
  const unlessFalse = (name) => aria(name) !== "false" && aria(name);
  const sort = attributeOf(closestMatch(element, "[aria-sort]") ?? element, "aria-sort");
  const details = tagOf(element) === "summary" && parentNodeOf(element);
  const field = /** @type {HTMLInputElement} */ (element);
  const refused =
    matchesSelector(element, ":user-invalid") && (holdsSecret(element) ? "true" : field.validationMessage);
  return [
    ["value", aria("valuetext") ?? aria("valuenow")],
    ["min", aria("valuemin")],
    ["max", aria("valuemax")],
    ["checked", aria("checked")],
    ["pressed", aria("pressed")],
    ["selected", unlessFalse("selected")],
    ["current", unlessFalse("current")],
    ["class", stateClassOf(element)],
    ["sort", sort !== "none" && sort],
    ["expanded", details instanceof HTMLDetailsElement ? String(details.open) : aria("expanded")],
    ["required", (attributeOf(element, "required") !== null || aria("required") === "true") && "true"],
    ["invalid", refused || unlessFalse("invalid")],
    ["readonly", unlessFalse("readonly")],
    ["disabled", (isDisabled(element) || looksDisabled(element)) && "true"],
    ["submenu", roleOf(element) === "menuitem" && !aria("expanded") && !!unlessFalse("haspopup") && "true"],
    ["draggable", (attributeOf(element, "draggable") === "true" || isSortable(element)) && "true"],
    ["dropzone", takesDrops(element) && "true"],
    ["contenteditable", isEditor(element) && "true"],
    ["selection", selectionIn(element)],
  ];
}

/**
 * The words on the shapes at the two ends of a diagram's line.
 * @param {SVGGeometryElement} wire
 */
function endsOf(wire) {
  const names = [0, wire.getTotalLength()].map((length) => {
    const { x, y } = wire.getPointAtLength(length).matrixTransform(wire.getScreenCTM() ?? undefined);
    const shape = document.elementsFromPoint(x, y).find((other) => !isWire(other) && wordsNear(other));
    return shape ? wordsNear(shape) : "";
  });
  return names.every(Boolean) ? names.join(" to ") : "";
}

/** @type {(names: string[]) => string[]} Those that name an icon say the most. */
const iconsFirst = (names) => [
  ...new Set([...names.filter((name) => /(icon|^fa|^bi|^mdi|^lucide)-/i.test(name)), ...names]),
];

/**
 * The best that can be said of an element that has no name.
 * @param {Element} element
 * @returns {Attributes}
 */
function cluesAbout(element) {
  const inner = flatElements(element).slice(0, 6);
  const isShape = element instanceof SVGGeometryElement && !isWire(element);
  const box = lookOf(element)?.box;
  const icon = inner.map(
    (part) =>
      attributeOf(part, "data-testid") ??
      attributeOf(part, "data-icon") ??
      (tagOf(part) === "use" ? attributeOf(part, "href") : null),
  );
  /** @type {Attributes} */
  const clues = [
    [
      "label",
      /^(input|select|textarea)$/.test(tagOf(element))
        ? ""
        : pictureNameOf(element) || tooltipOf(element) || squeeze(inner.map(drawnTextOf).join("")),
    ],
    ["joins", isWire(element) ? endsOf(element) : ""],
    ["date", attributeOf(element, "data-date") ?? attributeOf(element, "data-time")],
    ["name", attributeOf(element, "name")],
    ["id", attributeOf(element, "id")],
    ["icon", icon.find(Boolean)],
    ["href", attributeOf(element, "href")?.replace(/^(#|javascript:.*)$/, "")],
    [
      "class",
      iconsFirst(squeeze(inner.map((part) => attributeOf(part, "class")).join(" ")).split(" "))
        .filter((name) => !/^(css|sc|jsx|svelte)-|-root$/.test(name))
        .slice(0, 3)
        .join(" "),
    ],
  ];
  return [
    ...clues.filter(([, value]) => value).slice(0, 1),
    ["color", inner.length === 1 && oddColorOf(element)],
    ["size", isShape && box && `${Math.round(box.width)}x${Math.round(box.height)}`],
  ];
}

/**
 * Where a shape or a word is in a small drawing, whose order in the document says nothing of that.
 * @param {Element} element
 */
function centerOf(element) {
  const isDrawn = element instanceof SVGTextElement || (element instanceof SVGGeometryElement && !isWire(element));
  const box = isDrawn && !element.ownerSVGElement?.getElementsByTagName("*")[SMALL_DRAWING] && lookOf(element)?.box;
  return box && `${Math.round((box.left + box.right) / 2)},${Math.round((box.top + box.bottom) / 2)}`;
}

/**
 * The title of the column that a grid's cell is in, which is the one drawn above it.
 * @param {Element} cell
 */
function columnOf(cell) {
  const box = isGridCell(cell) && lookOf(cell)?.box;
  if (!box) return "";
  const headers = closestMatch(cell, "[role=grid], [role=treegrid]")?.querySelectorAll("[role=columnheader], thead th");
  const above = [...(headers ?? [])].findLast((header) => {
    const other = lookOf(header)?.box;
    return other && Math.abs(other.left - box.left) < 4 && other.width;
  });
  return above ? textIn(above) : "";
}

/**
 * @param {Element} element
 * @param {string} text What its line already says.
 * @param {boolean} hasContent Whether lines follow that belong to it.
 * @returns {string[]} Names and values in turn.
 */
export function attributesToShow(element, text, hasContent) {
  const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
  const unseen = !text && !hasContent && !isField && /^(button|link|tab|menuitem)$/.test(roleOf(element));
  const toggle = /** @type {HTMLInputElement | null} */ (toggleBehind(element));
  /** @type {Attributes} */
  const names = [
    ["label", labelOf(element) || (toggle && labelOf(toggle)) || (unseen && textIn(element))],
    ["placeholder", placeholderOf(element)],
    ["title", attributeOf(element, "title")],
    ["alt", attributeOf(element, "alt")],
  ];
  const named = names.filter(
    ([, value], i) => value && squeeze(value) !== text && names.findIndex((other) => other[1] === value) === i,
  );
  const role = attributeOf(element, "role");
  const column = columnOf(element);
  /** @type {Attributes} */
  const all = [
    ["type", element instanceof HTMLInputElement && element.type !== "text" && element.type],
    ["role", column ? null : role !== tagOf(element) && role !== "presentation" && role !== "none" && role],
    ["widget", widgetKindOf(element)],
    ["column", column],
    ["color", element instanceof SVGTextElement && oddColorOf(element)],
    ["center", !named.length && !hasContent && centerOf(element)],
    ...(named.length || text || hasContent ? named : cluesAbout(element)),
    ...(isField
      ? hasContent && element instanceof HTMLTextAreaElement
        ? []
        : fieldAttributes(element)
      : element instanceof HTMLSelectElement
        ? selectAttributes(element)
        : []),
    ...stateAttributes(element),
    ["moving", movesByItself(element) && "true"],
    ...(toggle ? fieldAttributes(toggle) : []),
  ];
  const seen = new Set();
  return all.flatMap(([name, value]) => (value && !seen.has(name) && seen.add(name) ? [name, value] : []));
}

/**
 * How much a scroller hides on each side, in screens.
 * @param {Element} scroller
 */
export function scrollExtent(scroller) {
  const { scrollTop, scrollLeft, clientHeight, clientWidth } = scroller;
  const style = getComputedStyle(scroller);
  const isPage = scroller === (document.scrollingElement ?? document.documentElement);
  const { across, down } = isPage ? { across: !isViewportLocked("overflowX"), down: true } : (lookOf(scroller) ?? {});
  const spareY = down ? Math.max(0, scroller.scrollHeight - clientHeight) : 0;
  const spareX = across ? Math.max(0, scroller.scrollWidth - clientWidth) : 0;
  const above = scrollTop < 0 || style.flexDirection === "column-reverse" ? spareY + scrollTop : scrollTop;
  const left = scrollLeft < 0 || style.direction === "rtl" ? spareX + scrollLeft : scrollLeft;
  /** @type {(pixels: number, size: number, least: number) => number} */
  const screens = (pixels, size, least) =>
    pixels < least ? 0 : Math.max(0.1, Math.round((pixels / (size || 1)) * 10) / 10);
  return {
    above: screens(above, clientHeight, 2),
    below: screens(spareY - above, clientHeight, 2),
    left: screens(left, clientWidth, 20),
    right: screens(spareX - left, clientWidth, 20),
  };
}
