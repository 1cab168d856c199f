// Turns what is near the viewport into lines.

import { considerForDiscovery } from "../../core/discovery.js";
import {
  attributeOf,
  boxOf,
  childElementsOf,
  DEEPEST_NESTING,
  firstChildOf,
  flatChildren,
  flatElements,
  isFrame,
  matchesSelector,
  shadowOf,
  tagOf,
} from "../../core/dom.js";
import { askAbout, listenedEvents, ownEvents } from "../../core/link.js";
import {
  drawnTextOf,
  fallbackOf,
  isEditor,
  isInputButton,
  labelOf,
  markBetweenDigits,
  roleOf,
  secretFields,
  shownTextIn,
  textIn,
} from "../../core/meaning.js";
import {
  FAINTEST_OPACITY,
  intersection,
  lookInside,
  lookOf,
  looks,
  looksShown,
  overlaps,
  shownTextBox,
  viewportArea,
} from "../../core/visibility.js";
import { watchRoot } from "../effect/roots.js";
import {
  areasOf,
  CONTROL_ROLES,
  delegatedItems,
  editorSurfaces,
  isCaptcha,
  isCaption,
  isFieldDrawn,
  isFileInput,
  isGridCell,
  isInnerButton,
  isLiveCell,
  isSortableList,
  isStandIn,
  isToggle,
  isWire,
  kindOf,
  PRESS_EVENTS,
  surfaceOf,
  worksByItself,
} from "./controls.js";
import { delegatedSelector, hintSelector, hoverHostOf } from "./hints.js";
import { dotColorOf } from "./likes.js";
import { emphasized, indentOf, isLineNumbering, withBlockSign } from "./markup.js";
import { childrenNear, findStrays, hasNoBox, isFarFrom, readStyleFacts, textWithin } from "./nearby.js";
import { areaInView, isWordlessDrawing, isWordlessImage, SMALL_PICTURE_AREA } from "./pictures.js";

/** @import { Area, Look } from "../../core/visibility.js" */
/** @import { Kind } from "./controls.js" */

/**
 * @typedef {object} Line
 * @property {number} depth
 * @property {Area} box
 * @property {Look} look Of the element, or of the text's parent.
 * @property {string} text
 * @property {Element} [element] Set if it gets an index.
 * @property {Element} [other] A picture, a meter or a frame, which is shown without one.
 * @property {Line[][]} [cells] Set on a table's row.
 * @property {number} [indent] The spaces before a line of code.
 * @property {number} [blanks] The empty lines before a line of code.
 * @property {number} [folded] How many like lines it stands for.
 * @property {boolean} [onHover] It shows only while the pointer is on what holds it.
 * @property {boolean} [hasContent]
 * @property {boolean} [covered]
 * @property {string} [shadow] The mode of the shadow root that begins here.
 */

/**
 * What an element inherits from those that it is in.
 * @typedef {object} Setting
 * @property {number} depth
 * @property {Look | null} holder The nearest that may get an index.
 * @property {boolean} sealed Only controls count here: it is inside a link, a button or an editor.
 * @property {boolean} [inCode] It is in the picture that an editor draws for its hidden field.
 * @property {boolean} muted Its text is a field's label, which the field's line carries.
 */

/** Elements whose children are not drawn as content. */
const LEAVES = /^(input|select|textarea|img|video|audio|canvas|progress|meter|iframe|frame|object|embed)$/;
export const UNDRAWN =
  /^(head|script|style|template|noscript|defs|symbol|clipPath|mask|pattern|marker|title|desc|metadata)$/;
const LONGEST_OWN_TEXT = 400;
const MOST_HOVER_CONTROLS = 6;

