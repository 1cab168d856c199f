// Leaves a worker nothing but the language.

/** A list of what stays, so that what a later browser adds is taken away too. */
const KEPT = new Set(
  `AggregateError Array BigInt Boolean Date Error EvalError Function Infinity Intl Iterator JSON Map Math NaN Number
  Object Promise Proxy RangeError ReferenceError Reflect RegExp Set String Symbol SyntaxError Temporal TypeError URIError
  URL URLSearchParams WeakMap WeakSet atob btoa constructor decodeURI decodeURIComponent encodeURI encodeURIComponent
  globalThis isFinite isNaN parseFloat parseInt structuredClone undefined`.split(/\s+/),
);

export function removeGlobals() {
  Reflect.deleteProperty(URL, "createObjectURL");
  for (let holder = globalThis; holder !== Object.prototype; holder = Object.getPrototypeOf(holder))
    for (const name of Object.getOwnPropertyNames(holder)) if (!KEPT.has(name)) Reflect.deleteProperty(holder, name);
  // The engine's replies travel in promises, and their size limit must hold whatever a script does.
  Object.freeze(Promise);
  Object.freeze(Promise.prototype);
}
