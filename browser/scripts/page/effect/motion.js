// What a script keeps moving or rewriting, too fast for a model to follow from step to step.

import { attributeOf } from "../../core/dom.js";
import { elementAt } from "../../core/registry.js";
import { forgetLooks } from "../../core/visibility.js";
import { findPoint } from "../act/pointer.js";
import { nextFrame } from "../act/settle.js";

/** Changes that follow each other as closely as this are one run. */
const PAUSE_MS = 250;
const SHORTEST_RUN = 3;
const LONGEST_TRANSITION_MS = 1000;
/** More changes at once are a redraw. */
const MOST_RECORDS = 40;
const PLACE = /(?<=^|[\s;])(left|top|right|bottom|translate|transform: *(translate|matrix))[^;]*/g;

/**
 * `unaided` counts the changes since the last input or scroll, which may have caused the earlier ones.
 * @typedef {{count: number, unaided: number, first: number, last: number, state: string}} Run
 */

let lastInput = 0;
for (const type of ["pointerdown", "pointerup", "keydown", "scroll"])
  addEventListener(type, () => (lastInput = Date.now()), { capture: true, passive: true });

/** @type {WeakMap<Node, Run>} */
const moves = new WeakMap();
/** @type {WeakMap<Node, Run>} */
const rewrites = new WeakMap();

/** @type {(runs: WeakMap<Node, Run>, node: Node, state: string) => void} */
function extend(runs, node, state) {
  const run = runs.get(node);
  const now = Date.now();
  if (run?.state === state) return;
  const { count, first } = run && now - run.last < PAUSE_MS ? run : { count: 0, first: now };
  const unaided = count && run && run.last > lastInput ? run.unaided + 1 : 1;
  runs.set(node, { count: count + 1, unaided, first, last: now, state });
}

/** @type {(run: Run | undefined) => boolean} */
const goesOn = (run) => !!run && run.count >= SHORTEST_RUN && Date.now() - run.last < PAUSE_MS;

/** @type {(run: Run | undefined) => boolean} */
const goesOnUnaided = (run) => !!run && run.unaided >= SHORTEST_RUN && run.last > lastInput && goesOn(run);

const PLACE_ATTRIBUTES = ["x", "y", "cx", "cy", "transform"];

/** @type {(element: Element) => string} As written, since measuring would force a layout. */
const placeOf = (element) =>
  `${PLACE_ATTRIBUTES.map((name) => attributeOf(element, name))}${attributeOf(element, "style")?.match(PLACE)}`;

/** @param {MutationRecord} record */
function consider({ type, target }) {
  const element = target instanceof Element ? target : target.parentElement;
  if (!element) return;
  if (type === "attributes") extend(moves, element, placeOf(element));
  else if (!element.firstElementChild) extend(rewrites, element, element.textContent.slice(0, 100));
}

new MutationObserver((records) => {
  if (records.length <= MOST_RECORDS && document.readyState !== "loading") records.forEach(consider);
}).observe(document, {
  subtree: true,
  childList: true,
  characterData: true,
  attributeFilter: ["style", ...PLACE_ATTRIBUTES],
});

/** @type {(element: Element) => boolean} */
export const isMoving = (element) => goesOn(moves.get(element));

/** @type {(element: Element) => boolean} */
export const movesByItself = (element) => goesOnUnaided(moves.get(element));

/** @type {(element: Element) => boolean} Whether it has moved for too long to be on its way to a place. */
export const keepsMoving = (element) =>
  isMoving(element) && Date.now() - (moves.get(element)?.first ?? 0) > LONGEST_TRANSITION_MS;

/** @type {(lines: import("../observe/walk.js").Line[]) => boolean} */
export const keepsChanging = (lines) =>
  lines.some(
    ({ element, look }) =>
      (element && movesByItself(element)) ||
      (look.element.childElementCount < 10 &&
        [look.element, ...look.element.children].some((at) => goesOnUnaided(rewrites.get(at)))),
  );

/**
 * A point on an element after the next frame, unless it has come to rest.
 * @param {number} index
 */
export async function followedPoint(index) {
  const element = elementAt(index);
  await nextFrame();
  forgetLooks();
  return (element?.isConnected && isMoving(element) && findPoint(element).point) || null;
}
