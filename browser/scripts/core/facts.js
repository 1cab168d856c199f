// Tells the engine what came of an action as it happens, so that a navigation loses none of it.

/** @type {(json: string) => void} */
let send = () => {};

/** @param {string} binding The name of the function that the browser gives every world. */
export function connectFacts(binding) {
  send = (json) => /** @type {any} */ (globalThis)[binding]?.(json);
}

/** @param {object} facts A part of the effect: see browser/effect.h. */
export function noteEffect(facts) {
  send(JSON.stringify(facts));
}

/** @type {(kind: string, text: string) => void} */
export const noteSurprise = (kind, text) => noteEffect({ surprises: [{ kind, text }] });
