// Waits for the work that an action caused. The hook knows what is pending and where it came from.

import { parseColor } from "../../core/contrast.js";
import { boxOf, deepElementFromPoint, flatClosest, flatContains } from "../../core/dom.js";
import { noteEffect } from "../../core/facts.js";
import { askHook, listenedEvents } from "../../core/link.js";
import { forgetLooks } from "../../core/visibility.js";
import { forgetLeftField, reportLeftField, watchFieldsIn } from "../effect/fields.js";
import { isCaughtMessage, readMessages } from "../effect/messages.js";
import { SMALL_PAGE } from "../observe/nearby.js";
import { lastShownElements } from "../observe/observe.js";

const LONGEST_AWAITED_TIMER_MS = 500;
/** How long a scroll that has not ended may stand still. */
const STALL_MS = 300;
/** An animation starts at the time of its frame, which a busy browser may have begun before the action. */
const FRAME_LAG_MS = 200;
const LONGEST_DEBOUNCE_MS = 3000;
/** How long a page that shows content may go on loading before it is observed. */
const LOAD_GRACE_MS = 2000;
const LONGEST_SPLASH_TEXT = 60;
const PAINT_PROPERTY = /color$|shadow$|^(fill|stroke|outline|text-decoration|background|border-.*radius)/;

/** A link with `download` shows no sign to the engine until the server answers. */
let lastDownloadRequest = 0;
/** @type {any} */ (window).navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
  if (event.downloadRequest !== null) lastDownloadRequest = Date.now();
});

/** Where scripts may not run, no callback would ever come. */
export const runsScripts = () => askHook("closed-roots") !== null;

/** @returns {Promise<unknown>} */
export function nextTask() {
  if (!runsScripts()) return Promise.resolve();
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(0);
  });
}

/** Resolves once a frame has been drawn. A child frame that is out of sight draws none. */
export async function nextFrame() {
  if (!runsScripts()) return;
  await new Promise((resolve) => {
    const timer = setTimeout(resolve, window === top ? 500 : 60);
    requestAnimationFrame(() => resolve(clearTimeout(timer)));
  });
  await nextTask();
}

const loaded = new Promise((resolve) => addEventListener("load", resolve, { once: true }));

/** Animations that are going to end, and that do more than tint something. */
export function animationsInPlay() {
  const roots = new Set([document, ...lastShownElements().map((element) => element.getRootNode())]);
  const all = [...roots].flatMap((root) =>
    root instanceof Document || root instanceof ShadowRoot ? root.getAnimations() : [],
  );
  return all.filter((animation) => {
    const { effect } = animation;
    if (animation.playState !== "running" || !(effect instanceof KeyframeEffect) || !effect.target) return false;
    const left = Number(effect.getComputedTiming().endTime) - Number(animation.currentTime);
    if (!(left <= 5000)) return false;
    const tints = animation instanceof CSSTransition && PAINT_PROPERTY.test(animation.transitionProperty);
    return !tints || listenedEvents(effect.target).includes("transitionend");
  });
}

/**
 * Whether an animation has nothing to reveal: a ripple, or the coming and going of a message that has been read.
 * @param {Animation} animation
 */
function isDecoration(animation) {
  const { target, pseudoElement } = /** @type {KeyframeEffect} */ (animation.effect);
  if (!target || isCaughtMessage(target)) return true;
  if (!pseudoElement && (target.firstElementChild || target.shadowRoot || /\S/.test(target.textContent))) return false;
  if (getComputedStyle(target, pseudoElement).pointerEvents === "none") return true;
  const { width, height } = boxOf(target);
  return width * height < (innerWidth * innerHeight) / 4 && !/(transition|animation)end/.test(listenedEvents(target));
}

