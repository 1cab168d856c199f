// The flat tree: the DOM as it is drawn, with shadow roots and slots resolved.

/** How deep to recurse: far deeper than any real page, and well within the stack. */
export const DEEPEST_NESTING = 400;

// A form's fields hide its own members (<input name="children">), so these go by the prototypes.

/**
 * @param {object} prototype
 * @param {string} name
 * @returns {(node: Node) => any}
 */
function getterOf(prototype, name) {
  const get = /** @type {() => any} */ (Object.getOwnPropertyDescriptor(prototype, name)?.get);
  return (node) => get.call(node);
}

/** @type {(element: Element) => string} */
export const tagOf = getterOf(Element.prototype, "localName");
/** @type {(node: Node) => ParentNode | null} */
export const parentNodeOf = getterOf(Node.prototype, "parentNode");
/** @type {(node: Node) => ChildNode | null} */
export const firstChildOf = getterOf(Node.prototype, "firstChild");
/** @type {(node: Node) => ChildNode | null} */
export const nextSiblingOf = getterOf(Node.prototype, "nextSibling");
/** @type {(element: Element) => HTMLCollection} */
export const childElementsOf = getterOf(Element.prototype, "children");
/** @type {(element: Element) => ShadowRoot | null} */
const openShadowOf = getterOf(Element.prototype, "shadowRoot");

/** @type {(element: Element, name: string) => string | null} */
export const attributeOf = (element, name) => Element.prototype.getAttribute.call(element, name);
/** @type {(element: Element) => DOMRect} */
export const boxOf = (element) => Element.prototype.getBoundingClientRect.call(element);
/** @type {(element: Element, selector: string) => boolean} */
export const matchesSelector = (element, selector) => Element.prototype.matches.call(element, selector);
/** @type {(element: Element, selector: string) => Element | null} */
export const closestMatch = (element, selector) => Element.prototype.closest.call(element, selector);

/** @type {WeakMap<Element, ShadowRoot>} Found by the browser: see discovery.js. */
export const closedRoots = new WeakMap();

/**
 * An element's shadow root, open or closed.
 * @param {Element} element
 */
export function shadowOf(element) {
  return openShadowOf(element) ?? closedRoots.get(element) ?? null;
}

/**
 * The nodes that are drawn as an element's children. A frame's document is not among them.
 * @param {Element} element
 * @returns {Node[]}
 */
export function flatChildren(element) {
  if (element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  const children = [];
  for (let node = firstChildOf(shadowOf(element) ?? element); node; node = nextSiblingOf(node)) {
    children.push(node);
  }
  return children;
}

/**
 * @param {Node} node
 * @returns {Element | null}
 */
export function flatParent(node) {
  const parent = parentNodeOf(node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const root = shadowOf(parent);
  if (!root) return parent;
  if (root.mode === "open") return /** @type {Element} */ (node).assignedSlot ?? parent;
  return [...root.querySelectorAll("slot")].find((s) => s.assignedNodes().includes(node)) ?? parent;
}

/**
 * The nearest of an element and its ancestors that passes a test.
 * @param {Element | null} element
 * @param {(element: Element) => unknown} test
 */
export function flatClosest(element, test) {
  while (element && !test(element)) element = flatParent(element);
  return element;
}

/** @type {(ancestor: Element, element: Element | null) => boolean} */
export const flatContains = (ancestor, element) => !!flatClosest(element, (e) => e === ancestor);

/**
 * An element and all below it, in the order that they are drawn.
 * @param {Element | null} [root]
 * @returns {Element[]}
 */
export function flatElements(root = document.documentElement) {
  const found = [];
  const stack = root ? [root] : [];
  for (let element; (element = stack.pop());) {
    found.push(element);
    const children = flatChildren(element);
    for (let i = children.length - 1; i >= 0; i--) {
      const child = children[i];
      if (child instanceof Element) stack.push(child);
    }
  }
  return found;
}

/**
 * The elements that an attribute such as aria-controls names.
 * @param {Element} element
 * @param {string} attribute
 * @returns {Element[]}
 */
export function referencedBy(element, attribute) {
  const ids = attributeOf(element, attribute);
  const root = ids && element.getRootNode();
  if (!ids || !(root instanceof Document || root instanceof ShadowRoot)) return [];
  return ids.split(/\s+/).flatMap((id) => root.getElementById(id) ?? []);
}

/**
 * The innermost element at a point of the viewport.
 * @param {number} x
 * @param {number} y
 */
export function deepElementFromPoint(x, y) {
  let element = document.elementFromPoint(x, y);
  while (element) {
    const inner = shadowOf(element)?.elementFromPoint(x, y);
    if (!inner || inner === element || inner.getRootNode() !== shadowOf(element)) break;
    element = inner;
  }
  return element;
}

export function deepActiveElement() {
  let element = document.activeElement;
  for (let inner; element && (inner = shadowOf(element)?.activeElement);) element = inner;
  return element;
}

/** @type {(element: Element) => boolean} */
export const isFrame = (element) =>
  element instanceof HTMLIFrameElement ||
  tagOf(element) === "frame" ||
  (element instanceof HTMLEmbedElement && element.type === "text/html") ||
  (element instanceof HTMLObjectElement && !!element.contentWindow);

/** @type {(text: string | null | undefined) => string} */
export const squeeze = (text) => (text ?? "").replace(/\s+/g, " ").trim();
