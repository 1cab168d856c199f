// The line to the hook (hook/hook.js), which runs in the page's own world.

import { parentNodeOf } from "./dom.js";
import { connectFacts } from "./facts.js";

/** @import { Look } from "./visibility.js" */

/** The name of the events that carry questions: random, so that a page cannot listen in. */
let hookChannel = "";
/** @type {string | null} */
let hookAnswer = null;

/** @param {string} channel */
export function connectHook(channel) {
  if (hookChannel) return;
  hookChannel = channel;
  connectFacts(`_${channel}`);
  performance.addEventListener(
    `${channel}:answer`,
    (event) => (hookAnswer = /** @type {CustomEvent<string>} */ (event).detail),
  );
}

/**
 * @param {string} question
 * @returns {string | null} Null where no script may run, and so no hook does.
 */
export function askHook(question) {
  hookAnswer = null;
  performance.dispatchEvent(new CustomEvent(hookChannel, { detail: question }));
  return hookAnswer;
}

/**
 * The types of event that the page listens for on a target, with a space after each.
 * @param {EventTarget} target
 */
export function listenedEvents(target) {
  return eventTypes(askAbout(target, "listeners"));
}

/** @type {(answer: string) => string} */
const eventTypes = (answer) => answer.replace(/\bon(?=[A-Z])/g, "").toLowerCase();

/** @type {(events: string) => boolean} It listens for everything, on behalf of the elements in it. */
export const isFrameworkRoot = (events) => events.length >= 300;

/** @type {(target: EventTarget) => string} What it listens for on its own behalf. */
export function ownEvents(target) {
  const events = listenedEvents(target);
  return isFrameworkRoot(events) ? "" : events;
}

/**
 * The events of an element that is being walked, which costs nothing below one that has no listener in it.
 * @param {Look} look
 */
export function listenedEventsAt(look) {
  const { element, parent } = look;
  const events =
    parent?.deafBelow && parentNodeOf(element) === parent.element ? "." : eventTypes(askAbout(element, "tree"));
  look.deafBelow = events.endsWith(".");
  return events;
}

/**
 * @param {EventTarget} target
 * @param {"listeners" | "tree" | "delegates"} question
 */
export function askAbout(target, question) {
  hookAnswer = null;
  performance.dispatchEvent(new FocusEvent(`${hookChannel}:${question}`, { relatedTarget: target }));
  return /** @type {string | null} */ (hookAnswer) ?? "";
}
