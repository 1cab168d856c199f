// Closed shadow roots and the ids of frames, which only the browser can tell a script.

import { attributeOf, boxOf, closedRoots, flatElements, flatParent, isFrame, shadowOf, squeeze, tagOf } from "./dom.js";
import { askHook } from "./link.js";
import { isShown } from "./visibility.js";

/** @type {WeakMap<Element, string>} */
const frameIds = new WeakMap();
/** @type {WeakSet<Element>} */
let examined = new WeakSet();
/** @type {Element[]} */
let unexamined = [];
let closedRootsMade = 0;

const SHADOW_HOSTS = /-|^(div|span|p|section|article|aside|header|footer|main|nav|h[1-6]|body|blockquote)$/;

/**
 * The id of the frame that an element holds, for tw_world_child(); null while it is not known.
 * @param {Element} element
 */
export function frameIdOf(element) {
  return frameIds.get(element) ?? null;
}

/** Starts a new list of elements to ask the browser about. */
export function beginDiscovery() {
  const made = Number(askHook("closed-roots"));
  if (made !== closedRootsMade) examined = new WeakSet();
  closedRootsMade = made;
  unexamined = [];
}

/**
 * Lists an element if it may hide a closed root or a frame.
 * @param {Element} element
 */
export function considerForDiscovery(element) {
  if (examined.has(element)) return;
  if (isFrame(element) || (SHADOW_HOSTS.test(tagOf(element)) && !shadowOf(element))) unexamined.push(element);
}

/**
 * Lists what is unknown in the whole document.
 * @param {boolean} framesOnly
 */
export function listUnexamined(framesOnly) {
  beginDiscovery();
  for (const element of flatElements()) if (!framesOnly || isFrame(element)) considerForDiscovery(element);
  return unexamined.length;
}

export const unexaminedElements = () => unexamined;

/** The engine has the browser describe these, and answers with adoptFrames() and adoptRoot(). */
export function takeUnexamined() {
  // A frame that is moved in the document starts again under a new id, so frames stay unexamined.
  for (const element of unexamined) if (!isFrame(element)) examined.add(element);
  return unexamined;
}

/** @param {[position: number, id: string][]} frames */
export function adoptFrames(frames) {
  for (const [position, id] of frames) {
    const element = unexamined[position];
    if (!element) continue;
    frameIds.set(element, id);
    frameElements.set(id, new WeakRef(element));
  }
}

/** @param {ShadowRoot} root */
export function adoptRoot(root) {
  closedRoots.set(root.host, root);
}

/**
 * Maps a point of a frame's viewport into the viewport of the document that holds it.
 * @param {Element} frame
 */
export function frameMatrix(frame) {
  let linear = new DOMMatrix();
  for (let /** @type {Element | null} */ at = frame; at; at = flatParent(at)) {
    const { transform, rotate, scale } = getComputedStyle(at);
    const [scaleX = "1", scaleY = scaleX] = scale === "none" ? [] : scale.split(" ");
    const turn = /^-?[\d.]+deg$/.test(rotate) ? parseFloat(rotate) : 0;
    const { a, b, c, d } = new DOMMatrix()
      .rotate(turn)
      .scale(Number(scaleX), Number(scaleY))
      .multiply(new DOMMatrix(transform));
    linear = new DOMMatrix([a, b, c, d, 0, 0]).multiply(linear);
  }
  // Whatever the transform, the middle of the element is the middle of the box around it.
  const box = boxOf(frame);
  const { offsetWidth, offsetHeight, clientLeft, clientTop } = /** @type {HTMLElement} */ (frame);
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  return new DOMMatrix()
    .translate(box.x + box.width / 2, box.y + box.height / 2)
    .multiply(linear)
    .scale(frame.currentCSSZoom ?? 1)
    .translate(
      clientLeft + parseFloat(paddingLeft) - offsetWidth / 2,
      clientTop + parseFloat(paddingTop) - offsetHeight / 2,
    );
}

/**
 * Where a frame's viewport is in this document's.
 * @param {Element} frame
 */
export function framePlace(frame) {
  const { a, b, c, d, e, f } = frameMatrix(frame);
  return {
    x: e,
    y: f,
    scaleX: Math.hypot(a, b),
    scaleY: Math.hypot(c, d),
    width: frame.clientWidth,
    height: frame.clientHeight,
  };
}

export function frameLayout() {
  const frames = (frameElements.size ? flatElements() : [])
    .filter((element) => frameIdOf(element) && isShown(element))
    .map((frame) => ({ id: frameIdOf(frame), ...framePlace(frame) }));
  return { width: innerWidth, height: innerHeight, frames };
}

/** @type {Map<string, WeakRef<Element>>} */
const frameElements = new Map();

/** @param {string} id */
export function frameWithId(id) {
  const frame = frameElements.get(id)?.deref();
  if (!frame?.isConnected) throw new Error("its frame is gone");
  return frame;
}

/**
 * A name for a frame that stays the same from one visit to the next.
 * @param {string} id
 */
export function frameName(id) {
  const frame = frameWithId(id);
  const given = ["title", "name", "id"].map((name) => squeeze(attributeOf(frame, name))).find(Boolean);
  const source = attributeOf(frame, "src") ?? "";
  return (
    given ??
    (source && !/^(data|blob|about|javascript):/.test(source) && URL.canParse(source, document.baseURI)
      ? new URL(source, document.baseURI).pathname
      : "frame")
  );
}
