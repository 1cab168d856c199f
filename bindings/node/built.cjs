// Finds what was compiled: by the install script, or for the package of this platform.
"use strict";
const fs = require("node:fs");
const path = require("node:path");

/** @param {"tabwright" | "tabwright.node"} name */
function builtFile(name) {
  const beside = path.join(__dirname, name);
  const script = path.join(__dirname, "install.cjs");
  const prebuilt = `@tabwright/${process.platform}-${process.arch}`;
  if (fs.existsSync(beside)) return beside;
  if (fs.existsSync(script)) throw new Error(`tabwright's install script has not run. Build it with: node ${script}`);
  try {
    return path.join(path.dirname(require.resolve(`${prebuilt}/package.json`)), name);
  } catch (cause) {
    const fix = "Install it beside tabwright, without --omit=optional, or install tabwright from its git URL";
    throw new Error(`tabwright needs the package ${prebuilt}. ${fix}.`, { cause });
  }
}

module.exports = { builtFile };
