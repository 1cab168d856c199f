"use strict";
const { Agent } = require("./agent.cjs");
const { Browser } = require("./browser.cjs");
const { ActionError, TabwrightError } = require("./errors.cjs");
const { version } = require("./native.cjs");

module.exports = { ActionError, Agent, Browser, TabwrightError, version };
