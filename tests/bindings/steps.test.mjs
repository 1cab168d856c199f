// What Node adds to steps and schemas. test_python_steps.py tests the library's side of them.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { Agent, Browser } from "tabwright";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as old } from "zod/v3";

const SHOP = `<label>Name <input id=n></label><p id=out role=status>Nobody</p>
<button onclick="out.textContent = 'Hello ' + n.value">Sign in</button>
<table><tr><th>Item<th>Price<tr><td>Kettle<td>24.50<tr><td>Mug<td>3</table>`;
const SIGN_IN = { action: [{ input: { target: "Name", text: "Ann" } }, { click: { target: "Sign in" } }] };
const Product = z.object({
  name: z.string().refine((name) => /^[A-Z]/.test(name), "must start with a capital"),
  price: z.number().transform((euros) => euros * 100),
  note: z.string().optional(),
});
const KETTLE = { name: "Kettle", price: 24.5 };
const answer = (data) => ({ action: [{ done: { data, success: true } }] });

const home = fs.mkdtempSync(path.join(os.tmpdir(), "tw-"));
const server = http.createServer((_, reply) => reply.setHeader("content-type", "text/html").end(SHOP));
await once(server.listen(0, "127.0.0.1").unref(), "listening");
const url = `http://127.0.0.1:${server.address().port}/`;
const browser = new Browser({ url, home, config: false, browser: process.env.TABWRIGHT_BROWSER });
after(async () => {
  await browser.close();
  fs.rmSync(home, { recursive: true });
});

function agentFor(t, replies = [], options = {}) {
  const requests = [];
  const agent = new Agent({ browser, onModel: (request) => replies[requests.push(request) - 1], ...options });
  t.after(() => agent.close());
  return { agent, requests };
}

test("steps take names and give typed values", async (t) => {
  const { agent } = agentFor(t);
  await assert.rejects(agent.click(3), /has not been observed yet/);
  await agent.input({ label: "Name" }, "An");
  await agent.input(/^name/i, "n", { clear: false });
  assert.equal((await agent.click({ button: "Sign in" }, { button: "left" })).status, "ok");
  assert.equal(await agent.text({ role: "status" }), "Hello Ann");
  await agent.wait({ until: "Hello Ann" });
  await agent.hover((await agent.all({ role: "button" }))[0]);
  assert.deepEqual((await agent.rows())[1], { Item: "Mug", Price: "3" });
  const schema = z.object({ Price: z.coerce.number() });
  assert.deepEqual(await agent.rows(undefined, { schema }), [{ Price: 24.5 }, { Price: 3 }]);
  assert.equal((await agent.screenshot()).subarray(1, 4).toString(), "PNG");
  assert.ok((await agent.screenshot({ target: "Sign in" })).readUInt32BE(16) < 100);
  await agent.navigate("/", { newTab: true });
  assert.equal(await agent.exists("Hello Ann"), false);
  await assert.rejects(agent.wait(30, { signal: AbortSignal.timeout(50) }), { name: "AbortError" });
  await assert.rejects(agent.navigate("/", { newTab: "perhaps" }), { code: "usage", message: /navigate\.newTab/ });
});

test("an instruction takes one model call, and none when it is reused", async (t) => {
  const { agent, requests } = agentFor(t, [SIGN_IN], { reuse: true });
  for (const name of ["Ann", "Bo Chen"]) {
    await agent.act(`Sign in as ${name}`, { var: { name } });
    assert.equal(await agent.text({ role: "status" }), `Hello ${name}`);
  }
  assert.equal(requests.length, 1);
});

test("Zod schemas describe and check answers, extracts and parameters", async (t) => {
  const weigh = (name) => ({ action: [{ weigh: { name, price: 1 } }] });
  const lower = { ...KETTLE, name: "kettle" };
  const replies = [weigh("mug"), weigh("Mug"), answer({ ...KETTLE, note: null }), answer(lower), KETTLE, lower, [3]];
  const { agent, requests } = agentFor(t, replies, { outputSchema: Product });
  const weighed = [];
  agent.action({ name: "weigh", description: "Weigh it.", parameters: Product }, (given) => weighed.push(given));
  assert.deepEqual((await agent.run("Price it")).data, { name: "Kettle", price: 2450 });
  assert.match(requests[1].message, /parameters\.name: must start with a capital/);
  assert.deepEqual(weighed, [{ name: "Mug", price: 100 }]);
  await assert.rejects(agent.run("Again"), /data\.name: must start with a capital/);
  assert.deepEqual(await agent.extract("The kettle", Product), { name: "Kettle", price: 2450 });
  await assert.rejects(agent.extract("The kettle", Product), /must start with a capital/);
  assert.deepEqual(await agent.extract("Prices", mini.array(mini.number())), [3]);
  await assert.rejects(agent.extract("Prices", old.number()), /import z from "zod\/v4"/);
});

test("a fresh task has its own schema and budget, and a step hook reads the page", async (t) => {
  const seen = [];
  const onStep = async ({ step }) => seen.push([step, await agent.text({ role: "status" })]);
  const { agent, requests } = agentFor(t, [SIGN_IN, "no reply", answer(KETTLE)], { onStep });
  assert.match((await agent.run("Greet the shop", { maxSteps: 2 })).text, /2 steps is spent \(maxSteps\)/);
  assert.equal((await agent.run("Price it", { fresh: true, outputSchema: Product })).data.price, 2450);
  assert.doesNotMatch(requests[2].message, /Greet the shop/);
  assert.deepEqual(seen, [1, 2, 3].map((step) => [step, "Hello Ann"]));
  await assert.rejects(agent.run("Look", { maxStep: 3 }), /unknown option "maxStep"; did you mean "maxSteps"/);
});
