// Readying a field for the keyboard, and reading back what it took.

const KEY_EVENTS = /\b(keydown|keypress|keyup|input|beforeinput|textinput) /;

/** @typedef {HTMLInputElement | HTMLTextAreaElement} TextField */

/** @type {(element: Element | null) => element is TextField} */
const isTextField = (element) =>
  element instanceof HTMLTextAreaElement ||
  (element instanceof HTMLInputElement &&
    /^(text|search|email|url|tel|password|number)$/.test(element.type));

/** @type {(element: Element | null) => boolean} */
const takesText = (element) =>
  isTextField(element) || (element instanceof HTMLElement && (element.isContentEditable || !!editContextOf(element)));

/** @type {(element: Element) => element is HTMLInputElement} */
const isPicker = (element) =>
  element instanceof HTMLInputElement &&
  (INPUT_FORMATS.has(element.type) || element.type === "range");

/** @type {(field: Element) => string} */
const valueOfField = (field) =>
  isTextField(field) ? field.value : (editContextOf(field)?.text ?? /** @type {HTMLElement} */ (field).innerText);

/**
 * The field that an element is, labels or wraps.
 * @param {Element} element
 */
function fieldOf(element) {
  if (takesText(element) || isPicker(element)) return element;
  if (element instanceof HTMLLabelElement && element.control) return element.control;
  const inner = flatElements(element).filter(
    (other) => (isTextField(other) || isEditor(other) || isPicker(other)) && lookOf(other),
  );
  return inner.length === 1 ? inner[0] : null;
}

/**
 * How text gets into an element: "set" by script, "select", "step" by arrow keys, by "keys", or by
 * keys after a "press" or a "double" one; where no listener could tell, "focus" stands in for the press.
 * @param {number} index
 */
function planTyping(index) {
  const element = resolveIndex(index);
  const field = fieldOf(element);
  if (isDisabled(field ?? element)) throw new Error("is disabled");
  if (element instanceof HTMLSelectElement) return "select";
  if (isFileInput(element)) throw new Error("takes a file, not text: use upload_file");
  if (!field && /^(slider|spinbutton)$/.test(roleOf(element)) && attributeOf(element, "aria-valuenow"))
    return "step";
  // A press may make a box editable, but must not work a button or a link.
  if (
    !field &&
    /^(button|link|checkbox|radio|switch|tab|option|slider|menuitem.*)$/.test(roleOf(element))
  ) {
    throw new Error(`is a ${roleOf(element)}, which takes no text`);
  }
  if (field && isPicker(field)) return "set";
  if (!field && [element, flatParent(element)].some((at) => at && /\b(dbl|double)click /.test(listenedEvents(at))))
    return "double";
  if (field && field === deepActiveElement()) return "keys";
  return isTextField(field) && !pageHears(field, /\b(mouse|pointer|touch|click|focus)/)
    ? "focus"
    : "press";
}

/**
 * What is being typed, and the fields that have received some of it.
 * @type {{field: Element, before: string, around: string, secret: boolean, touched: boolean, receivers: Set<Element>, stop: AbortController} | null}
 */
let typing = null;

/**
 * Whether the page listens for some events on a field or anywhere above it.
 * @param {Element} field
 * @param {RegExp} events
 */
function pageHears(field, events) {
  /** @type {EventTarget[]} */
  const path = [window, document];
  for (let /** @type {Element | null} */ at = field; at; at = flatParent(at))
    path.push(at, ...(shadowOf(at) ? [/** @type {ShadowRoot} */ (shadowOf(at))] : []));
  return path.some((target) => events.test(listenedEvents(target)));
}

/**
 * The text of the widget that a field is the only one in. A tag box or a code editor empties its
 * field, and draws what was typed there.
 * @param {Element} field
 */
function textAround(field) {
  let widget = field;
  for (let level = 0; level < 3; level++) {
    const parent = flatParent(widget);
    if (!parent || /^(body|form)$/.test(tagOf(parent)) || parent.getElementsByTagName("*")[500]) break;
    if (parent.querySelectorAll("input:not([type=hidden]), textarea").length > 1) break;
    widget = parent;
  }
  return widget !== field && widget instanceof HTMLElement ? widget.innerText : "";
}

/**
 * Whether each word that a field has given up is newly shown around it, and not in a message about
 * it: its line says nothing else, or only what a line said before.
 * @param {{field: Element, around: string}} typed
 * @param {string} text
 */
