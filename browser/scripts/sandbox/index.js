// What the engine calls.

export { openBridge } from "./bridge.js";
