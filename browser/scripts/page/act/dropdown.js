// Native selects, and the dropdowns that pages build from ARIA roles.

import {
  attributeOf,
  boxOf,
  deepActiveElement,
  flatClosest,
  flatContains,
  flatElements,
  flatParent,
  matchesSelector,
  referencedBy,
  squeeze,
} from "../../core/dom.js";
import { isDisabled, nameOf, readableTextIn, roleOf, rowTexts } from "../../core/meaning.js";
import { elementAt, register } from "../../core/registry.js";
import { forgetLooks, isShown, lookOf, overlaps } from "../../core/visibility.js";
import { isFieldDrawn } from "../observe/controls.js";
import { announceChange, noteSetValue } from "./pickers.js";
import { nextFrame } from "./settle.js";
import { resolveIndex } from "./target.js";
import { isTextField } from "./typing.js";

const OPTION_ROLES = /^(option|menuitem|menuitemradio|menuitemcheckbox|treeitem)$/;

/** @typedef {{text: string, value?: string, selected: boolean, disabled: boolean}} Choice */

/** @type {WeakSet<Element>} What could be seen before a dropdown was opened. */
let shownBeforeOpening = new WeakSet();
/** @type {Element | null} */
let focusedBeforeOpening = null;

/** @param {Element} element */
function nativeSelectOf(element) {
  const control = element instanceof HTMLLabelElement ? element.control : element;
  return control instanceof HTMLSelectElement ? control : null;
}

/**
 * @param {Element} option
 * @returns {Choice}
 */
function choiceOf(option) {
  if (option instanceof HTMLOptionElement) {
    return {
      text: squeeze(option.label || option.value),
      value: option.value,
      selected: option.selected,
      disabled: matchesSelector(option, ":disabled"),
    };
  }
  const selected = matchesSelector(option, '[aria-selected="true"], [aria-checked="true"]');
  return {
    text: readableTextIn(option) || nameOf(option),
    value: attributeOf(option, "data-value") ?? undefined,
    selected,
    disabled: isDisabled(option),
  };
}

/**
 * Options that read the same are told apart by their groups: "Paris (France)".
 * @param {Element[]} options
 */
function choicesOf(options) {
  const choices = options.map(choiceOf);
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { text } of choices) counts.set(text, (counts.get(text) ?? 0) + 1);
  return choices.map((choice, i) => {
    const group = options[i].parentElement;
    return group instanceof HTMLOptGroupElement && counts.get(choice.text) !== 1
      ? { ...choice, text: `${choice.text} (${squeeze(group.label)})` }
      : choice;
  });
}

/**
 * The option with a text or a value. Letter case counts only to break a tie, and part of a text only
 * where `loosely` allows it and no other option has that part.
 * @template {Element} Option
 * @param {Option[]} options
 * @param {string} text
 * @param {boolean} loosely
 */
