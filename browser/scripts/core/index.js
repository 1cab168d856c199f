// What the engine calls.

export { adoptFrames, adoptRoot, frameLayout, frameName, listUnexamined, takeUnexamined } from "./discovery.js";

export { connectHook } from "./link.js";

export { serveCall } from "./registry.js";
