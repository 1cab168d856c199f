// What the engine calls.

export { presentValue } from "./present.js";