function matchOption(options, text, loosely) {
  const wanted = squeeze(text);
  const choices = choicesOf(options);
  /** @type {((choice: Choice) => boolean)[]} */
  const tests = [
    (choice) => choice.text === wanted,
    (choice) => choice.text.toLowerCase() === wanted.toLowerCase(),
    (choice) => choice.value?.toLowerCase() === wanted.toLowerCase(),
  ];
  for (const test of tests) {
    const found = options.filter((_, i) => test(choices[i]));
    if (found.length) return found.find((option) => !choiceOf(option).disabled) ?? found[0];
  }
  // Groups may repeat one option, such as a common country.
  const alike = options.filter((option) => choiceOf(option).text.toLowerCase() === wanted.toLowerCase());
  if (new Set(alike.map((option) => choiceOf(option).value)).size === 1) return alike[0];
  // An option may go on with a description: on a second line, or after a comma, a dash or a bracket.
  /** @type {(whole: string) => boolean} */
  const leads = (whole) =>
    whole.toLowerCase().startsWith(wanted.toLowerCase()) &&
    /^($|, | [-(\u2013\u2014])/.test(whole.slice(wanted.length));
  const partial = options.filter((option) => loosely && [rowTexts(option)[0] ?? "", choiceOf(option).text].some(leads));
  return partial.length === 1 ? partial[0] : null;
}

/**
 * The options that belong to a control: its own, those that it names, or those that opening it showed.
 * @param {Element} control
 * @param {boolean} opened
 */
function optionsOf(control, opened) {
  /** @type {(root: Element) => Element[]} */
  const within = (root) => flatElements(root).filter((element) => OPTION_ROLES.test(roleOf(element)));
  const owners = [
    control,
    ...flatElements(control).slice(1, 20),
    flatClosest(control, (at) => roleOf(at) === "combobox") ?? control,
  ];
  const lists = owners.flatMap((owner) =>
    ["aria-controls", "aria-owns", "list"].flatMap((name) => referencedBy(owner, name)),
  );
  const own = [...new Set([control, ...lists].flatMap(within))];
  // A list of no size is only for screen readers, and the options that are drawn are elsewhere.
  const isDrawn = own.some((option) => isShown(option) || option instanceof HTMLOptionElement);
  if (!opened || isDrawn) return own;
  const appeared = flatElements().filter(
    (element) =>
      !shownBeforeOpening.has(element) && isOptionLike(element) && isShown(element) && !liesOn(element, control),
  );
  const proper = appeared.filter((element) => OPTION_ROLES.test(roleOf(element)));
  if (proper.length) return proper;
  const plain = appeared.filter((element) => !appeared.some((other) => other !== element && element.contains(other)));
  return plain.length || attributeOf(control, "aria-expanded") !== "true"
    ? plain
    : within(document.documentElement).filter(isShown);
}

/** @type {(element: Element, control: Element) => boolean} It then shows what was typed or chosen. */
const liesOn = (element, control) => !OPTION_ROLES.test(roleOf(element)) && overlaps(boxOf(element), boxOf(control), 4);

/** @type {(element: Element) => boolean} */
const isOptionLike = (element) =>
  OPTION_ROLES.test(roleOf(element)) ||
  (roleOf(element) !== "alert" &&
    matchesSelector(element, 'li, a, [data-value], [class*="option"], [class*="item"], [title], [style*="pointer"]'));

/**
 * What kind of dropdown an element is, and the options that can be read without opening it.
 * @param {number} index
 */
export function inspectDropdown(index) {
  const element = resolveIndex(index);
  const select = nativeSelectOf(element);
  if (select)
    return {
      kind: "native",
      options: choicesOf([...select.options].filter((option) => !option.hidden)),
    };
  const options = optionsOf(element, false);
  const editable = isTextField(element) && !element.readOnly;
  if (editable && /** @type {HTMLInputElement} */ (element).list)
    return { kind: "suggestions", options: options.map(choiceOf) };
  // Pressing something else to see whether it opens could do anything.
  const declared =
    /^(combobox|listbox|menu)$/.test(roleOf(element)) ||
    matchesSelector(element, "[aria-haspopup], [aria-expanded], [aria-controls], [aria-autocomplete]");
  const likely = /select|dropdown|combo|picker/i.test(
    `${attributeOf(element, "class")} ${attributeOf(element, "id")} ${attributeOf(flatParent(element) ?? element, "class")}`,
  );
  const standsIn = [element, flatParent(element)].some(
    (at) => at?.previousElementSibling instanceof HTMLSelectElement && !isFieldDrawn(at.previousElementSibling),
  );
  if (!options.length && !declared && !likely && !standsIn && !editable && !element.querySelector('[role="combobox"]'))
    throw new Error("is not a dropdown: click it instead");
  // A closed one may show what has been chosen as an option.
  const expanded = attributeOf(element, "aria-expanded");
  const open =
    expanded === "true" || options.some((option) => isShown(option) && !(expanded && choiceOf(option).selected));
  shownBeforeOpening = new WeakSet(open ? [] : flatElements().filter((other) => isOptionLike(other) && isShown(other)));
  focusedBeforeOpening = open ? null : deepActiveElement();
  return { kind: "custom", open, editable, options: options.map(choiceOf) };
}

/**
 * Chooses in a native select. One that takes several is added to, and also takes a list.
 * @param {number} index
 * @param {string} text
 */
export function chooseNative(index, text) {
  const select = /** @type {HTMLSelectElement} */ (nativeSelectOf(resolveIndex(index)));
  if (isDisabled(select)) throw new Error("is disabled");
  const options = [...select.options].filter((option) => !option.hidden);
  const whole = matchOption(options, text, false);
  const chosen =
    whole || !select.multiple ? [whole] : text.split(/[,|;]/).map((part) => matchOption(options, part, false));
  for (const option of chosen) {
    if (!option) return { missing: true };
    if (choiceOf(option).disabled) throw new Error(`has the option "${choiceOf(option).text}", but it is disabled`);
  }
  select.focus();
  const before = select.value;
  // A menu of commands goes back to its caption once it has run one. A form's field is no menu.
  const isField = select.multiple || select.required || !!(select.name && select.form);
  const isMenu = !isField && select.selectedIndex === 0 && (!before || select.options[0].disabled);
  for (const option of chosen) if (option) option.selected = true;
  announceChange(select);
  if (!isMenu && select.isConnected && chosen.some((option) => option?.isConnected && !option.selected))
    throw new Error("did not keep that option: the page changed it back");
  return {
    heard: noteSetValue(select, before),
    isMenu,
    selected:
      select.multiple || !chosen[0]?.selected
        ? [...select.selectedOptions].map((option) => choiceOf(option).text).join(", ")
        : undefined,
  };
}

/**
 * Looks through an open dropdown, scrolling a list that draws only the options in view.
 * @param {number} index
 * @param {string | null} text Null to list them all.
 */
export async function searchDropdown(index, text) {
  const control = elementAt(index) ?? document.documentElement;
  /** @type {Map<string, Choice>} */
  const seen = new Map();
  const deadline = Date.now() + 3500;
  for (let step = 0; ; step++) {
    const options = optionsOf(control, true).filter(
      (option) => lookOf(option) && !(option instanceof HTMLOptionElement),
    );
    for (const choice of options.map(choiceOf)) seen.set(choice.text, choice);
    sought = text === null ? null : matchOption(options, text, true);
    const scroller = flatClosest(options[0] ?? null, (at) => lookOf(at)?.scrolls);
    const drawn = options.reduce((height, option) => height + boxOf(option).height, 0);
    if (sought || !scroller || drawn > 0.7 * scroller.scrollHeight || Date.now() > deadline) break;
    const { scrollTop } = scroller;
    scroller.scrollTo({
      top: step === 0 && scrollTop > 0 ? 0 : scrollTop + scroller.clientHeight,
      behavior: "instant",
    });
    if (scroller.scrollTop === scrollTop) break;
    await nextFrame();
    await nextFrame();
    forgetLooks();
  }
  const focused = deepActiveElement();
  const searches =
    isTextField(focused) && !focused.readOnly && (focused !== focusedBeforeOpening || flatContains(control, focused));
  return { found: !!sought, options: [...seen.values()], searches };
}

/** @type {Element | null} */
let sought = null;

/** Gives an index to the option that searchDropdown() found. */
export function registerSought() {
  if (!sought?.isConnected) throw new Error("lost the option before it could be chosen");
  const { text, selected, disabled } = choiceOf(sought);
  if (disabled) throw new Error(`has the option "${text}", but it is disabled`);
  // In a list that takes several, a press would take it off again.
  const kept = selected && !!sought.closest('[aria-multiselectable="true"]');
  return { index: register(sought), kept, text };
}