export class Walk {
  /** @type {Line[]} */
  lines = [];
  /** @type {Look[]} Positioned elements in the viewport, which may cover others. */
  layers = [];
  /** @type {Map<Element, Kind>} Items whose container listens for them. */
  items = new Map();
  /** @type {Map<Element, Line>} The line of the hidden field that each stands for. */
  widgets = new Map();
  editors = editorSurfaces();
  /** @type {Set<Element>} */
  listed = new Set();
  /** @type {Line | null} The text that further inline text joins. */
  open = null;
  /** @type {Area | null} */
  lastTextBox = null;
  /** @type {Text | null} */
  lastText = null;
  spaced = false;
  /** The spaces that the next line starts with. */
  indent = 0;
  nesting = 0;
  /** How much of the viewport drawings and images with no words take up. */
  drawnArea = 0;
  pictureArea = 0;
  /** @type {Area[]} Those of the images that an index's tag would hide much of. */
  smallPictures = [];
  captcha = false;
  strays = findStrays();
  styleFacts = readStyleFacts();
  /** Grows inside an element whose listener names what it acts for. */
  hinted = hintSelector();

  /**
   * @param {string} text
   * @param {Area} box
   * @param {Look} look
   * @param {number} depth
   */
  addText(text, box, look, depth) {
    const last = this.lines.at(-1);
    const before = this.lastTextBox;
    const gap = before ? box.left - before.right : 0;
    const beside =
      before && gap > -2 && Math.abs(box.bottom - before.bottom) < 6 && Math.abs(box.top - before.top) < 12;
    const line =
      this.open ?? (beside && last?.depth === depth && !last.element && !last.other && !last.cells ? last : null);
    if (line) {
      line.text += (this.spaced || (beside && gap > 2) || !this.open ? " " : "") + text;
      line.box = union(line.box, box);
    } else {
      this.lines.push({
        depth,
        box,
        look,
        text: withBlockSign(text, look),
        indent: this.indent + indentOf(text, look),
      });
    }
    this.indent = 0;
    this.open = this.lines[this.lines.length - 1];
    this.lastTextBox = box;
    this.spaced = false;
  }

  /** Keeps the next text off the last line, even if it is drawn beside it. */
  breakLine() {
    this.open = this.lastTextBox = null;
    this.indent = 0;
  }

  /**
   * @param {Text} node
   * @param {Look} look
   * @param {Setting} setting
   */
  visitText(node, look, { depth, muted }) {
    const box = muted ? null : shownTextBox(node, look);
    if (!box) {
      this.spaced = true;
      const blanks = /\S/.test(node.data) ? [""] : node.data.split("\n");
      if (blanks.length > 1 && keepsLineBreaks(look)) this.breakLine();
      if (!this.open) this.indent += indentOf(blanks[blanks.length - 1], look);
      return;
    }
    const text = textWithin(node, box, look.inner);
    if (!text.includes("\n") || !keepsLineBreaks(look)) {
      const mark = this.open && !this.spaced ? markBetweenDigits(this.lastText, node) : "";
      this.addText(isStruck(look) ? `~~${text}~~` : mark + emphasized(text, look), box, look, depth);
      this.lastText = node;
      return;
    }
    const parts = text.split("\n");
    const { top, bottom } = text === node.data ? box : intersection(box, look.inner);
    const height = (bottom - top) / parts.length;
    parts.forEach((part, i) => {
      if (i) this.breakLine();
      const area = {
        left: box.left,
        right: box.right,
        top: top + i * height,
        bottom: top + (i + 1) * height,
      };
      if (/\S/.test(part)) this.addText(part, area, look, depth);
      else if (!this.open) this.indent += indentOf(part, look);
    });
  }

  /**
   * @param {Look} look
   * @param {Setting} setting
   */
  visitChildren(look, setting) {
    const start = this.lines.length;
    const root = shadowOf(look.element);
    if (root && !setting.sealed) this.noteRootListener(root);
    if (root) watchRoot(root);
    for (const node of childrenNear(look.element, look.inner, this.strays)) {
      if (node instanceof Text) this.visitText(node, look, setting);
      else if (node instanceof Element) this.visit(node, look, setting);
    }
    if (root && this.lines[start]) this.lines[start].shadow = root.mode;
  }

  /**
   * A shadow root that listens hears only what is in it, and not the rest of its host.
   * @param {ShadowRoot} root
   */
  noteRootListener(root) {
    if (!PRESS_EVENTS.test(ownEvents(root))) return;
    const named = delegatedSelector(askAbout(root, "delegates"));
    if (named) this.hinted += `,${named}`;
    else for (const child of root.children) this.items.set(child, "hint");
  }

