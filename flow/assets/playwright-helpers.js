/* eslint-disable no-unused-vars -- An exported test takes the paragraphs that it calls. */

// Exactly this text, in any letter case and with any colon, star or icon around it.
function named(text) {
  const edge = "[^\\w\\u00c0-\\u1fff\\u3040-\\ud7ff]*";
  const escaped = text.replace(/[.*+?^${}()|[\]\\/]/g, "\\$&").replace(/["']/g, ".");
  return new RegExp(`^${edge}${escaped}${edge}$`, "i");
}

// An address, moved to BASE_URL if it is on the recorded site.
function address(path) {
  const url = new URL(path, home);
  if (url.origin !== home.origin || !process.env.BASE_URL) return url.href;
  return new URL(process.env.BASE_URL).origin + url.pathname + url.search + url.hash;
}

// This address, with any query, and with anything in place of a part that has a digit or a variable.
function like(wanted) {
  const ours = new URL(wanted);
  const parts = ours.pathname.split("/");
  const fits = (part, i) => part === parts[i] || /\d/.test(parts[i]) || Object.values(vars).includes(decodeURIComponent(part));
  return (url) => url.origin === ours.origin && url.pathname.split("/").length === parts.length && url.pathname.split("/").every(fits);
}

// A secret's value.
function secret(name) {
  const value = process.env[`SECRET_${name}`];
  if (value === undefined) throw new Error(`Set SECRET_${name}`);
  return value;
}

// A frame by its title, name, id or path. " > " leads to a frame inside it.
function frame(page, names) {
  const selector = (name) => ["title=", "name=", "id=", "src*="].map((by) => `iframe[${by}${JSON.stringify(by === "src*=" ? name.split("/").pop() : name)}]`).join(", ");
  return names.split(" > ").reduce((outer, name) => outer.frameLocator(name === "frame" ? "iframe" : selector(name)), page);
}

// A selector for a part of the page.
function landmark(role) {
  return `${role === "navigation" ? "nav" : role}, [role=${role}]`;
}

// What has this label, legend or caption.
function titled(scope, text) {
  return scope.getByLabel(named(text)).or(scope.locator("legend, caption, summary, figcaption").filter({ hasText: named(text) }).locator(".."));
}

// Those of the rows that have this text in the column with this title.
async function inColumn(scope, rows, title, text) {
  const cells = "td, th, [role$=cell], [role$=header]";
  const titleCell = scope.locator(cells).filter({ hasText: title });
  const table = scope.locator("table, [role=table], [role=grid], [role=treegrid]").filter({ has: titleCell });
  const ours = rows.and(table.locator("*"));
  const position = await ours.first().evaluate((row, { cells, title }) => {
    const spread = (line) => [...line.querySelectorAll(cells)].flatMap((cell, i) => Array(cell.colSpan ?? 1).fill({ cell, i }));
    const top = row.closest("table, [role=table], [role=grid], [role=treegrid]").querySelector("tr, [role=row]");
    const titleOf = ({ cell }) => cell.innerText.replace(/\s+/g, " ").replace(/^\P{L}+|[^\p{L}\p{N})]+$/gu, "").toLowerCase();
    return spread(row)[spread(top).map(titleOf).indexOf(title.toLowerCase())]?.i;
  }, { cells, title });
  if (position === undefined) throw new Error(`The table has no column ${title}`);
  return ours.filter({ has: scope.locator(cells).nth(position).getByText(text) });
}

// Those of the cards that hold no other.
function innermost(cards) {
  return cards.filter({ hasNot: cards });
}

// One of several twins, once there are as many as there were.
async function nthOf(twins, nth, of) {
  await expect(twins).toHaveCount(of);
  return twins.nth(nth - 1);
}

// The open tab that shows an address.
async function tab(context, url) {
  const find = () => context.pages().find((page) => page.url().split(/[?#]/)[0] === url);
  await expect.poll(() => !!find()).toBe(true);
  return find();
}

// Presses a key or a chord, or types any other text.
async function keys(page, text) {
  const names = { ctrl: "Control", cmd: "Meta", esc: "Escape", return: "Enter" };
  const chord = text.replace(/\w{2,}/g, (word) => names[word.toLowerCase()] ?? word[0].toUpperCase() + word.slice(1));
  const isKey = /^((Control|Shift|Alt|Meta)\+.+|Enter|Tab|Escape|Backspace|Delete|Space|Home|End|Page(Up|Down)|Arrow\w+|F\d+)$/.test(chord);
  await (isKey ? page.keyboard.press(chord) : page.keyboard.type(text));
}

// Scrolls by a number of the box's heights or widths.
async function scroll(box, { down = true, pages = 1, direction = down ? "down" : "up" }) {
  const [across, along] = { up: [0, -pages], down: [0, pages], left: [-pages, 0], right: [pages, 0] }[direction];
  await box.evaluate((node, [x, y]) => node.scrollBy(node.clientWidth * x, node.clientHeight * y), [across, along]);
}

// Clicks with another button, several times, with keys held, or at a place given as shares of the box.
async function press(element, { at, button, count, modifiers }) {
  const box = at && (await element.boundingBox());
  await element.click({ button, clickCount: count, modifiers, position: at && { x: at[0] * box.width, y: at[1] * box.height } });
}

// Drags onto an element, by an offset, or through places given as shares of the box. One place is a hover.
async function carry(element, { by_x = 0, by_y = 0, hold = 0.3, through }, goal) {
  await element.scrollIntoViewIfNeeded();
  const within = (box, [across, down]) => [box.x + across * box.width, box.y + down * box.height];
  const box = await element.boundingBox();
  const { mouse } = element.page();
  const [start, ...rest] = (through ?? [[0.5, 0.5]]).map((place) => within(box, place));
  await mouse.move(...start);
  if (through?.length === 1) return;
  await mouse.down();
  await element.page().waitForTimeout(1000 * hold);
  if (goal) await goal.scrollIntoViewIfNeeded();
  if (!through) rest.push(goal ? within(await goal.boundingBox(), [0.5, 0.5]) : [start[0] + by_x, start[1] + by_y]);
  for (const point of rest) await mouse.move(...point, { steps: 8 });
  await mouse.up();
}

// Selects words in a field, or in the text of an element.
async function selectWords(scope, words) {
  const found = await scope.evaluate((root, text) => {
    const field = [root, ...root.querySelectorAll("input, textarea")].find((node) => node.value?.includes?.(text));
    field?.focus();
    field?.setSelectionRange(field.value.indexOf(text), field.value.indexOf(text) + text.length);
    if (field) return true;
    (root.querySelector("[contenteditable]") ?? root).focus();
    root.ownerDocument.getSelection().collapse(root, 0);
    return root.ownerDocument.defaultView.find(text, true);
  }, words);
  expect(found).toBe(true);
}

// Waits until a text appears, or is gone.
async function awaitText(page, { until, gone, seconds = 30 }) {
  await page.getByText(until).first().waitFor({ state: gone ? "hidden" : "visible", timeout: 1000 * seconds });
}

// Picks from a <select>, or from a dropdown that is built otherwise.
async function choose(page, dropdown, text) {
  if (await dropdown.evaluate((node) => node.localName === "select")) return dropdown.selectOption(text);
  const byRole = page.getByRole("option", { name: named(text) }).or(page.getByRole("menuitem", { name: named(text) }));
  if (await byRole.isVisible()) return byRole.click();
  // With no roles, the option is the text that the click or the typing brings into view.
  const byText = page.getByText(named(text)).filter({ visible: true });
  await byText.evaluateAll((nodes) => nodes.forEach((node) => node.setAttribute("data-shown-before", "")));
  const fresh = byText.and(page.locator(":not([data-shown-before])"));
  await dropdown.click();
  const offered = await byRole.or(fresh).first().waitFor({ timeout: 1000 }).then(() => true, () => false);
  if (!offered) await page.keyboard.type(text);
  await byRole.or(fresh).last().click();
  await page.locator("[data-shown-before]").evaluateAll((nodes) => nodes.forEach((node) => node.removeAttribute("data-shown-before")));
}

// Gives a file to a file input, or to the button that stands for one.
async function upload(page, element, path) {
  if (await element.evaluate((node) => node.localName === "input")) return element.setInputFiles(path);
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), element.click()]);
  await chooser.setFiles(path);
}

// Saves a download among the test's results.
async function keep(download) {
  await download.saveAs(test.info().outputPath(download.suggestedFilename()));
}

// A queue of answers for confirms and prompts.
function answerDialogs(context) {
  const answers = [];
  context.on("dialog", (dialog) => {
    const answer = dialog.type() === "alert" ? undefined : answers.shift();
    return answer?.accept ? dialog.accept(answer.text || dialog.defaultValue()) : dialog.dismiss();
  });
  return answers;
}

// Starts to note the writes to this site, and the alerts that are already shown.
async function watchEffect(page) {
  const seen = { writes: [], alerts: await page.getByRole("alert").allInnerTexts() };
  const site = (url) => new URL(url).hostname.split(".").slice(-2).join(".");
  const note = (request, status) => {
    const ours = !["GET", "HEAD"].includes(request.method()) && request.resourceType() !== "ping" && site(request.url()) === site(page.url());
    if (ours) seen.writes.push({ line: `${request.method()} ${new URL(request.url()).pathname}`, status });
  };
  page.context().on("response", (response) => note(response.request(), response.status()));
  return seen;
}

// A step's check. In its signs, * and :id stand for what changes, and $name for a variable.
async function expectEffect(page, seen, { request, url, text, despite = [] }) {
  const part = (any) => (token) => {
    if (token === "*" || token === ":id") return token === "*" ? any : "([^/]*\\d[^/]*|[^/]{16,})";
    const value = token === "$$" ? undefined : vars[/^\$\{?([^{}]+)/.exec(token)?.[1]];
    if (value === undefined) return token === " " ? "\\s*" : `\\${token[0]}`;
    const words = (`${value}`.match(/[a-z0-9]+/gi) ?? []).slice(0, 3).join(" ");
    return `.*${words.replace(/[a-z]/gi, (c) => `[${c.toLowerCase()}${c.toUpperCase()}]`).replaceAll(" ", ".*")}.*`;
  };
  const source = (sign, any) => sign.replace(/\$\$|\$\{[^}]+\}|\$[\p{L}\p{N}_]+|:id|[ *.+?^${}()|[\]\\]/gu, part(any));
  const path = (sign) => new RegExp(`^${source(sign, "[^/]*")}/?$`);
  const counted = /(\.\*\\s\*[a-z]{2,}?)(?:ies|es|s|e|y)?\b(\\s\*(?:has|have|was|were|is|are)\b)?/gi; // One or many.
  const words = (sign) => new RegExp(source(sign, ".*").replace(counted, (_, stem, verb) => `${stem}[a-z]{0,3}${verb ? " (has|have|was|were|is|are)" : ""}`));
  const lines = (failed) => seen.writes.filter(({ status }) => status >= 400 === failed).map(({ line }) => line);
  if (request) await expect.poll(() => lines(false)).toContainEqual(expect.stringMatching(path(request)));
  if (url) await expect(page).toHaveURL(({ pathname, hash }) => path(url).test(pathname + (/^#[/!]/.test(hash) ? hash.split("?")[0] : "")));
  if (text) await expect(page.getByText(words(text)).first()).toBeVisible();
  expect(lines(true).filter((line) => !despite.some((sign) => path(sign).test(line)))).toEqual([]);
  const alerts = text ? [] : await page.getByRole("alert").filter({ visible: true }).allInnerTexts();
  expect(alerts.filter((alert) => alert.trim() && !seen.alerts.includes(alert) && !despite.some((sign) => words(sign).test(alert)))).toEqual([]);
}

// Whether a toggle is checked, pressed or expanded, or the opposite.
async function hasState(element, state) {
  const kind = { unchecked: "checked", released: "pressed", collapsed: "expanded" }[state] ?? state;
  const on = await element.evaluate((node, name) => {
    const native = name === "checked" ? (node.control ?? node).checked : node.localName === "summary" ? node.parentElement.open : undefined;
    return native ?? node.getAttribute(`aria-${name}`) === "true";
  }, kind);
  return on === (kind === state);
}

// Whether an element is there to be used, within a second.
async function isThere(element) {
  return expect(element.filter({ visible: true })).toBeEnabled({ timeout: 1000 }).then(() => true, () => false);
}

// Those of the fields that hold this text.
async function holding(fields, text) {
  const position = () => fields.evaluateAll((nodes, wanted) => nodes.findIndex((node) => node.value === wanted), text);
  await expect.poll(position).toBeGreaterThan(-1);
  return fields.nth(await position());
}

// Saves a picture, as a PNG unless its name says otherwise.
async function savePicture(subject, name, fullPage) {
  await subject.screenshot({ path: test.info().outputPath(/\.(png|jpe?g)$/i.test(name) ? name : `${name}.png`), fullPage });
}

// Saves the page as a PDF.
async function savePdf(page, options) {
  const { file_name, print_background = true, landscape, scale, paper_format = "Letter", display_header_footer = true } = options;
  const path = test.info().outputPath(`${(file_name || "page").replace(/\.pdf$/i, "")}.pdf`);
  const templates = { headerTemplate: options.header_template, footerTemplate: options.footer_template };
  await page.pdf({ path, printBackground: print_background, landscape, scale, format: paper_format, displayHeaderFooter: display_header_footer, ...templates });
}

// Any text that has this in it.
function containing(text) {
  return new RegExp(text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
}

// An address in which * is anything. The query counts only if it has one.
function pattern(url) {
  return new RegExp(`^${url.replace(/[.+?^${}()|[\]\\]/g, "\\$&").replaceAll("*", ".*")}([?#].*)?$`);
}

// A test for requests such as "POST /api/pay".
function isRequest(base, written) {
  const [, method, url] = /^(?:(\w+) +)?(.*)$/.exec(written);
  const wanted = pattern(url.startsWith("/") ? new URL(base).origin + url : url);
  return (request) => wanted.test(request.url()) && request.method() === (method?.toUpperCase() ?? request.method());
}

// Answers such requests from now on.
async function stub(context, fits, answer) {
  const contentType = /^\s*[{[]/.test(answer.body) ? "application/json" : /^\s*</.test(answer.body) ? "text/html" : "text/plain";
  const typed = Object.keys(answer.headers).some((name) => /^content-type$/i.test(name));
  await context.route("**", (route) => (fits(route.request()) ? route.fulfill(typed ? answer : { ...answer, contentType }) : route.fallback()));
}

// The element that has this label or this text.
function byName(page, text) {
  return page.getByLabel(named(text)).or(page.getByText(named(text)).and(page.locator(":not(label)")));
}
