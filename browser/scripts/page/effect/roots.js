// Catches effects inside shadow roots too.

import { watchFieldsIn } from "./fields.js";
import { watchMessagesIn } from "./messages.js";

/** @type {WeakSet<ShadowRoot>} */
const watchedRoots = new WeakSet();

/** @param {ShadowRoot} root What happens in it is not heard outside. */
export function watchRoot(root) {
  if (watchedRoots.has(root)) return;
  watchedRoots.add(root);
  watchMessagesIn(root);
  watchFieldsIn(root);
}
