// Keeps a search from seeing secrets. Their values never come here, so a search sees only texts
// that the engine has masked: it collects those that are new, and is run again.

const MOST_KNOWN = 200_000;

/** @type {Map<string, string>} */
const known = new Map();
/** @type {Set<string>} */
let unknown = new Set();
let masking = false;

export const isMasking = () => masking;

/**
 * A text of the page as a search may see it; null if that is not known yet.
 * @param {string} text
 */
export function seenAs(text) {
  if (!masking || !text) return text;
  if (!known.has(text)) unknown.add(text);
  return known.get(text) ?? null;
}

/**
 * @template T
 * @param {boolean} masked
 * @param {() => T} search
 * @returns {[T, string[]]} Its result, and the texts that it could not see.
 */
export function searchMasked(masked, search) {
  if (known.size > MOST_KNOWN) known.clear();
  unknown = new Set();
  masking = masked;
  try {
    return [search(), [...unknown]];
  } finally {
    masking = false;
  }
}

/** @param {string[]} masked The engine's answer to the last search's unseen texts. */
export function learnMasked(masked) {
  [...unknown].forEach((text, i) => known.set(text, masked[i]));
}
