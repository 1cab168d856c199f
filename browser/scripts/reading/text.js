// A document as Markdown or plain text, in blocks.

import { frameIdOf } from "../core/discovery.js";
import {
  attributeOf,
  DEEPEST_NESTING,
  flatChildren,
  flatContains,
  flatElements,
  isFrame,
  squeeze,
  tagOf,
} from "../core/dom.js";
import { fallbackOf, holdsSecret, markBetweenDigits, roleOf, shownTextIn } from "../core/meaning.js";
import { isShown, lookInside, lookOf, looksShown, shownTextBox, SMALLEST_TEXT_PX } from "../core/visibility.js";
import { elementsMatching } from "./query.js";
import { readTable, readTablePart } from "./tables.js";

/** @import { Look } from "../core/visibility.js" */

/** Stands for a table's `|` until the engine has masked the text and escaped the page's own. */
export const CELL_EDGE = "\x1f";
const READING_LIMIT = 8_000_000;
/** Less than the engine waits, so that a huge page is not left busy and taken for frozen. */
const READING_LIMIT_MS = 12_000;

/**
 * @typedef {object} Reading
 * @property {boolean} markdown
 * @property {boolean} links
 * @property {boolean} images
 * @property {number} length Of the text so far.
 * @property {number} deadline
 * @property {number} nesting
 * @property {Text} [lastText]
 * @property {boolean} [cut] It has stopped at one of the limits.
 * @property {{frame: string, whole: boolean}[]} frames Met, and not yet placed among the blocks.
 *
 * @typedef {{blocks: string[], header: boolean, across: number, down: number}} TableCell
 *
 * @typedef {object} Passage Where text goes.
 * @property {Reading} reading
 * @property {string[]} blocks
 * @property {string} line The block that is being written.
 * @property {TableCell[][]} [rows] Of the table that it is directly in.
 * @property {boolean} [verbatim]
 * @property {(frame: Reading["frames"][number]) => void} [onFrame]
 */

/** @param {Passage} passage */
function endBlock(passage) {
  const { line, verbatim } = passage;
  const text = verbatim
    ? line.replace(/^\n+/, "").trimEnd()
    : line
        .replace(/[^\S\n]+/g, " ")
        .replace(/ ?\n ?/g, "\n")
        .replace(/\n{3,}/g, "\n\n")
        .trim();
  if (text) passage.blocks.push(text);
  passage.line = "";
  if (passage.onFrame) passage.reading.frames.splice(0).forEach(passage.onFrame);
}

/** @type {(passage: Passage, block: string) => void} */
export function addBlock(passage, block) {
  if (block) passage.blocks.push(block);
}

/** @type {(passage: Passage, text: string) => void} */
function addText(passage, text) {
  passage.line += text.replaceAll(CELL_EDGE, " ");
  passage.reading.length += text.length;
}

/** @type {(look: Look, passage: Passage) => void} */
export function readChildren(look, passage) {
  const { reading } = passage;
  for (const node of flatChildren(look.element)) {
    if ((reading.cut ||= reading.length > READING_LIMIT || Date.now() > reading.deadline)) return;
    if (node instanceof Element) {
      const inner = lookInside(node, look);
      if (inner && reading.nesting++ < DEEPEST_NESTING) readElement(inner, passage);
      else if (inner) addText(passage, ` ${shownTextIn(node)} `);
      if (inner) reading.nesting--;
    } else if (node instanceof Text && (!/\S/.test(node.data) || shownTextBox(node, look))) {
      const keepsLines = node.data.includes("\n") && /^(pre|break)/.test(look.style.whiteSpace);
      const mark = passage.line && markBetweenDigits(reading.lastText, node);
      if (mark && /\d$/.test(passage.line.slice(-1))) passage.line += mark;
      reading.lastText = node;
      addText(passage, keepsLines || passage.verbatim ? node.data : node.data.replace(/\s+/g, " "));
    }
  }
}

/**
 * An element's content on its own.
 * @param {Look} look
 * @param {Passage} outer
 * @param {Partial<Passage>} [settings]
 */
export function blocksIn(look, { reading, verbatim }, settings) {
  /** @type {Passage} */
  const passage = { reading, verbatim, blocks: [], line: "", ...settings };
  readChildren(look, passage);
  endBlock(passage);
  return passage.blocks;
}

