// What the engine calls.

export { identifyElement } from "./identify.js";

export { frameHasName, locateTarget } from "./values.js";