  /**
   * @param {Element} element
   * @param {Look | null} parent
   * @param {Setting} setting
   */
  visit(element, parent, setting) {
    const tag = tagOf(element);
    if (tag === "br") return this.breakLine();
    if (UNDRAWN.test(tag)) return;
    const box = boxOf(element);
    if (parent && isFarFrom(element, box, parent.inner, this.strays)) return;
    const look = lookInside(element, parent, box);
    looks.set(element, look);
    if (isFileInput(element) && looksShown(parent) && !element.labels?.length)
      this.addLeaf(element, look && isFieldDrawn(element) ? look : /** @type {Look} */ (parent), setting);
    if (parent && !(look && looksShown(look)) && this.addHoverControls(element, parent, setting)) return;
    if (!look) return;
    if (this.nesting > DEEPEST_NESTING) return this.visitFlatly(look, setting);
    if (isStandIn(element)) {
      const surface = surfaceOf(element);
      this.addLeaf(element, lookOf(surface) ?? look, setting);
      return void this.widgets.set(surface, this.lines[this.lines.length - 1]);
    }
    considerForDiscovery(element);
    if (look.position !== "static" && looksShown(look) && overlaps(box, viewportArea())) this.layers.push(look);
    const inline = look.display === "inline" || look.display === "contents";
    const block = !inline && !look.display.startsWith("inline");
    if (block) [this.open, this.indent] = [null, 0];
    this.spaced ||= !inline;
    const { hinted } = this;
    const start = this.lines.length;
    this.nesting++;
    this.visitDrawn(look, setting);
    this.nesting--;
    this.closeWidget(element, start, setting.depth);
    this.hinted = hinted;
    if (block) [this.open, this.indent] = [null, 0];
    this.spaced ||= !inline;
  }

  /**
   * Puts what a widget draws below the line of the hidden field that it stands for.
   * @param {Element} widget
   * @param {number} start
   * @param {number} depth
   */
  closeWidget(widget, start, depth) {
    const own = this.widgets.get(widget);
    if (!own) return;
    const content = this.lines.splice(start).filter((line) => line !== own);
    for (const line of content) line.depth++;
    // An editor keeps its lines in any order, and places them.
    if (this.editors.has(widget) && content.every((line) => !line.hasContent))
      content.sort((a, b) => a.box.top - b.box.top);
    this.lines.push({ ...own, depth, hasContent: content.length > 0 }, ...content);
    this.breakLine();
  }

  /**
   * Lists text and controls with no regard to what holds what.
   * @param {Look} look
   * @param {Setting} setting
   */
  visitFlatly(look, setting) {
    for (const element of flatElements(look.element)) {
      const inner = lookOf(element);
      if (!inner || UNDRAWN.test(tagOf(element))) continue;
      if (looksShown(inner) && CONTROL_ROLES.test(roleOf(element))) this.addLeaf(element, inner, setting);
      for (const node of LEAVES.test(tagOf(element)) ? [] : flatChildren(element))
        if (node instanceof Text) this.visitText(node, inner, setting);
    }
  }

  /**
   * Lists the few controls that pointing at a row or a card reveals. A whole menu is left for a hover.
   * @param {Element} hidden
   * @param {Look} parent
   * @param {Setting} setting
   */
  addHoverControls(hidden, parent, { depth, sealed }) {
    const { revealed } = this.styleFacts;
    if (sealed || !revealed || !matchesSelector(hidden, revealed) || !hoverHostOf(hidden)) return false;
    const controls = flatElements(hidden).filter(
      (element) =>
        (CONTROL_ROLES.test(roleOf(element)) || /\bclick /.test(listenedEvents(element))) &&
        (element === hidden || getComputedStyle(element).display !== "none"),
    );
    if (!controls.length || controls.length > MOST_HOVER_CONTROLS) return false;
    this.breakLine();
    for (const element of controls)
      this.lines.push({
        depth,
        box: parent.box,
        look: parent,
        element,
        text: textIn(element).slice(0, 60),
        onHover: true,
      });
    return true;
  }

  /** @param {Look} look An image with no words. */
  notePicture(look) {
    const area = areaInView(look);
    const { left, top, right, bottom } = look.box;
    this.pictureArea += area;
    if (area && area < SMALL_PICTURE_AREA) this.smallPictures.push({ left, top, right, bottom });
  }

