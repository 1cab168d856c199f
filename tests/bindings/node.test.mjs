// These tests import the installed package. tests/packaging/node-package installs it and runs them.
import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";
import { ActionError, Agent, Browser, TabwrightError } from "tabwright";

const DONE = { done: { text: "It costs 24.50" } };
const WAIT = { wait: { seconds: 30 } };
const PAGE = `<p>Kettle 24.50</p><button onclick="this.textContent='Bought'">Buy</button>`;

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "tw-"));
for (const name of Object.keys(process.env)) {
  if (/^TABWRIGHT_(?!BROWSER$)|_(API_KEY|BASE_URL|ENDPOINT|LLM_URL)$/.test(name)) delete process.env[name];
}
Object.assign(process.env, { TABWRIGHT_HOME: scratch, XDG_CONFIG_HOME: scratch, OPENAI_API_KEY: "test-key" });

async function listen(server) {
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `127.0.0.1:${server.address().port}`;
}

// The site and the model are served by this very event loop, so a call that blocked it would hang.
const site = await listen(http.createServer((_, reply) => reply.setHeader("content-type", "text/html").end(PAGE)));
const browser = new Browser({ url: `http://${site}/` });
after(async () => {
  await browser.close();
  fs.rmSync(scratch, { recursive: true });
});

function agentFor(t, options = {}) {
  const agent = new Agent({ browser, ...options });
  t.after(() => agent.close());
  return agent;
}

/** A model hook that plays one action a step. */
function script(...actions) {
  const play = async (request) => ({ action: [actions[play.requests.push(request) - 1]] });
  play.requests = [];
  return play;
}

const startsAnAction = ({ type, name }) => type === "action_started" && name !== "navigate";
const buy = (page) => ({ click: { index: Number(/\[(\d+)\]<button/.exec(page)[1]) } });

test("a task runs against a provider over TLS, and its flow replays", async (t) => {
  const pem = path.join(scratch, "server.pem");
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync("openssl", ["req", "-x509", "-nodes", ...subject, "-keyout", pem, "-out", pem], { stdio: "pipe" });
  process.env.CURL_CA_BUNDLE = pem;
  let calls = 0;
  const model = https.createServer({ key: fs.readFileSync(pem), cert: fs.readFileSync(pem) }, async (request, reply) => {
    const body = Buffer.concat(await request.toArray()).toString();
    if (++calls > 2) return reply.writeHead(401).end();
    const content = JSON.stringify({ action: [calls === 1 ? buy(body.slice(body.lastIndexOf("Kettle"))) : DONE] });
    reply.setHeader("content-type", "application/json");
    reply.end(JSON.stringify({ choices: [{ message: { content }, finish_reason: "stop" }] }));
  });
  const saveFlow = path.join(scratch, "buy.yaml");
  const baseUrl = `https://${await listen(model)}/v1`;
  const agent = agentFor(t, { provider: "openai", model: "scripted", baseUrl, maxSteps: 5, vision: false, saveFlow });

  const result = await agent.run("Buy the kettle");
  assert.deepEqual([result.success, result.text, result.ungrounded], [true, "It costs 24.50", []]);
  assert.equal((await agent.history()).length, 2);

  const replayer = agentFor(t);
  assert.ok((await replayer.replay(pathToFileURL(saveFlow))).success);
  assert.match(await replayer.observe(), /Bought/);

  const error = await agent.run("Again").catch((thrown) => thrown);
  assert.ok(error instanceof TabwrightError);
  assert.deepEqual([error.code, error.result.stop_reason], ["model", "error"]);
});

test("the browser is driven with no model, and sees the process's variables", async (t) => {
  const agent = agentFor(t);
  assert.equal((await agent.act(buy(await agent.observe())))[0].status, "ok");
  const { result } = await agent.cdp("Runtime.evaluate", { expression: "document.body.innerText + ' é😀'" });
  assert.match(result.value, /Bought é😀$/);
  await assert.rejects(agent.act([{ clik: {} }]), { code: "usage" });
  await agent.close();
  await assert.rejects(agent.observe(), /closed/);

  process.env.SET_BY_THE_HOST = "a-long-value";
  const secrets = path.join(scratch, "secrets.json");
  fs.writeFileSync(secrets, JSON.stringify({ "shop.example": { word: { command: "printenv SET_BY_THE_HOST" } } }));
  assert.deepEqual(await agentFor(t, { secrets }).history(), []);
});