function isDrawnAround({ field, around }, text) {
  const rest = isTextField(field) ? field.value : valueOfField(field).replace(/[\n\u200b]+$/, "");
  const words = text.endsWith(rest) && text.slice(0, text.length - rest.length).match(/[\p{L}\p{N}]+/gu);
  if (!words) return false;
  const longestFirst = new RegExp([...words].sort((a, b) => b.length - a.length).join("|"), "g");
  /** @type {(line: string) => string} Less line numbers, and the button that takes a tag off. */
  const remainder = (line) =>
    line.replace(/remove( item)?|delete|close|cancel|clear/gi, "").replace(longestFirst, "").replace(/[\P{L}x]/gu, "");
  const familiar = new Set(["", ...around.split("\n").map(remainder)]);
  const now = textAround(field);
  const drawn = now.split("\n").filter((line) => familiar.has(remainder(line))).join("\n");
  /** @type {(word: string) => boolean} */
  const isNew = (word) => now.split(word).length > around.split(word).length;
  return words.every((word) => drawn.includes(word)) && words.some(isNew);
}

/**
 * Gives the focus to an element's field, or accepts the field that a press on it has focused.
 * @param {number} index
 * @param {boolean} secret
 * @param {boolean} pressed
 * @param {boolean} clear
 */
async function beginTyping(index, secret, pressed, clear) {
  const element = elementAt(index);
  const own = element?.isConnected ? fieldOf(element) : null;
  if (pressed && (own !== deepActiveElement() || (isTextField(own) && own.readOnly)))
    await nextFrame();
  forgetLooks();
  const active = deepActiveElement();
  const handedOver = active !== focusBeforePress && takesText(active);
  if (!handedOver && own instanceof HTMLElement) own.focus();
  const field = deepActiveElement();
  if (
    !field ||
    !takesText(field) ||
    (!handedOver && !(own && (flatContains(own, field) || flatContains(field, own))))
  ) {
    throw new Error(own ? "does not take the keyboard's focus" : "takes no text");
  }
  if ((isTextField(field) && field.readOnly) || attributeOf(field, "aria-readonly") === "true")
    throw new Error("is read-only");
  typing?.stop.abort();
  const current = (typing = {
    field,
    before: valueOfField(field),
    around: textAround(field),
    secret,
    touched: /** @type {boolean} */ (false),
    receivers: new Set([field]),
    stop: new AbortController(),
  });
  if (secret) secretFields.add(field);
  const note = () => {
    current.touched ||= valueOfField(field) !== current.before;
    const receiver = deepActiveElement();
    if (!receiver || !takesText(receiver)) return;
    current.receivers.add(receiver);
    if (secret) secretFields.add(receiver);
  };
  for (const type of ["keydown", "beforeinput"])
    addEventListener(type, note, { capture: true, signal: current.stop.signal });
  const heard = !isTextField(field) || pageHears(field, KEY_EVENTS);
  const selected = clear && !heard && isTextField(field) && !!field.value;
  if (selected) field.select();
  return {
    origin: self.origin,
    selected,
    // A field that cannot be seen only passes keys on, and says nothing of what its editor holds.
    empty:
      isShown(field) &&
      !current.before.trim() &&
      (!isTextField(field) || (!current.before && !field.validity.badInput)),
    heard,
    lineBreak: isTextField(field) ? "text" : pageHears(field, /\bkey/) ? "shifted" : "enter",
    oneLine: field instanceof HTMLInputElement,
    boxed: isTextField(field) && field.maxLength > 0 && field.maxLength <= 4,
  };
}

/** @type {Element | null} */
let focusBeforePress = null;

/**
 * Plans the typing, and begins it if the engine has nothing to do or to check first.
 * @param {number} index
 * @param {boolean} secret
 * @param {boolean} clear
 */
async function prepareTyping(index, secret, clear) {
  focusBeforePress = deepActiveElement();
  let method = planTyping(index);
  const how = { attempt: 0, guard: false, disabledOk: false, steady: false, coveredOk: false };
  if (method === "focus" && window === top && !(await aimAt(index, how)).problem) method = "keys";
  const begins = method === "keys" && !secret;
  const field = begins ? await beginTyping(index, false, false, clear) : undefined;
  return { method, origin: self.origin, field };
}

/**
 * Lets the page react to a key, then tells whether the focus is still on a field of this frame.
 * @param {boolean} patient
 */
async function keepsFocus(patient) {
  await (patient ? nextFrame() : nextTask());
  return takesText(deepActiveElement()) && document.hasFocus();
}

/**
 * keepsFocus(), then a key that is pressed by script in the same task. The browser's own keys go to
 * whichever frame has the focus when they arrive.
 * @param {boolean} patient
 * @param {string} key
 */