  /**
   * What a canvas holds for those who cannot see it.
   * @param {Look} look
   * @param {Setting} setting
   */
  addFallback(look, { depth }) {
    for (const text of fallbackOf(look.element)) this.lines.push({ depth, box: look.box, look, text });
    this.breakLine();
  }

  /**
   * @param {Look} look
   * @param {Setting} setting
   */
  visitDrawn(look, setting) {
    const { element } = look;
    const tag = tagOf(element);
    this.captcha ||= isCaptcha(element) && (looksShown(look) || tag === "div");
    if (element instanceof HTMLLabelElement && element.control) return this.visitLabel(look, element.control, setting);
    if (/^(input|select|textarea)$/.test(tag))
      return void (isFieldDrawn(element) && this.addLeaf(element, look, setting));
    if (isWire(element) || (look.opacity < FAINTEST_OPACITY && /^(a|button)$/.test(tag) && isFieldDrawn(element)))
      return this.addLeaf(element, look, setting);
    if (this.editors.has(element)) return this.visitChildren(look, { ...setting, sealed: true, inCode: true });
    if (isLineNumbering(look)) return;
    const kind = isFrame(element) ? null : this.kindWithin(look, setting);
    if (kind === "hint" && isCaption(element)) return this.visitChildren(look, { ...setting, muted: true });
    if (kind !== "control" && !look.scrolls && isDialog(element)) return this.visitDialog(look, setting);
    if (!kind && !firstChildOf(element)) this.addDrawnText(look, setting);
    const start = this.lines.length;
    if (kind) this.breakLine();
    const inner = kind ? settingInside(look, kind, setting) : setting;
    if (LEAVES.test(tag) || element instanceof SVGElement) this.addOther(look, kind ? null : setting);
    if (tag === "canvas" && looksShown(look)) this.addFallback(look, inner);
    if (!setting.holder && isWordlessImage(look)) this.notePicture(look);
    if (isWordlessDrawing(look)) this.drawnArea += areaInView(look);
    if (element instanceof HTMLImageElement && looksShown(look)) {
      for (const area of areasOf(element)) this.addLeaf(area, look, inner);
    }
    if (tag === "tr" || attributeOf(element, "role") === "row") this.visitRow(look, inner);
    else if (!LEAVES.test(tag) && !secretFields.has(element)) this.visitChildren(look, inner);
    if (kind) this.closeElement(look, kind, start, setting.depth);
  }

  /**
   * @param {Look} look
   * @param {Setting} setting
   * @returns {Kind | null}
   */
  kindWithin(look, { holder, sealed, inCode }) {
    const { element, box } = look;
    if (look.opacity < FAINTEST_OPACITY) return null;
    if (inCode && look.scrolls) return "area";
    if (sealed) {
      if (/** @type {HTMLElement} */ (element).isContentEditable) return null;
      return CONTROL_ROLES.test(roleOf(element)) || isInnerButton(look) ? "control" : null;
    }
    const own = kindOf(look, this.hinted);
    const kind = own ?? this.items.get(element) ?? (isLiveCell(element) ? "hint" : null);
    if (kind === "area" && isSortableList(element)) {
      for (const item of delegatedItems(element, 2)) this.items.set(item, "area");
    }
    if (kind !== "clickable" && kind !== "hint") return kind;
    if (isGridCell(element)) return kind;
    const fills = holder && !holder.scrolls && box.width * box.height > 0.9 * holder.box.width * holder.box.height;
    if (fills && own && holder.element === look.parent?.element && CONTROL_ROLES.test(roleOf(holder.element)))
      return null;
    const presses = !own || look.style.cursor === "pointer" || PRESS_EVENTS.test(listenedEvents(element));
    const named =
      presses && own === "hint" && childElementsOf(element)[0] && delegatedSelector(askAbout(element, "delegates"));
    if (named) this.hinted += `,${named}`;
    const items = presses ? delegatedItems(element, own ? 2 : 3) : [];
    for (const item of items) this.items.set(item, kind);
    if (!items.length) return kind;
    return look.scrolls || labelOf(element) ? "area" : null;
  }

