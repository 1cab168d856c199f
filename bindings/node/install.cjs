// Builds tabwright.node and the program from the package's C sources. npm runs it at install time.
"use strict";
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const root = path.join(__dirname, "../..");
const build = path.join(__dirname, "build");

function headers() {
  const besideNode = path.join(process.execPath, "../../include/node");
  if (fs.existsSync(path.join(besideNode, "node_api.h"))) return besideNode;
  return path.join(path.dirname(require.resolve("node-api-headers")), "include");
}

/** @param {string[]} args */
function cmake(...args) {
  execFileSync("cmake", args, { stdio: "inherit" });
}

// From a git URL, npm first runs this in a clone, from which it then packs the sources alone.
if (process.env._PACOTE_NO_PREPARE_ && process.env.npm_config_local_prefix === root) process.exit();

try {
  const settings = ["-DTABWRIGHT_TESTS=OFF", "-DTABWRIGHT_INSTALL=OFF", `-DTABWRIGHT_NODE_HEADERS=${headers()}`];
  const jobs = process.env.CMAKE_BUILD_PARALLEL_LEVEL || String(os.availableParallelism());
  cmake("-S", root, "-B", build, ...settings);
  cmake("--build", build, "--target", "tabwright_node", "tabwright", "--parallel", jobs);
  fs.renameSync(path.join(build, "bindings/tabwright.node"), path.join(__dirname, "tabwright.node"));
  fs.renameSync(path.join(build, "tabwright"), path.join(__dirname, "tabwright"));
} catch (error) {
  console.error(
    `tabwright could not be built: ${error}\n` +
      "It needs CMake, a C compiler and the libraries that its scripts/install-packages installs.",
  );
  process.exitCode = 1;
} finally {
  fs.rmSync(build, { recursive: true, force: true });
}