async function pressKeyInFrame(patient, key) {
  if (!(await keepsFocus(patient))) return false;
  const code = key.codePointAt(0) ?? 0;
  const keyCode = /^[a-z\d ]$/i.test(key) ? key.toUpperCase().charCodeAt(0) : 0;
  const init = { bubbles: true, cancelable: true, composed: true, view: window };
  /** @type {(event: Event) => boolean} */
  const goesOn = (event) => !!deepActiveElement()?.dispatchEvent(event);
  if (
    (key < " " ||
      (goesOn(new KeyboardEvent("keydown", { ...init, key, keyCode, which: keyCode })) &&
        goesOn(new KeyboardEvent("keypress", { ...init, key, keyCode: code, charCode: code, which: code })))) &&
    goesOn(new InputEvent("beforeinput", { ...init, inputType: "insertText", data: key }))
  )
    document.execCommand("insertText", false, key);
  if (key >= " ") goesOn(new KeyboardEvent("keyup", { ...init, key, keyCode, which: keyCode }));
  return true;
}

/**
 * Edits the field as typing would, in one task, so that no other frame can take the focus first.
 * @param {string} text
 * @param {boolean} clear
 */
function insertInField(text, clear) {
  const field = /** @type {TextField} */ (typing?.field);
  field.focus();
  if (deepActiveElement() !== field) throw new Error("does not keep the keyboard's focus");
  if (clear) field.select();
  else getSelection()?.modify("move", "forward", "documentboundary");
  return document.execCommand("insertText", false, text);
}

/** @type {(text: string) => string} */
const essenceOf = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{Extended_Pictographic}]/gu, "");

/**
 * The value of a count or a price; NaN for anything else, such as a date or a telephone number.
 * @param {string} text
 */
function amountIn(text) {
  const [, whole, cents = "0"] = /^\p{Sc}? ?(-?\d{1,6})(?:[.,](\d\d?))?\s?[\p{Sc}%]?$/u.exec(text) ?? [];
  return Number(`${whole}.${cents}`);
}

/**
 * Whether what a field holds is the wanted text in another format.
 * @param {string} held
 * @param {string} wanted
 */