/** Whether a layer with no controls, and a few words at most, hides nearly the whole page. */
function showsSplash() {
  const layer = flatClosest(deepElementFromPoint(innerWidth / 2, innerHeight / 2), (at) => {
    const { width, height } = boxOf(at);
    return width > 0.95 * innerWidth && height > 0.85 * innerHeight;
  });
  if (!(layer instanceof HTMLElement)) return false;
  const { position, backgroundColor } = getComputedStyle(layer);
  const isSolid = /fixed|absolute/.test(position) && parseColor(backgroundColor)[3] > 0.7;
  if (!isSolid || layer.querySelector("input, button, a, canvas, iframe, video, embed")) return false;
  const words = layer.innerText.trim();
  if (!words || words.length > LONGEST_SPLASH_TEXT) return !words;
  // With nothing under it, the layer is the page.
  return document
    .elementsFromPoint(innerWidth / 2, innerHeight / 2)
    .some((other) => !flatContains(other, layer) && !flatContains(layer, other));
}

/** Whether the page shows nothing yet, or says that it is loading. */
function awaitsContent() {
  const { body } = document;
  if (!body) return false;
  if (showsSplash()) return true;
  if (document.getElementsByTagName("*")[SMALL_PAGE]) return false;
  const text = body.innerText;
  if (
    /^\s*(loading|please wait)\b.{0,30}$/im.test(text) ||
    body.querySelector(
      '[aria-busy="true"], [role="progressbar"]:not([aria-valuenow]), :is([class*="skeleton" i], [data-testid*="skeleton" i]):empty',
    )
  )
    return true;
  return !/\S/.test(text) && !body.querySelector("input, button, select, textarea, img, canvas, iframe, embed, video");
}

/** Whether it awaits content, and has something under way that may bring it. */
export function isBeingBuilt() {
  if (document.readyState === "loading") return true;
  const work = askHook(JSON.stringify({ since: 1, longestDelay: 5000, rounds: 1e9, intervals: false }));
  askHook("rest");
  return (!!work || document.readyState !== "complete") && awaitsContent();
}

/** What an action set going in this frame, as far as it can be told. */
class Activity {
  stirred = false;
  scrolled = false;
  scrollsUntil = 0;
  /** @type {Set<Animation>} */
  animations = new Set();
  /** @type {Map<Element | null, number>} */
  rounds = new Map();
  stop = new AbortController();

  /** @param {number} since */
  constructor(since) {
    this.since = since;
    watchFieldsIn(window);
    const options = { capture: true, passive: true, signal: this.stop.signal };
    addEventListener("message", (event) => (this.stirred ||= event.source === window), options);
    addEventListener("scroll", () => ([this.scrolled, this.scrollsUntil] = [true, Date.now() + STALL_MS]), options);
    addEventListener("scrollend", () => (this.scrollsUntil = 0), options);
  }

  /** Takes in the animations that began since the action, but not an element's endless series. */
  adoptAnimations() {
    const elapsed = Date.now() - this.since;
    const begun = animationsInPlay().filter(
      (animation) => !this.animations.has(animation) && Number(animation.currentTime) <= elapsed + FRAME_LAG_MS,
    );
    /** @type {(animation: Animation) => Element | null} */
    const targetOf = (animation) => /** @type {KeyframeEffect} */ (animation.effect).target;
    for (const target of new Set(begun.map(targetOf))) this.rounds.set(target, (this.rounds.get(target) ?? 0) + 1);
    for (const animation of begun) if ((this.rounds.get(targetOf(animation)) ?? 0) <= 3) this.animations.add(animation);
  }

  /** @param {{longestDelay: number, rounds: number, intervals: boolean, patient?: boolean}} rule */
  pending(rule) {
    const work = askHook(JSON.stringify({ since: this.since, ...rule }));
    this.adoptAnimations();
    readMessages();
    const animating = [...this.animations].some(
      (animation) => animation.playState === "running" && !isDecoration(animation),
    );
    this.scrolled ||= Date.now() < this.scrollsUntil;
    const kind = work || (animating ? "animation" : this.scrolled ? "scroll" : this.stirred ? "message" : "");
    this.scrolled = this.stirred = false;
    return kind;
  }

  end() {
    this.stop.abort();
    askHook("rest");
  }
}

/** A script's cookie is stored in the background, and reading the cookies waits for that. */
function awaitCookies() {
  try {
    void document.cookie;
  } catch {
    // A sandboxed document has none.
  }
}

