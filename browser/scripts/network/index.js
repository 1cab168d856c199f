// What the engine calls.

export { guardSockets } from "./sockets.js";