  /**
   * Puts an element's own line in front of the lines of its content, if it earns one.
   * @param {Look} look
   * @param {Kind} kind
   * @param {number} start
   * @param {number} depth
   */
  closeElement(look, kind, start, depth) {
    this.breakLine();
    const { element } = look;
    const content = this.lines.slice(start);
    const holdsControl = content.some((line) => line.element || (line.other && isFrame(line.other)));
    const hasText = content.some((line) => !line.element && line.depth === depth + 1);
    const redundant = holdsControl && !look.scrolls && (kind === "hint" || (kind === "clickable" && !hasText));
    const small = look.box.height < 200 && look.box.width * look.box.height < (innerWidth * innerHeight) / 6;
    const [only] = content.length === 1 ? content : [];
    const wraps = !!only?.element && roleOf(element) === "button" && roleOf(only.element) === "button";
    const card = kind === "hint" && hasText && small && /\bclick /.test(listenedEvents(element));
    // A grid may draw its scroll bar as a second, empty scroller.
    const idle = !looksShown(look) || (look.scrolls && attributeOf(element, "aria-hidden") === "true");
    if (wraps || (redundant && !card) || (!content.length && idle)) {
      for (const line of content) line.depth--;
      return;
    }
    const box =
      hasNoBox(look.box) || !look.box.height
        ? content.map((line) => line.box).reduce(union, content[0]?.box)
        : look.box;
    /** @type {Line} */
    const own = { depth, box, look, element, text: "", shadow: content[0]?.shadow };
    const leading = content.findIndex((line) => line.element || line.other || line.cells);
    const plain =
      look.scrolls || isEditor(element) || tagOf(element) === "canvas"
        ? []
        : content.slice(0, leading < 0 ? undefined : leading);
    const text = plain.map((line) => line.text).join(" ");
    let taken = 0;
    if (content[0]?.cells && !look.scrolls && content[0].look === look) {
      own.cells = content[0].cells;
      taken = 1;
    } else if (text.length <= LONGEST_OWN_TEXT) {
      own.text = text;
      taken = plain.length;
    }
    if (!taken) own.shadow = undefined;
    own.hasContent = content.length > taken || !!own.cells;
    this.lines.splice(start, taken, own);
  }

  /**
   * @param {Element} element
   * @param {Look} look Of what stands for it.
   * @param {Setting} setting
   */
  addLeaf(element, look, { depth }) {
    if (this.listed.has(element)) return;
    this.listed.add(element);
    this.breakLine();
    this.lines.push({
      depth,
      box: look.box,
      look,
      element,
      text: isInputButton(element) ? element.value || (element.type === "button" ? "" : element.type) : "",
    });
  }

  /**
   * @param {Look} look
   * @param {Setting | null} setting Null if the element gets an index instead.
   */
  addOther(look, setting) {
    const { element, box } = look;
    if (!setting || !looksShown(look)) return;
    const described =
      !setting.sealed &&
      !setting.muted &&
      (attributeOf(element, "alt") ||
        attributeOf(element, "aria-label") ||
        (element instanceof SVGGeometryElement && element.firstElementChild instanceof SVGTitleElement));
    if (isFrame(element) ? box.width < 8 || box.height < 8 : !described && !/^(progress|meter)$/.test(tagOf(element)))
      return;
    this.breakLine();
    this.lines.push({ depth: setting.depth, box, look, other: element, text: "" });
  }

  /**
   * Only empty elements are asked, since the style of a pseudo-element is slow to come by.
   * @param {Look} look
   * @param {Setting} setting
   */
  addDrawnText(look, { depth, muted, sealed }) {
    if (muted || sealed || LEAVES.test(tagOf(look.element)) || !looksShown(look)) return;
    const text = drawnTextOf(look.element) || dotColorOf(look);
    if (text) this.addText(text, look.box, look, depth);
  }

  /**
   * Sets a dialog's content apart from the page behind it.
   * @param {Look} look
   * @param {Setting} setting
   */
  visitDialog(look, setting) {
    this.breakLine();
    const { depth } = setting;
    const end = this.lines.push({ depth, box: look.box, look, other: look.element, text: "" });
    this.visitChildren(look, { ...setting, depth: depth + 1 });
    if (this.lines.length === end) this.lines.pop();
    this.breakLine();
  }