/**
 * @param {Activity} activity
 * @param {() => string} pending
 * @param {number} deadline
 * @param {boolean} draws Whether to wait for a frame even if nothing is pending.
 */
async function quiet(activity, pending, deadline, draws) {
  let waited = false;
  try {
    await (draws ? nextFrame() : nextTask());
    for (let kind, calm = 0, needed = 1; calm < needed;) {
      kind = pending();
      waited ||= !!kind;
      // The end of one thing may start the next only in the frame after it.
      if (kind && kind !== "load") needed = kind === "scroll" ? 3 : 2;
      calm = kind ? 0 : calm + 1;
      if (kind && Date.now() > deadline) return { waited, busy: kind };
      if (kind === "load") await Promise.race([loaded, nextFrame()]).then(nextTask);
      else if (calm < needed) await nextFrame();
    }
    awaitCookies();
    return { waited };
  } finally {
    activity.end();
  }
}

/** @type {(() => void) | null} */
let outcomeCheck = null;

/** @param {(() => void) | null} check Runs once the action under way has settled. */
export function afterSettling(check) {
  outcomeCheck = check;
}

/**
 * Waits for the timer with which a page tells a drag from a press.
 * @param {number} since
 */
export async function awaitHold(since) {
  const rule = JSON.stringify({ since, longestDelay: 1000, rounds: 1, intervals: false });
  for (const deadline = Date.now() + 1500; askHook(rule) === "timer" && Date.now() < deadline;) await nextFrame();
  askHook("rest");
}

/**
 * @param {number} since When the action began, by the browser's clock.
 * @param {number} limit In milliseconds.
 * @param {boolean} draws
 */
export async function settleAction(since, limit, draws) {
  if (!runsScripts()) return {};
  const activity = new Activity(since);
  const rule = { longestDelay: LONGEST_AWAITED_TIMER_MS, rounds: 1e9, intervals: true };
  const outcome = await quiet(activity, () => activity.pending(rule), Date.now() + limit, draws);
  const check = outcomeCheck;
  outcomeCheck = null;
  forgetLooks();
  if (!outcome.busy) check?.();
  reportLeftField();
  forgetLeftField();
  const timer = Number(askHook(JSON.stringify({ timerSince: since })));
  if (timer > LONGEST_AWAITED_TIMER_MS && timer <= LONGEST_DEBOUNCE_MS) noteEffect({ timer });
  return { ...outcome, download: lastDownloadRequest >= since };
}

/** When the new document was last seen to await its content. */
let lastBlank = 0;

/**
 * The same for a new document, in which nothing tells start-up from what will go on for ever. Loops
 * are left out, and patience is short once there is something to read.
 * @param {number} limit
 * @param {number} spent How long ago the document, or the last of its scripts, arrived.
 */
export async function settleLoad(limit, spent) {
  const start = Date.now();
  if (!runsScripts()) return {};
  const activity = new Activity(1);
  const pending = () => {
    const late = Date.now() - Math.max(start - spent, lastBlank) > LOAD_GRACE_MS;
    const loading = document.readyState === "complete" ? "" : "load";
    const usual = activity.pending({ longestDelay: LONGEST_AWAITED_TIMER_MS, rounds: 4, intervals: false }) || loading;
    if (usual && !late && !lastBlank) return usual;
    const any = usual || activity.pending({ longestDelay: 3000, rounds: 1e9, intervals: true, patient: true });
    if (!any || !awaitsContent()) return late ? "" : usual;
    lastBlank = Date.now();
    return any;
  };
  return { ...(await quiet(activity, pending, start + limit, false)), blank: awaitsContent() };
}

/**
 * Resolves at the next change of the document, or after a time.
 * @param {number} limit
 */
export async function nextChange(limit) {
  if (!runsScripts()) return false;
  await new Promise((resolve) => {
    const finish = () => {
      observer.disconnect();
      clearTimeout(timer);
      resolve(null);
    };
    const observer = new MutationObserver(finish);
    const timer = setTimeout(finish, limit);
    observer.observe(document, {
      subtree: true,
      childList: true,
      characterData: true,
      attributes: true,
    });
  });
  await nextFrame();
  return true;
}