/** @type {(blocks: string[]) => string} */
export const oneLine = (blocks) => squeeze(blocks.join(" ").replaceAll(CELL_EDGE, "|"));

/** @type {(address: string) => string} */
const linkTarget = (address) => (/^(data|javascript):/i.test(address) ? "" : address);

/**
 * What a field or a picture shows; null for any other element.
 * @param {Element} element
 * @param {Reading} reading
 */
function shownValueOf(element, reading) {
  if (holdsSecret(element)) return "[hidden]";
  if (element instanceof HTMLInputElement) {
    if (/^(checkbox|radio)$/.test(element.type)) return element.checked ? "[x]" : "[ ]";
    return element.type === "image" ? element.alt : element.value;
  }
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => option.label).join(", ");
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement)
    return `${element.value}/${element.max}`;
  if (!(element instanceof HTMLImageElement)) return null;
  const source = reading.images ? linkTarget(element.currentSrc || element.src) : "";
  const alt = squeeze(element.alt);
  return source ? `![${alt}](${source})` : alt && `[image: ${alt}]`;
}

/**
 * Puts marks around an element's text, or after it if that has several blocks.
 * @param {Look} look
 * @param {Passage} passage
 * @param {string} before
 * @param {string} after
 * @param {string} [name] Stands in for the text in the second case, and when there is none.
 */
function readMarked(look, passage, before, after, name) {
  const { blocks } = passage;
  /** @type {Passage} */
  const inner = { ...passage, blocks: [], line: "", onFrame: undefined };
  readChildren(look, inner);
  if (!inner.blocks.length) {
    const text = inner.line.trim() || (looksShown(look) && name);
    const [start, end] = [/^\s/, /\s$/].map((edge) => (edge.test(inner.line) ? " " : ""));
    passage.line += text ? start + before + text + after + end : inner.line;
    return;
  }
  endBlock(inner);
  endBlock(passage);
  for (const block of inner.blocks) blocks.push(block);
  if (name)
    blocks[blocks.length - 1] +=
      `${blocks[blocks.length - 1].endsWith(CELL_EDGE) ? "\n" : " "}${before}${name}${after}`;
}

/** @type {(look: Look, passage: Passage) => void} */
function readInline(look, passage) {
  const { element } = look;
  const { markdown, links } = passage.reading;
  const tag = tagOf(element);
  const address = links && element instanceof HTMLAnchorElement && linkTarget(element.href);
  if (address) readMarked(look, passage, "[", `](${address})`, squeeze(attributeOf(element, "aria-label")) || "link");
  else if (!markdown || passage.verbatim) readChildren(look, passage);
  else if (tag === "code" || tag === "kbd") readMarked(look, passage, "`", "`");
  else if (tag === "sup") readMarked(look, passage, "^", "");
  else if (look.style.textDecorationLine.includes("line-through")) readMarked(look, passage, "~~", "~~");
  else readChildren(look, passage);
}

/** @type {(look: Look, passage: Passage) => string} */
function listText(look, passage) {
  const list = look.element;
  const numbered = list instanceof HTMLOListElement;
  const step = numbered && list.reversed ? -1 : 1;
  let number = numbered ? (step < 0 && !list.hasAttribute("start") ? list.children.length : list.start) : 0;
  const items = [];
  for (const node of flatChildren(list)) {
    const item = node instanceof Element && lookInside(node, look);
    if (!item) continue;
    if (node instanceof HTMLLIElement && node.hasAttribute("value")) number = node.value;
    const marker = numbered ? `${number}. ` : "- ";
    const text = blocksIn(item, passage).join("\n");
    if (text) items.push(marker + text.replace(/\n+/g, `\n${" ".repeat(marker.length)}`));
    number += step;
  }
  return items.join("\n");
}

/** @type {(element: Element) => boolean} */
const isPlainList = (element) =>
  /^[ou]l$/.test(tagOf(element)) &&
  flatChildren(element).every((node) =>
    node instanceof Element
      ? /^(li|script|template)$/.test(tagOf(node))
      : !(node instanceof Text && /\S/.test(node.data)),
  );