test("bad options are refused, and a browser's guards hold for its agents", async (t) => {
  assert.throws(() => new Agent({ maxStep: 3 }), { code: "usage", message: /"maxStep"; did you mean "maxSteps"/ });
  assert.throws(() => new Agent({ url: "a\0b" }), /NUL/);
  assert.throws(() => new Agent({ allowDomain: [] }), /allowDomain is empty/);
  assert.throws(() => new Browser("/usr/bin/chromium"), /takes options/);
  assert.throws(() => new Agent({ onEvnt() {} }), TypeError);
  await assert.rejects(agentFor(t, { config: "missing.yaml" }).observe(), /missing\.yaml/);
  await assert.rejects(agentFor(t, { browser: "/no/such/browser" }).observe(), /no\/such/);
  const guarded = new Browser({ disableAction: ["evaluate"] });
  const agent = new Agent({ browser: guarded });
  await assert.rejects(agent.act({ evaluate: { code: "1" } }), /evaluate/);
  await guarded.close();
  await assert.rejects(agent.observe(), /closed/);
});

test("an output schema gives data, also after resuming", async (t) => {
  const outputSchema = { type: "object", properties: { price: { type: "number" } }, required: ["price"] };
  const priced = { done: { data: { price: 24.5 }, success: true } };
  const agent = agentFor(t, { outputSchema, onModel: script({ done: { data: {}, success: true } }, priced) });
  const { data, run_id } = await agent.run("Price?");
  await agent.close();
  assert.deepEqual(data, { price: 24.5 });
  assert.deepEqual((await agentFor(t, { outputSchema, onModel: script(priced) }).resume(run_id, "Once more")).data, data);
});

test("actions and hooks are awaited in the caller's context, and an action may drive the page", async (t) => {
  const storage = new AsyncLocalStorage();
  const question = { ask_clarification: { question: "Which colour?", clarification_type: "missing_info" } };
  const onModel = script({ order: { item: "Kettle" } }, { refuse: {} }, question, DONE);
  const hooks = { onModel, onQuestion: async () => "teal", beforePromptBuild: () => "Speak like a sailor" };
  const agent = agentFor(t, { ...hooks, allowPromptHooks: true });
  const parameters = { type: "object", properties: { item: { type: "string" } }, required: ["item"] };
  agent.action({ name: "order", description: "Order.", parameters, terminatesSequence: true }, async ({ item }) => {
    await agent.act(buy(await agent.observe()));
    return { order: `${item}-${storage.getStore()}` };
  });
  agent.action({ name: "refuse", description: "Fails." }, () => Promise.reject(new ActionError("out of stock")));
  agent.instruct("Mind the gap");

  assert.ok((await storage.run(7781, () => agent.run("Order it"))).success);
  const { message, system } = onModel.requests.at(-1);
  for (const told of ["Kettle-7781", "Bought", "out of stock", "teal", "Mind the gap"]) assert.ok(message.includes(told), told);
  assert.match(system, /like a sailor/);
});

test("only a yes approves", async (t) => {
  const answers = [false, "no", undefined, true];
  const agent = agentFor(t, { approve: "all", onApproval: ({ action }) => action !== "click" || answers.shift() });
  while (answers.length) {
    await agent.act(buy(await agent.observe()));
    assert.equal(/Bought/.test(await agent.observe()), !answers.length);
  }
});

for (const where of ["onEvent", "onModel", "action"]) {
  test(`what ${where} throws stops the run and reaches the caller`, async (t) => {
    const thrown = new RangeError(where);
    const explode = async ({ type = "decided" }) => assert.ok(type !== "decided", thrown);
    const { action = () => {}, ...hooks } = { onModel: script({ mine: {} }, DONE), [where]: explode };
    const agent = agentFor(t, hooks);
    agent.action({ name: "mine", description: "Mine." }, action);
    await assert.rejects(agent.run("Try it"), (error) => error === thrown);
    assert.equal(agent.lastResult.stop_reason, "cancelled");
    assert.match(await agent.observe(), /Kettle/);
  });
}

test("a stream yields each event, and leaving it cancels", async (t) => {
  const agent = agentFor(t, { onModel: script(WAIT, DONE) });
  for await (const event of agent.stream("Wait")) {
    await assert.rejects(agent.observe(), /busy/);
    if (startsAnAction(event)) break;
  }
  assert.equal(agent.lastResult.stop_reason, "cancelled");
  const types = [];
  for await (const { type } of agent.stream("Finish")) types.push(type);
  assert.deepEqual([types[0], types.at(-1), agent.lastResult.success], ["run_started", "run_finished", true]);
  await assert.rejects(agent.stream(" ").next(), { code: "usage" });
});

test("a task is taken a step at a time", async (t) => {
  const onModel = script({ scroll: {} }, DONE);
  const agent = agentFor(t, { onModel });
  await assert.rejects(agent.step(), { code: "usage" });
  await agent.start("Buy it");
  assert.equal(await agent.step(), undefined);
  await agent.act(buy(await agent.observe()));
  assert.ok((await agent.step()).success && agent.lastResult.success);
  assert.deepEqual(onModel.requests.map(({ message }) => message.includes("Bought")), [false, true]);
});

