// Runs in the page's own world, on the value that the evaluate action produced.

/**
 * Awaits a value, calls it if it is a function, and turns it into plain data.
 * @param {unknown} value
 */
export async function presentValue(value) {
  /** @type {(item: any, path: unknown[]) => unknown} */
  const plain = (item, path) => {
    if (typeof item === "bigint" || typeof item === "function" || typeof item === "symbol") return String(item);
    if (item === null || typeof item !== "object") return item;
    if (path.includes(item) || path.length > 20) return "[circular or too deep]";
    if (item instanceof Element) return item.outerHTML;
    if (item instanceof Node) return item.textContent;
    if (item instanceof Error || item instanceof RegExp || item === window) return String(item);
    if (typeof item.toJSON === "function") return item.toJSON();
    const inner = [...path, item];
    if (Symbol.iterator in item) return [...item].map((part) => plain(part, inner));
    return Object.fromEntries(Object.entries(item).map(([key, part]) => [key, plain(part, inner)]));
  };
  const result = await value;
  return plain(typeof result === "function" ? await result() : result, []);
}