  /**
   * @param {Look} look
   * @param {HTMLElement} control
   * @param {Setting} setting
   */
  visitLabel(look, control, setting) {
    const drawn = isFieldDrawn(control);
    const standsIn = !drawn && (isToggle(control) || isFileInput(control)) && surfaceOf(control) === look.element;
    if (standsIn) this.addLeaf(control, look, setting);
    if (!drawn && !standsIn && worksByItself(look.element, control)) {
      const start = this.lines.length;
      this.breakLine();
      this.visitChildren(look, settingInside(look, "control", setting));
      return this.closeElement(look, "control", start, setting.depth);
    }
    const label = labelOf(control);
    const carried = (drawn || standsIn) && label.length <= 100 && label.includes(shownTextIn(look.element));
    this.visitChildren(look, { ...setting, muted: carried });
  }

  /**
   * Gives a row of data one line, with its controls below. A row that lays out a page stays lines.
   * @param {Look} look
   * @param {Setting} setting
   */
  visitRow(look, setting) {
    const { box, bounds } = look;
    // At the edge of what is observed, some of its cells would read as empty.
    const isCut = box.height < 200 && (box.bottom > bounds.bottom + 1 || box.top < bounds.top - 1);
    if (isCut && !overlaps(box, viewportArea())) return;
    const start = this.lines.length;
    /** @type {Line[][]} */
    const cells = [];
    for (const node of flatChildren(look.element)) {
      const from = this.lines.length;
      this.breakLine();
      if (node instanceof Text) this.visitText(node, look, setting);
      else if (node instanceof Element) this.visit(node, look, setting);
      const isCell = node instanceof Element && /cell$|header$/.test(roleOf(node)) && looks.get(node);
      if (isCell || this.lines.length > from) cells.push(this.lines.slice(from));
    }
    this.breakLine();
    /** @type {(line: Line) => unknown} */
    const isLayout = (line) => line.cells || line.hasContent || (line.other && isFrame(line.other));
    // Cells that all have lines of their own need no second telling.
    const told = cells
      .filter((cell) => cell.length)
      .every((cell) => cell.every((line) => line.element && (line.text || isGridCell(line.element))));
    const live = cells.filter(([line]) => line?.element && isGridCell(line.element)).length > 1;
    if (live && setting.holder !== look) {
      for (const line of this.lines.slice(start)) line.depth++;
      this.lines.splice(start, 0, { depth: setting.depth, box: look.box, look, other: look.element, text: "" });
    }
    if (told || live) return;
    if (
      cells.length < 2 ||
      this.lines.length === start ||
      cells.some((cell) => cell.length > 20 || cell.some(isLayout))
    )
      return;
    const controls = this.lines.splice(start).filter((line) => line.element);
    const indent = setting.holder === look ? 0 : 1;
    for (const control of controls) control.depth = setting.depth + indent;
    this.lines.push({ depth: setting.depth, box: look.box, look, text: "", cells }, ...controls);
  }
}

/** @type {(a: Area, b: Area) => Area} */
export const union = (a, b) => ({
  left: Math.min(a.left, b.left),
  top: Math.min(a.top, b.top),
  right: Math.max(a.right, b.right),
  bottom: Math.max(a.bottom, b.bottom),
});

/** @type {(element: Element) => boolean} */
export const isDialog = (element) => roleOf(element).endsWith("dialog");

/** @type {(look: Look) => boolean} The line runs through inline children too. */
const isStruck = (look) =>
  look.style.textDecorationLine.includes("line-through") ||
  (look.display === "inline" && !!look.parent && isStruck(look.parent));

/** @type {(look: Look) => boolean} */
const keepsLineBreaks = (look) => look.style.whiteSpaceCollapse !== "collapse";

/**
 * @param {Look} look
 * @param {Kind} kind
 * @param {Setting} outer
 * @returns {Setting}
 */
function settingInside(look, kind, outer) {
  const sealed =
    outer.sealed || (kind === "control" && (/^(a|button)$/.test(tagOf(look.element)) || isEditor(look.element)));
  return { depth: outer.depth + 1, holder: look, sealed, muted: false };
}
