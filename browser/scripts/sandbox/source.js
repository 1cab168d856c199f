// Places in a script's code.

/** The lines that the Function constructor puts before the body. */
const HEAD_LINES = 2;
const GLOBAL_CALL = "await globalThis.";
/** How many statements are tried, from the failure backwards. */
const MAX_CUTS = 200;

/**
 * Lets `const rows = await rows(...)` work, though the variable hides the function.
 * @param {string} code
 * @param {string[]} functions
 */
export function runnable(code, functions) {
  const declared = new Set([...code.matchAll(/\b(?:const|let|var) (\w+) = \(?await \1\(/g)].map(([, name]) => name));
  return code.replace(/\bawait (\w+)\(/g, (call, name) =>
    declared.has(name) && functions.includes(name) ? `${GLOBAL_CALL}${name}(` : call,
  );
}

/** @param {unknown} error */
function framesOf(error) {
  const stack = error instanceof Error ? String(error.stack) : "";
  return [...stack.matchAll(/model-script:(\d+):(\d+)/g)].map(([, line, column]) => ({
    line: Number(line) - HEAD_LINES,
    column: Number(column),
  }));
}

/** @param {unknown} error */
export function lineOf(error) {
  return framesOf(error)[0]?.line;
}

/**
 * Where the script's own body was when an error was made; 0 if that is not known.
 * @param {string} source
 * @param {unknown} error
 */
export function offsetOf(source, error) {
  const frame = framesOf(error).at(-1);
  if (!frame) return 0;
  const before = source.split("\n").slice(0, frame.line - 1);
  return before.reduce((sum, line) => sum + line.length + 1, frame.column - 1);
}

/**
 * The whole statements before a failure, and how many of the calls they made. The engine that runs the code says
 * where one ends: a part that cuts a statement does not compile.
 * @param {string} source
 * @param {number} failure
 * @param {number[]} calls the offset of each
 * @param {FunctionConstructor} AsyncFunction
 */
export function ranPart(source, failure, calls, AsyncFunction) {
  const cuts = [...source.slice(0, failure).matchAll(/[;}\n]/g)].map(({ index }) => index + 1);
  for (const cut of cuts.slice(-MAX_CUTS).reverse()) {
    const count = calls.findLastIndex((offset) => offset < cut) + 1;
    // Such a call was made by a function that the failing statement left running.
    if (calls.slice(0, count).some((offset) => offset >= cut)) continue;
    // A bracket or an operator on the next line goes on with the statement.
    if (!/^\s*(?:[\w$]|\/[/*])/.test(source.slice(cut)) && source[cut - 1] !== ";") continue;
    const declaredLater = [...source.slice(cut).matchAll(/\bfunction\*?\s+(\w+)/g)];
    if (declaredLater.some(([, name]) => new RegExp(`\\b${name}\\b`).test(source.slice(0, cut)))) continue;
    try {
      new AsyncFunction(source.slice(0, cut));
      new AsyncFunction(source.slice(cut));
      return { code: source.slice(0, cut).replaceAll(GLOBAL_CALL, "await "), calls: count };
    } catch {
      continue;
    }
  }
  return undefined;
}