/** @type {(look: Look, passage: Passage, role: string) => void} */
function readBlock(look, passage, role) {
  const { element } = look;
  const tag = tagOf(element);
  if (/^(table|grid|treegrid)$/.test(role)) {
    readTable(look, passage);
  } else if (!passage.reading.markdown || passage.rows) {
    readInline(look, passage);
  } else if (role === "heading") {
    const level = Number(attributeOf(element, "aria-level") ?? /^h(\d)$/.exec(tag)?.[1]) || 2;
    const text = oneLine(blocksIn(look, passage));
    addBlock(passage, text && `${"#".repeat(Math.max(1, Math.min(level, 6)))} ${text}`);
  } else if (tag === "pre") {
    const code = blocksIn(look, passage, { verbatim: true }).join("\n");
    const fence = code.includes("```") ? "~~~~" : "```";
    addBlock(passage, code && `${fence}\n${code}\n${fence}`);
  } else if (tag === "blockquote") {
    for (const block of blocksIn(look, passage)) addBlock(passage, block.replace(/^/gm, "> "));
  } else if (isPlainList(element)) {
    addBlock(passage, listText(look, passage));
  } else {
    readInline(look, passage);
  }
}

/** @type {(look: Look, passage: Passage) => void} */
function readElement(look, passage) {
  const { element, display } = look;
  const { reading } = passage;
  if (tagOf(element) === "br") return addText(passage, "\n");
  if (tagOf(element) === "canvas")
    return addText(passage, looksShown(look) ? `\n${fallbackOf(element).join("\n")}\n` : "");
  if (
    /^(script|style|noscript|video|audio|title|desc|defs|symbol|clipPath|mask|pattern|marker|datalist)$/.test(
      tagOf(element),
    )
  )
    return;
  if (isFrame(element)) {
    const frame = frameIdOf(element);
    if (frame && looksShown(look) && Math.min(element.clientWidth, element.clientHeight) >= SMALLEST_TEXT_PX)
      reading.frames.push({ frame, whole: true });
    return endBlock(passage);
  }
  const role = roleOf(element);
  if (readTablePart(look, passage, role)) return;

  const isBlock = !/^(inline|contents|ruby|math)/.test(display) || /^(table|grid|treegrid)$/.test(role);
  const value = shownValueOf(element, reading);
  const gap = display.startsWith("inline-") || value !== null ? " " : "";
  if (isBlock) endBlock(passage);
  passage.line += gap;
  if (value !== null) addText(passage, looksShown(look) ? value : "");
  else if (isBlock) readBlock(look, passage, role);
  else readInline(look, passage);
  passage.line += gap;
  if (isBlock) endBlock(passage);
}

/**
 * The document's blocks, with its frames in their places. With a scope, the matching elements'.
 * @param {{markdown: boolean, links: boolean, images: boolean, scope?: string}} options
 */
export function readDocument({ scope, ...options }) {
  if (document.contentType === "application/pdf") return { pdf: !scope, parts: [], matches: 0 };
  /** @type {Reading} */
  const reading = { ...options, length: 0, nesting: 0, deadline: Date.now() + READING_LIMIT_MS, frames: [] };
  /** @type {(string | Reading["frames"][number])[]} */
  const parts = [];
  /** @type {Passage} */
  const passage = { reading, blocks: [], line: "" };
  const keepBlocks = () =>
    passage.blocks.length && parts.push(passage.blocks.splice(0).join(options.markdown ? "\n\n" : "\n"));
  passage.onFrame = (frame) => (keepBlocks(), parts.push(frame));

  const roots = scope ? elementsMatching(scope) : [document.documentElement].filter(Boolean);
  /** @type {Element | null} */
  let last = null;
  for (const root of roots) {
    const look = !(last && flatContains(last, root)) && lookOf(root);
    if (!look) continue;
    last = root;
    readElement(look, passage);
    endBlock(passage);
  }
  // A search of a part would report that something is not there.
  if (reading.cut && !options.markdown)
    throw new Error("the page is too large to search whole: narrow it with css_scope");
  if (reading.cut) parts.unshift("[The page is too large to read whole. This is only its first part.]");
  keepBlocks();
  // The scope may also match inside the frames that lie outside it.
  for (const element of scope ? flatElements().filter(isFrame).filter(isShown) : []) {
    const frame = frameIdOf(element);
    if (frame && !roots.some((root) => flatContains(root, element))) parts.push({ frame, whole: false });
  }
  return { parts, matches: roots.length };
}
