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
import { searchMasked, seenAs } from "../../core/masking.js";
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
 * Whether an option starts with these words. It may go on with a description, on a second line or
 * after a comma, a dash or a bracket.
 * @param {Element} option
 * @param {string} wanted In lower case.
 */
function startsWithWords(option, wanted) {
  return [rowTexts(option)[0] ?? "", choiceOf(option).text]
    .map((text) => seenAs(text)?.toLowerCase())
    .some((text) => text?.startsWith(wanted) && /^($|, | [-(\u2013\u2014])/.test(text.slice(wanted.length)));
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
  // A text that has not been masked yet matches nothing, and the search is run again.
  /** @type {(choice: Choice) => Choice} */
  const masked = (choice) => ({
    ...choice,
    text: seenAs(choice.text) ?? "\n",
    value: choice.value && (seenAs(choice.value) ?? "\n"),
  });
  const choices = choicesOf(options).map(masked);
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
  const alike = options.filter((option) => masked(choiceOf(option)).text.toLowerCase() === wanted.toLowerCase());
  if (new Set(alike.map((option) => choiceOf(option).value)).size === 1) return alike[0];
  const partial = options.filter((option) => loosely && startsWithWords(option, wanted.toLowerCase()));
  return partial.length === 1 ? partial[0] : null;
}

/**
 * What to choose. While secrets are loaded it also comes masked, as the options are then seen.
 * @typedef {{text: string, masked?: string | null, mayAsk: boolean}} Wish
 */

/**
 * @template T
 * @param {Wish} wish
 * @param {(text: string) => T | null} match
 * @returns {{found?: T | null, unmasked?: string[]}} `unmasked` asks for another call: see masking.js.
 */
function matchWish({ text, masked, mayAsk }, match) {
  const isMasked = typeof masked === "string";
  const [found, unmasked] = searchMasked(isMasked, () => match(text) ?? (isMasked ? match(masked) : null));
  return unmasked.length && mayAsk ? { unmasked } : { found };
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
 * @param {Wish} wish
 */
export function chooseNative(index, wish) {
  const select = /** @type {HTMLSelectElement} */ (nativeSelectOf(resolveIndex(index)));
  if (isDisabled(select)) throw new Error("is disabled");
  const options = [...select.options].filter((option) => !option.hidden);
  const { found: chosen, unmasked } = matchWish(wish, (text) => {
    const whole = matchOption(options, text, false);
    const each =
      whole || !select.multiple ? [whole] : text.split(/[,|;]/).map((part) => matchOption(options, part, false));
    return each.every((option) => option !== null) ? each : null;
  });
  if (!chosen) return { missing: true, unmasked };
  for (const option of chosen)
    if (choiceOf(option).disabled) throw new Error(`has the option "${choiceOf(option).text}", but it is disabled`);
  select.focus();
  const before = select.value;
  // A menu of commands goes back to its caption once it has run one. A form's field is no menu.
  const isField = select.multiple || select.required || !!(select.name && select.form);
  const isMenu = !isField && select.selectedIndex === 0 && (!before || select.options[0].disabled);
  for (const option of chosen) option.selected = true;
  announceChange(select);
  if (!isMenu && select.isConnected && chosen.some((option) => option.isConnected && !option.selected))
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

/** @type {{seen: Map<string, Choice>, deadline: number, step: number}} How far searchDropdown() has come. */
let progress = { seen: new Map(), deadline: 0, step: 0 };

/**
 * Looks through an open dropdown, scrolling a list that draws only the options in view.
 * @param {number} index
 * @param {Wish | null} wish Null to list them all.
 * @param {boolean} resumes It goes on from where it asked for texts to be masked.
 */
export async function searchDropdown(index, wish, resumes) {
  const control = elementAt(index) ?? document.documentElement;
  if (!resumes) progress = { seen: new Map(), deadline: Date.now() + 3500, step: 0 };
  const { seen, deadline } = progress;
  for (; ; progress.step++) {
    const options = optionsOf(control, true).filter(
      (option) => lookOf(option) && !(option instanceof HTMLOptionElement),
    );
    for (const choice of options.map(choiceOf)) seen.set(choice.text, choice);
    const { found = null, unmasked } = wish ? matchWish(wish, (text) => matchOption(options, text, true)) : {};
    if (unmasked) return { unmasked };
    sought = found;
    const scroller = flatClosest(options[0] ?? null, (at) => lookOf(at)?.scrolls);
    const drawn = options.reduce((height, option) => height + boxOf(option).height, 0);
    if (sought || !scroller || drawn > 0.7 * scroller.scrollHeight || Date.now() > deadline) break;
    const { scrollTop } = scroller;
    scroller.scrollTo({
      top: progress.step === 0 && scrollTop > 0 ? 0 : scrollTop + scroller.clientHeight,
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