function isReformatted(held, wanted) {
  const numeric = /^-?\d+(\.\d+)?$/.test(wanted);
  if (
    numeric &&
    Number(held.replace(/[^\d.-]/g, "") || NaN) === Number(wanted) &&
    !/^0\d/.test(wanted)
  )
    return true;
  // Losing a sign or a point makes another number.
  if (
    numeric &&
    ((wanted.startsWith("-") && !/[-\u2212(]/.test(held)) ||
      (wanted.includes(".") && !/[.,]/.test(held)))
  )
    return false;
  const [amount, heldAmount] = [wanted, held].map(amountIn);
  if (Math.abs(amount - heldAmount) > 0 || (/\S@\S/.test(wanted) && !held.includes("@"))) return false;
  if (!essenceOf(wanted)) return wanted.trim() ? held.includes(wanted.trim()) : !essenceOf(held);
  return essenceOf(held).includes(essenceOf(wanted));
}

/**
 * Whether the focus was taken from a field, and not passed on as between the parts of a code or a date.
 * @param {Element} field
 */
function wasLeftEarly(field) {
  const value = valueOfField(field);
  return isTextField(field) && value.length > 1 && field.maxLength < 0 && /\p{L}/u.test(value);
}

/**
 * Whether fields are the boxes of one key or account number: side by side, and filled alike.
 * @param {Element[]} fields
 */
function areEvenBoxes(fields) {
  const sizes = fields.map((field) => valueOfField(field).length);
  const { top } = boxOf(fields[0]);
  return (
    fields.every((field) => Math.abs(boxOf(field).top - top) < 4) &&
    sizes.every((size, i) => size === sizes[0] || (i === sizes.length - 1 && size < sizes[0]))
  );
}

/**
 * @param {string} text
 * @param {boolean} cleared
 * @param {boolean} last
 * @returns {{verdict: "exact" | "reformatted" | "moved" | "strayed" | "refused" | "gone", value?: string, fields?: number, garbled?: boolean}}
 */
function readBack(text, cleared, last) {
  if (!typing) return { verdict: "gone" };
  const { field, before, around, secret, touched, receivers, stop } = typing;
  if (last) {
    stop.abort();
    typing = null;
  }
  const present = [...receivers].filter((receiver) => receiver.isConnected);
  if (!present.length) return { verdict: "gone" };
  const value = present.map(valueOfField).join("");
  const wanted = (cleared ? "" : before) + text;
  /** @type {(raw: string) => string} */
  const plain = (raw) =>
    isTextField(field)
      ? raw
      : raw
          .replace(/[\u200b\ufeff]/g, "")
          .trim()
          .replace(/\s+/g, (gap) => (gap.includes("\n") ? "\n" : " "));
  const cut =
    isTextField(field) &&
    present.length === 1 &&
    value.length === field.maxLength &&
    wanted.length > value.length &&
    wanted.startsWith(value);
  const ignored = !touched && value === before && essenceOf(value) !== essenceOf(wanted) && amountIn(value) !== amountIn(wanted);
  const literal = field instanceof HTMLInputElement && field.type === "password";
  const verdict = present.slice(0, -1).some(wasLeftEarly) && !areEvenBoxes(present)
    ? "strayed"
    : plain(value) === plain(wanted)
      ? "exact"
      : !cut && !ignored && !literal && isReformatted(value, wanted)
        ? "reformatted"
        : isDrawnAround({ field, around }, text) ? "moved" : "refused";
  return {
    verdict,
    value: secret || present.some(holdsSecret) ? undefined : value.slice(0, LONGEST_NAME),
    fields: present.length,
    garbled: !!value && !cut && present.length === 1,
  };
}

/** @param {Element} field */
function announceChange(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @type {{field: HTMLInputElement | HTMLSelectElement, before: string} | null} */
let lastSet = null;

/**
 * Remembers a change for valueWasUndone(), and tells whether any listener could undo it.
 * @param {HTMLInputElement | HTMLSelectElement} field
 * @param {string} before
 */
function noteSetValue(field, before) {
  lastSet = { field, before };
  return field.value !== before && pageHears(field, /\b(input|change) /);
}

function valueWasUndone() {
  return !!lastSet?.field.isConnected && lastSet.field.value === lastSet.before;
}

/**
 * Brings the spellings that cannot be mistaken into the one that a picker takes.
 * @param {string} type
 * @param {string} text
 */
function pickerSpelling(type, text) {
  if (type === "color")
    return text
      .replace(/^#?(\w)(\w)(\w)$/, "#$1$1$2$2$3$3")
      .replace(/^(?=[\da-f]{6}$)/i, "#")
      .toLowerCase();
  if (type === "datetime-local") return text.replace(" ", "T");
  const [, hour, rest, half] =
    (type === "time" && /^(\d\d?)(:\d\d(?::\d\d)?) ?([ap])?\.?m?\.?$/i.exec(text)) || [];
  if (!hour) return text;
  return (
    String(half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : hour).padStart(2, "0") + rest
  );
}

/**
 * Sets a date, time, colour or range input, whose widgets take no plain typing.
 * @param {number} index
 * @param {string} text
 * @param {boolean} secret
 */
function setPicker(index, text, secret) {
  const field = /** @type {HTMLInputElement} */ (fieldOf(resolveIndex(index)));
  if (field.readOnly) throw new Error("is read-only");
  const wanted = pickerSpelling(field.type, text.trim());
  const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
  trial.value = wanted;
  if (field.type === "range" && (!wanted || Number(trial.value) !== Number(wanted))) {
    throw new Error(
      `takes a number from ${field.min || 0} to ${field.max || 100}, in steps of ${field.step || 1}`,
    );
  }
  if (
    field.type === "color"
      ? trial.value === "#000000" && !/^(#000000|black)$/.test(wanted)
      : wanted && !trial.value
  ) {
    throw new Error(`takes a value in the form ${INPUT_FORMATS.get(field.type)}`);
  }
  if (trial.validity.rangeUnderflow || trial.validity.rangeOverflow)
    throw new Error(`refuses that value: ${trial.validationMessage}`);
  if (secret) secretFields.add(field);
  field.focus();
  const before = field.value;
  field.value = trial.value;
  announceChange(field);
  return field.value === trial.value
    ? { verdict: "exact", heard: noteSetValue(field, before) }
    : { verdict: "refused", value: secret ? undefined : field.value };
}

/** @type {{value: number, presses: number} | null} Where a slider was, and the keys sent since. */
let lastStep = null;

/**
 * How often to press the up key, or if negative the down key, to bring a page's own slider to a
 * value. The first press measures its step.
 * @param {number} index
 * @param {string} text
 * @param {boolean} first
 */
function stepsTo(index, text, first) {
  const slider = /** @type {HTMLElement} */ (resolveIndex(index));
  const [value, min, max] = ["now", "min", "max"].map((name) =>
    parseFloat(attributeOf(slider, `aria-value${name}`) ?? ""),
  );
  const wanted = Number(text.trim() || NaN);
  if (Number.isNaN(wanted) || wanted < min || wanted > max)
    throw new Error(`takes a number${min <= max ? ` from ${min} to ${max}` : ""}`);
  if (Math.abs(wanted - value) < 1e-9) return 0;
  if (attributeOf(slider, "aria-readonly") === "true") throw new Error("is read-only");
  slider.focus();
  if (deepActiveElement() !== slider) throw new Error("does not take the keyboard's focus");
  const presses =
    first || !lastStep
      ? Math.sign(wanted - value)
      : Math.round(((wanted - value) * lastStep.presses) / (value - lastStep.value));
  if (!presses || !Number.isFinite(presses))
    throw new Error(`cannot be brought to that value by the arrow keys: it is at ${value}`);
  lastStep = { value, presses: Math.max(-100, Math.min(100, presses)) };
  return lastStep.presses;
}
