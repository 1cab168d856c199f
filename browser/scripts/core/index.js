// What the engine calls.

export { adoptFrames, adoptRoot, frameLayout, frameName, listUnexamined, takeUnexamined } from "./discovery.js";

export { connectHook } from "./link.js";

export { learnMasked } from "./masking.js";

export { serveCall } from "./registry.js";
