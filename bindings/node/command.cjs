#!/usr/bin/env node
// The `tabwright` command: runs the program, and passes on signals and its exit status.
"use strict";
const { spawn } = require("node:child_process");
const { builtFile } = require("./built.cjs");

/** @param {unknown} error */
function fail(error) {
  console.error(/** @type {Error} */ (error).message);
  process.exit(3);
}

try {
  const program = spawn(builtFile("tabwright"), process.argv.slice(2), { stdio: "inherit" });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    process.on(signal, () => program.kill(signal));
  }
  program.on("error", fail);
  program.on("exit", (status, signal) => {
    if (!signal) process.exit(status);
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
} catch (error) {
  fail(error);
}
