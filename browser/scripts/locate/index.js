// What the engine calls.

export { identifyElement } from "./identify.js";

export { labelledValues } from "./labelled.js";

export { frameHasName, locateTarget } from "./values.js";

export { readMatch, readRegion, readRows, readText } from "./content.js";
