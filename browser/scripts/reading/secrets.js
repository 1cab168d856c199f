// Where a document shows secrets. Their values never come here: the engine is given the
// document's texts, and answers with the places that its mask changed.

import { frameIdOf, frameMatrix, frameWithId } from "../core/discovery.js";
import { boxOf, flatChildren, isFrame, tagOf } from "../core/dom.js";
import { holdsSecret } from "../core/meaning.js";
import { elementAt, registry } from "../core/registry.js";
import { isShown, overlaps, viewportArea } from "../core/visibility.js";

/**
 * A text of the document: nodes that run on in one line, or a property of an element.
 * @typedef {{text: string, nodes: Text[]} | {text: string, element: any, property: string}} Wording
 * @typedef {[wording: number, start: number, end: number]} Finding
 * @typedef {[x: number, y: number, width: number, height: number]} Patch
 */

const RUNS_ON = /^(a|abbr|b|bdi|code|del|em|font|i|ins|kbd|mark|s|samp|slot|small|span|strong|sub|sup|tspan|u|wbr)$/;

/** @type {Wording[]} */
let wordings = [];
/** @type {Element[]} Fields whose whole content is secret, and is not drawn as dots. */
let exposedFields = [];
/** @type {(() => void)[]} */
let restorations = [];

/** @type {(element: Element) => boolean} */
const exposesSecret = (element) =>
  holdsSecret(element) && !(element instanceof HTMLInputElement && (element.type === "password" || !element.value));

/** What a screenshot needs to know when no secrets are loaded; it costs next to nothing. */
export function glanceForPicture() {
  const known = [...registry.keys()].map(elementAt);
  const exposed = known.some((element) => element?.isConnected && exposesSecret(element));
  return { width: innerWidth, height: innerHeight, exposed };
}

/**
 * @param {Element} element
 * @param {boolean} forPrint
 */
function drawnProperties(element, forPrint) {
  if (element instanceof HTMLInputElement)
    return /^(hidden|password|checkbox|radio|file)$/.test(element.type) ? [] : ["value", "placeholder"];
  if (element instanceof HTMLTextAreaElement) return ["value", "placeholder"];
  if (element instanceof HTMLOptionElement) return ["label"];
  if (element instanceof HTMLImageElement) return forPrint || !element.naturalWidth ? ["alt"] : [];
  return forPrint && element instanceof HTMLAnchorElement ? ["href"] : [];
}

/**
 * @param {boolean} forPrint A PDF also holds links and what is out of view.
 */
export function listWordings(forPrint) {
  wordings = [];
  exposedFields = [];
  const frames = [];
  /** @type {{text: string, nodes: Text[]} | null} */
  let line = null;
  /** @type {(Node | null)[]} Null ends a line. */
  const stack = [document.documentElement];
  while (stack.length) {
    const node = stack.pop();
    if (node instanceof Text && (line || /\S/.test(node.data))) {
      if (!line) wordings.push((line = { text: "", nodes: [] }));
      line.text += node.data;
      line.nodes.push(node);
    } else if (node instanceof Element && !/^(script|style|noscript)$/.test(tagOf(node))) {
      if (!RUNS_ON.test(tagOf(node))) stack.push((line = null));
      if (exposesSecret(node)) exposedFields.push(node);
      if (isFrame(node) && (forPrint || overlaps(boxOf(node), viewportArea()))) frames.push(node);
      for (const property of drawnProperties(node, forPrint)) {
        const text = Reflect.get(node, property);
        if (text) wordings.push({ text, element: node, property });
      }
      if (!/^(textarea|option)$/.test(tagOf(node))) for (const child of flatChildren(node).reverse()) stack.push(child);
    } else if (!node) {
      line = null;
    }
  }
  return {
    texts: wordings.map(({ text }) => text),
    exposed: exposedFields.length > 0,
    frames: frames.flatMap((frame) => frameIdOf(frame) ?? []),
  };
}

/**
 * The parts of a line's nodes that a finding covers.
 * @param {Text[]} nodes
 * @param {number} start
 * @param {number} end
 */
function partsOfLine(nodes, start, end) {
  let offset = 0;
  return nodes.flatMap((node) => {
    const from = Math.max(0, start - offset);
    const to = Math.min(node.length, end - offset);
    offset += node.length;
    return from < to ? [{ node, from, to }] : [];
  });
}

/** @type {(box: DOMRect) => Patch} */
const patchOf = (box) => [box.x, box.y, box.width, box.height];

/**
 * What to black out in this document's viewport.
 * @param {Finding[]} findings
 * @param {Record<string, Patch[] | null>} framePatches In each frame's own viewport; null for all of it.
 */
export function secretPatches(findings, framePatches) {
  const boxes = exposedFields.filter(isShown).map(boxOf);
  for (const [position, start, end] of findings) {
    const wording = wordings[position];
    if ("element" in wording) {
      const { element } = wording;
      boxes.push(boxOf(element.selected && !boxOf(element).width ? (element.closest("select") ?? element) : element));
      continue;
    }
    for (const { node, from, to } of partsOfLine(wording.nodes, start, end)) {
      const range = new Range();
      range.setStart(node, from);
      range.setEnd(node, to);
      boxes.push(...range.getClientRects());
    }
  }
  for (const [id, patches] of Object.entries(framePatches)) {
    const frame = frameWithId(id);
    const matrix = frameMatrix(frame);
    if (!patches && isShown(frame)) boxes.push(boxOf(frame));
    for (const [x, y, width, height] of patches ?? []) {
      const { p1, p2, p3, p4 } = DOMQuad.fromRect({ x, y, width, height });
      boxes.push(new DOMQuad(...[p1, p2, p3, p4].map((corner) => matrix.transformPoint(corner))).getBounds());
    }
  }
  wordings = [];
  return boxes.filter((box) => overlaps(box, viewportArea())).map(patchOf);
}

/** @type {(length: number) => string} */
const blots = (length) => "\u2588".repeat(Math.min(length, 8));

/** @type {(owner: any, property: string, value: string) => void} */
function replaceForNow(owner, property, value) {
  const original = owner[property];
  owner[property] = value;
  const replaced = owner[property];
  restorations.push(() => owner[property] === replaced && (owner[property] = original));
}

/**
 * Takes the secrets out of the document until restoreSecrets(): a box on top would leave their
 * text in a PDF.
 * @param {Finding[]} findings
 */
export function removeSecrets(findings) {
  for (const [position, start, end] of findings) {
    const wording = wordings[position];
    if ("element" in wording) {
      replaceForNow(wording.element, wording.property, wording.property === "href" ? "about:blank" : blots(8));
      continue;
    }
    for (const { node, from, to } of partsOfLine(wording.nodes, start, end)) {
      replaceForNow(node, "data", node.data.slice(0, from) + blots(to - from) + node.data.slice(to));
    }
  }
  for (const field of exposedFields) if ("value" in field) replaceForNow(field, "value", blots(8));
  wordings = [];
}

export function restoreSecrets() {
  for (const restore of restorations.reverse()) restore();
  restorations = [];
}
