// What the engine calls.

export { installHook } from "./hook.js";
