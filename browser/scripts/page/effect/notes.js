// What a page says of its own state in text that stays: a confirmation, an error, a login form.

import { attributeOf, flatContains, matchesSelector } from "../../core/dom.js";
import { noteEffect } from "../../core/facts.js";
import { nameOf, shownTextIn } from "../../core/meaning.js";
import { forgetLooks, isShown } from "../../core/visibility.js";

const CANDIDATE = ["error", "danger", "negative", "invalid-", "success", "positive", "flash"]
  .map((word) => `[class*="${word}" i]`)
  .concat("[role=alert]", "[role=status]")
  .join();
const CONTROL = "a, button, input, select, textarea, option, label, th, td, html, body";
const LONGEST_NOTE = 300;
const LARGEST_PAGE = 20000;

/** @type {WeakMap<Element, string>} What each said when it was last read. */
const known = new WeakMap();

/** @param {Element} element */
function kindOf(element) {
  const marks = `${attributeOf(element, "class")} ${attributeOf(element.parentElement ?? element, "class")}`;
  if (/error|danger|negative|invalid/i.test(marks)) return "alert";
  if (/success|positive/i.test(marks)) return "success";
  return attributeOf(element, "role") === "alert" ? "alert" : "status";
}

/** @type {(element: Element) => boolean} Colours mark buttons and the states of rows too. */
const mayBeNote = (element) =>
  !matchesSelector(element, CONTROL) &&
  !element.closest("a, button, td, nav, [role=menu]") &&
  !/\b(badge|label|tag|pill|chip|btn)\b/.test(attributeOf(element, "class") ?? "") &&
  !element.querySelector("input, select, textarea, table, label") &&
  isShown(element);

/**
 * @param {boolean} all Also those that were there at the last call.
 * @returns {{kind: string, text: string}[]}
 */
function readNotes(all) {
  if (document.getElementsByTagName("*")[LARGEST_PAGE]) return [];
  forgetLooks();
  const shown = [...document.querySelectorAll(CANDIDATE)].slice(0, 200).filter(mayBeNote);
  const said = shown
    .map((element) => ({ element, text: shownTextIn(element) }))
    .filter(({ text }) => /\p{L}{2}/u.test(text) && text.length <= LONGEST_NOTE);
  const innermost = said.filter(
    ({ element }) => !said.some((o) => o.element !== element && flatContains(element, o.element)),
  );
  const wanted = innermost.filter(({ element, text }) => all || known.get(element) !== text);
  for (const { element, text } of innermost) known.set(element, text);
  return wanted.slice(0, 10).map(({ element, text }) => ({ kind: kindOf(element), text }));
}

const LOGIN_WORDS = /\b(log[-_ ]?[io]n|sign[-_ ]?in|sso)\b/i;

/** A form with two password fields sets one. Some logins ask for the name first. */
function asksForLogin() {
  const fields = [...document.querySelectorAll("input")].filter(isShown);
  const [password, second] = fields.filter((field) => field.type === "password");
  if (LOGIN_WORDS.test(location.pathname + location.hash) && fields.length < 5) return true;
  if (!password || second || password.autocomplete === "new-password") return false;
  const buttons = [...document.querySelectorAll("button, [type=submit]")].filter(isShown);
  const isAllThereIs = fields.length < 5 && buttons.length <= (password.form ? 3 : 1);
  return isAllThereIs || buttons.some((button) => LOGIN_WORDS.test(nameOf(button)));
}

/** The way in or out is near the start or the end of a page. */
const MOST_ACCOUNT_LINKS = 300;

/** Whether the page has a way to sign out, if only in a closed menu, or else shows a way in. */
function isSignedIn() {
  const all = document.querySelectorAll("a, button");
  let offersLogin = false;
  for (let i = 0; i < Math.min(all.length, 2 * MOST_ACCOUNT_LINKS); i++) {
    const control = all[i < MOST_ACCOUNT_LINKS ? i : all.length - 1 - i + MOST_ACCOUNT_LINKS];
    const way = /^\s*(?:log|sign) ?(in|out)\s*$/i.exec(control.textContent)?.[1].toLowerCase();
    if (way === "out") return true;
    offersLogin ||= way === "in" && isShown(control);
  }
  return offersLogin ? false : undefined;
}

/** @param {boolean} all As for readNotes(). */
export const readStanding = (all) => ({
  notes: readNotes(all),
  asks_login: asksForLogin() || undefined,
  signed_in: isSignedIn(),
});

// The hook sees what scripts send. A form that leaves the page is seen here.
/** @type {any} */ (window).navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
  if (event.formData && window === top) noteEffect({ posted: { url: event.destination.url, from: self.origin } });
});