test("a subagent waits for the next step, or for the close", async (t) => {
  const create = (name) => ({ create_agent: { name, task: "Be a scout" } });
  const parent = script(create("scout"), { wait_agents: {} }, DONE, create("second"));
  const scout = script({ done: { text: "All clear" } }, WAIT);
  const onModel = (request) => (request.message.includes("Send one out") ? parent : scout)(request);
  const agent = agentFor(t, { subagents: 1, onModel });
  await agent.start("Send one out");
  while (!(await agent.step())) await sleep(300); // in which the scout may ask
  assert.match(parent.requests[2].message, /All clear/);
  await agent.start("Send one out again");
  await agent.step();
  await sleep(300);
  await agent.close();
});

test("what a subagent's callback throws between steps reaches the next one", async (t) => {
  const parent = script({ create_agent: { name: "scout", task: "Be a scout" } }, { scroll: {} });
  let asked, fail;
  const scoutAsked = new Promise((resolve) => (asked = resolve));
  const onModel = async (request) => {
    if (!request.message.includes("Send one out")) return new Promise((_, reject) => asked((fail = reject)));
    if (parent.requests.length) await scoutAsked;
    return parent(request);
  };
  const agent = agentFor(t, { subagents: 1, onModel });
  await agent.start("Send one out");
  await agent.step();
  await agent.step();
  fail(new RangeError("late"));
  await sleep(0);
  await assert.rejects(agent.step(), RangeError);
});

test("a signal aborts before a run, in a wait and in an action, which can then do no more", async (t) => {
  let controller, late;
  const abortSoon = () => void sleep(100).then(() => controller.abort("enough"));
  const onEvent = ({ type, name }) => type === "action_started" && name === "wait" && abortSoon();
  const agent = agentFor(t, { onEvent, onModel: script(WAIT, { hang: {} }, DONE) });
  agent.action({ name: "hang", description: "Never ends." }, (_, { signal }) => {
    late = once(signal, "abort").then(() => sleep(300).then(() => agent.observe().catch((error) => error.code)));
    return new Promise(abortSoon);
  });
  await assert.rejects(agent.run("Never", { signal: AbortSignal.abort() }), { name: "AbortError" });
  for (let round = 0; round < 2; round++) {
    controller = new AbortController();
    const error = await agent.run("Wait", { signal: controller.signal }).catch((thrown) => thrown);
    assert.deepEqual([error.name, error.cause, error.result.stop_reason], ["AbortError", "enough", "cancelled"]);
  }
  assert.equal(await late, "cancelled");
  assert.ok((await agent.run("Finish")).success);
});

test("more agents wait than libuv has threads, while files are read; closing ends them", async (t) => {
  const agents = [];
  const runs = [];
  await Promise.all(
    Array.from({ length: 6 }, () => new Promise((started) => {
      const agent = agentFor(t, { onModel: script(DONE), onEvent: started });
      agent.pause();
      agents.push(agent);
      runs.push(agent.run("Wait").then(({ success }) => success, ({ code }) => code));
    })),
  );
  assert.ok(await fs.promises.readdir(scratch));
  agents[0].pause(false);
  assert.equal(await runs[0], true);
  await Promise.all(agents.map((agent) => agent.close()));
  assert.deepEqual(await Promise.all(runs.slice(1)), Array(5).fill("cancelled"));
});

test("a program that forgets to close still exits, and leaves nothing behind", async () => {
  const TMPDIR = fs.mkdtempSync(path.join(scratch, "t"));
  const program = `const { Agent, Browser } = require("tabwright");
    new Agent({ browser: new Browser() }).observe().then(() => console.log(fs.readdirSync(os.tmpdir()).length > 0))`;
  const { stdout } = await promisify(execFile)(process.execPath, ["-e", program], { env: { ...process.env, TMPDIR } });
  assert.deepEqual([stdout, fs.readdirSync(TMPDIR)], ["true\n", []]);
});

test("a worker thread can be terminated in mid-run", async () => {
  const program = `const { Agent, Browser } = require("tabwright");
    const onModel = () => new Promise(() => require("node:worker_threads").parentPort.postMessage("asked"));
    new Agent({ browser: new Browser(), onModel }).run("Wait")`;
  const worker = new Worker(program, { eval: true });
  await once(worker, "message");
  assert.equal(await worker.terminate(), 1);
});

test("an action that a subagent calls acts on the subagent's page", async (t) => {
  const parent = script({ create_agent: { task: "Be a scout" } }, { scroll: {} }, { wait_agents: {} }, DONE);
  const scout = script({ navigate: { url: "about:blank" } }, { look: {} }, { done: { text: "Looked" } });
  const onModel = (request) => (request.message.includes("Send one out") ? parent : scout)(request);
  const agent = agentFor(t, { subagents: 1, onModel });
  const pages = [];
  agent.action({ name: "look", description: "Looks at the page." }, async () => void pages.push(await agent.observe()));
  await agent.start("Send one out");
  while (!(await agent.step())) pages.push(await agent.observe());
  assert.deepEqual(pages.map((page) => page.includes("Kettle")).sort(), [false, true, true, true]);
});
