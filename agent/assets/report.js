// Builds a run's report from the JSON in the page. Whatever the run holds becomes text nodes.

/** @typedef {Record<string, any>} Event An event of docs/reference/events.md, with its `attachment`. */
/** @typedef {{agent: string, number: number, events: Event[]}} Step */
/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<'model' | 'actions' | 'observing' | 'other', number>} Times */

const [run, ...entries] = JSON.parse(document.getElementById('data')?.textContent ?? '[]');
/** @type {Event[]} */
const allEvents = entries.map((/** @type {Event} */ entry) => ({
  ...entry.event,
  attachment: entry.attachment,
}));

/** @param {string} selector A tag and its classes, such as "p.soft". @param {Child[]} children */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag || 'div');
  element.className = classes.join(' ');
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {Event[]} events @param {string} type */
const ofType = (events, type) => events.filter((event) => event.type === type);

/** @param {Event[]} events @param {(event: Event) => number | undefined} value */
const sum = (events, value) => events.reduce((total, event) => total + (value(event) ?? 0), 0);

/** @param {number} number */
const count = (number) => number.toLocaleString('en-US');

/** @param {number} ms */
function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60000) return `${(ms / 1000).toFixed(1)} s`;
  return `${Math.floor(ms / 60000)} min ${Math.floor((ms % 60000) / 1000)} s`;
}

/** @param {string} title @param {Child[]} children */
const folded = (title, ...children) => el('details', el('summary', title), ...children);

// ---- Time ----

/** @param {Event[]} events One agent's. @param {number} total @returns {Times} */
function timesOf(events, total) {
  const replies = ofType(events, 'model_reply');
  const extracts = replies.filter((reply) => reply.purpose === 'extract');
  const model = sum(replies, (e) => e.ms);
  const acting = sum(ofType(events, 'action_finished'), (e) => (e.script_line === undefined ? e.ms : 0));
  const actions = Math.max(0, acting - sum(extracts, (e) => e.ms));
  const observing = sum(ofType(events, 'observed'), (e) => e.ms);
  return { model, actions, observing, other: Math.max(0, total - model - actions - observing) };
}

/** @param {HTMLElement} element @param {string} part */
function coloured(element, part) {
  element.style.setProperty('--part', `var(--${part})`);
  return element;
}

/** @param {Times} times */
function timeBar(times) {
  const parts = Object.entries(times).map(([part, ms]) => {
    const piece = coloured(el('i'), part);
    piece.style.flexGrow = String(ms);
    piece.title = `${part}: ${duration(ms)}`;
    return piece;
  });
  return el('.bar', ...parts);
}

/** @param {Event} event */
const beginsTurn = (event) => ['run_started', 'driving_started'].includes(event.type) || event.kind === 'resumed';

/** The time that passed in events, less the pauses before a follow-up or a resume.
 * @param {Event[]} events */
function workingTime(events) {
  return events.reduce(
    (total, event, i) => (i && !beginsTurn(event) ? total + event.time - events[i - 1].time : total),
    0,
  );
}

// ---- The summary ----

function figures() {
  const own = allEvents.filter((event) => event.agent === 'main');
  const total = workingTime(own);
  const times = timesOf(own, total);
  const { input_tokens: input, cached_tokens: cached, output_tokens: output, cost } = run.usage;
  const finished = ofType(allEvents, 'action_finished');
  const notRun = ofType(allEvents, 'action_skipped').length;
  const values = [
    [duration(total), 'time'],
    [count(run.steps), 'steps'],
    [count(finished.filter((e) => e.status === 'ok').length), 'actions done'],
    [count(finished.filter((e) => e.status !== 'ok' && !e.waiting).length + notRun), 'failed or skipped'],
    [count(input), `tokens in, ${count(cached)} cached`],
    [count(output), 'tokens out'],
    [cost === null ? 'unknown' : `$${cost.toFixed(4)}`, 'cost'],
  ];
  const keys = Object.entries(times).map(([part, ms]) =>
    coloured(el('span.key', `${part === 'other' ? 'start-up and other' : part} ${duration(ms)}`), part),
  );
  return el(
    'section.card',
    el('.figures', ...values.map(([value, name]) => el('', el('b', value), el('span.soft', name)))),
    timeBar(times),
    el('.legend', ...keys),
  );
}

/** @param {Event} result @param {string} tone */
function answer(result, tone) {
  const lists = [
    ['Never seen on a page', result.ungrounded],
    ['Blocked hosts', result.blocked_hosts],
    ['Downloads', result.downloads],
  ].filter(([, items]) => items?.length);
  return el(
    `section.card.answer.${tone}`,
    el('p', result.text),
    result.question && result.question !== result.text && el('p', result.question),
    ...lists.map(([name, items]) => el('p.soft', `${name}: ${items.map(asText).join(', ')}`)),
  );
}

/** @param {unknown} value */
const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value));

// ---- A step ----

/** Where an action's target was when the picture was taken.
 * @param {Event} shot @param {Event} action @returns {number[][]} */
function targetsOf({ layout, moment }, action) {
  const { index, to_index: toIndex } = action.params ?? {};
  const box = action.target?.box;
  if (index == null || moment === 'action') return box ? [[box.x, box.y, box.width, box.height]] : [];
  return [layout.boxes[index], layout.boxes[toIndex]].filter(Boolean);
}

/** @param {Event | undefined} shot @param {Event[]} actions */
function picture(shot, actions) {
  if (!shot) return null;
  const image = new Image();
  image.alt = 'The page';
  image.src = `data:${shot.media_type};base64,${shot.attachment}`;
  const figure = el('figure', image);
  figure.onclick = () => figure.classList.toggle('large');
  const layout = shot.layout;
  for (const action of layout ? actions : []) {
    for (const [x, y, width, height] of targetsOf(shot, action)) {
      const mark = figure.appendChild(el('span.target'));
      mark.title = action.name;
      mark.style.left = `${(100 * x) / layout.width}%`;
      mark.style.top = `${(100 * y) / layout.height}%`;
      mark.style.width = `${(100 * width) / layout.width}%`;
      mark.style.height = `${(100 * height) / layout.height}%`;
    }
  }
  return figure;
}

/** @param {string} tone @param {string} label @param {Child[]} children */
const entry = (tone, label, ...children) =>
  el('li.entry', el(`span.pill.${tone}`, label), el('', ...children));

/** @param {Event} event */
const lineMark = (event) => event.script_line > 0 && el('span.soft', `line ${event.script_line}: `);

/** Numbered, since the actions that follow it name their lines.
 * @param {Event} action */
function codeEntry(action) {
  const lines = String(action.params.code).split('\n');
  const numbered = lines.map((line, i) => `${String(i + 1).padStart(3)}  ${line}`);
  return entry('notice', action.name, el('pre', numbered.join('\n')));
}

/** @param {Event} action @param {string} tone @param {string} text */
function actionEntry(action, tone, text) {
  const params = Object.entries(action.params ?? {})
    .filter(([name, value]) => name !== 'code' && value !== null && asText(value) !== '[]' && value !== text)
    .map(([name, value]) => ` ${name}=${JSON.stringify(value)}`)
    .join('');
  const long = params.length > 240;
  return entry(
    tone,
    tone,
    el('p', lineMark(action), el('code', el('b', action.name), el('span.soft', long ? '' : params))),
    el('p', text, action.guard && el('span.soft', ` (guard: ${action.guard})`)),
    long && folded('Parameters', el('pre', JSON.stringify(action.params, null, 2))),
    action.content && folded('What it read', el('pre', action.content)),
  );
}

/** @type {Record<string, string[]>} */
const noticeStyles = {
  console_error: ['failed', 'console'],
  request_failed: ['failed', 'request'],
  blocked: ['blocked', 'blocked'],
};

/** @param {Event} event @param {number} position @param {Event[]} events */
function entryOf(event, position, events) {
  switch (event.type) {
    case 'action_started': {
      const ends = (/** @type {Event} */ e) => e.type === 'action_finished' && e.name === event.name;
      const why = 'The record ends during this action, so its outcome is unknown.';
      const unfinished = !events.slice(position).some(ends) && actionEntry(event, 'unfinished', why);
      return [event.params?.code !== undefined && codeEntry(event), unfinished];
    }
    case 'action_finished': {
      const failure = event.waiting ? 'waiting' : event.guard ? 'blocked' : 'failed';
      return actionEntry(event, event.status === 'ok' ? 'ok' : failure, event.text);
    }
    case 'action_skipped':
      return [event.params?.code !== undefined && codeEntry(event), actionEntry(event, 'skipped', event.text)];
    case 'script_read': {
      const call = el('code', el('b', event.function), el('span.soft', ` ${JSON.stringify(event.args).slice(1, -1)}`));
      const read = event.value !== undefined && folded('What it read', el('pre', asText(event.value)));
      return entry('ok', 'read', el('p', lineMark(event), call), read);
    }
    case 'guard':
      return entry(
        event.allowed ? 'ok' : 'blocked',
        event.allowed ? 'allowed' : 'blocked',
        el('p', event.text, el('span.soft', ` (guard: ${event.guard})`)),
      );
    case 'notice': {
      const [tone, label] = noticeStyles[event.kind] ?? ['notice', 'notice'];
      return entry(tone, label, el('p', event.text));
    }
    case 'reply_rejected':
      return entry('failed', 'rejected', el('p', event.error));
    case 'instruction':
      return entry('notice', 'instruction', el('p', event.text));
    case 'plan':
      return entry('', 'plan', ...event.items.map(planLine(event.current)));
    case 'history_compacted':
      return entry('', 'summary', folded('The history was shortened', el('pre', event.summary)));
    default:
      return null;
  }
}

/** @param {number} current */
const planLine = (current) => (/** @type {unknown} */ item, /** @type {number} */ i) =>
  el(i === current ? 'p' : 'p.soft', `${i + 1}. ${asText(item)}`);

/** A request's body, with the line breaks of its texts made real.
 * @param {string} body */
const readable = (body) =>
  body.replace(/\\[n"t\\]/g, (escape) => /** @type {string} */ (JSON.parse(`"${escape}"`)));

/** @param {Event[]} events @param {Event | undefined} shown */
function exchange(events, shown) {
  const observed = ofType(events, 'observed').at(-1);
  const images = ofType(events, 'screenshot').filter(
    (shot) => shot.attachment && !shot.moment && shot !== shown,
  );
  const replies = ofType(events, 'model_reply');
  const requests = ofType(events, 'model_request').filter((request) => request.attachment);
  return [
    observed &&
      folded('What the model saw', el('pre', observed.state), ...images.map((i) => picture(i, []))),
    replies.length > 0 && folded('What it said', ...replies.map((reply) => el('pre', reply.text))),
    requests.length > 0 &&
      folded('The request', ...requests.map((request) => el('pre', readable(request.attachment)))),
  ];
}

/** @param {Step} step */
function stepCard({ agent, number, events }) {
  const decided = ofType(events, 'decided').at(-1) ?? {};
  const started = ofType(events, 'step_started').at(0);
  const observed = ofType(events, 'observed').at(-1);
  const position = String(started?.position ?? number);
  const place = started?.file ? [`${started.file}:${started.line}`] : [observed?.title, observed?.url];
  const shots = ofType(events, 'screenshot').filter((shot) => shot.attachment);
  const shot = shots.find((s) => s.moment) ?? shots[0];
  const items = events.flatMap(entryOf).filter(Boolean);
  if (!items.length && !observed && !started?.text) return null;

  const replies = ofType(events, 'model_reply');
  const total = workingTime(events);
  const tokens = (/** @type {string} */ kind) => count(sum(replies, (e) => e.usage?.[kind]));
  const spent = run.usage.input_tokens && replies.length ? `${tokens('input_tokens')} in, ${tokens('output_tokens')} out · ` : '';
  const goal = decided.next_goal || decided.memory || started?.text;
  const asides = [decided.evaluation_previous_goal, decided.memory].filter((text) => text !== goal);
  return el(
    agent === 'main' ? 'section.card.step' : 'section.card.step.subagent',
    el(
      '.row',
      el('h2', Number(position.split('.')[0]) ? `Step ${position}` : 'Start'),
      agent !== 'main' && el('span.pill', agent),
      el('span.soft.grow', place.filter(Boolean).join(' · ')),
      el('span.soft', spent + duration(total)),
      timeBar(timesOf(events, total)),
    ),
    el(
      '.body',
      picture(shot, ofType(events, 'action_started')),
      el(
        '',
        el('p.goal', goal),
        ...asides.map((text) => text && el('p.soft', text)),
        el('ul', ...items),
        ...exchange(events, shot),
      ),
    ),
  );
}

// ---- The timeline ----

/** @param {Event} event A run_started other than the first. */
function turnHeading(event) {
  if (event.agent !== 'main') return el('p.turn.subagent', el('b', `${event.agent}: `), event.task);
  return el('p.turn', el('b', event.resumed ? 'Resumed' : 'Follow-up: '), !event.resumed && (event.task ?? event.flow));
}

/** @param {Event} shot */
const endCard = (shot) =>
  el('section.card', el('h2', 'The page at the end'), el('.body', picture(shot, [])));

/** @param {Event | undefined} ending The run_finished that the summary shows. */
function timeline(ending) {
  /** @type {(Step | HTMLElement)[]} */
  const parts = [];
  /** @type {Map<string, Step>} The step that each agent is in. */
  const current = new Map();
  for (const event of allEvents.slice(1)) {
    if (beginsTurn(event)) current.delete(event.agent);
    if (event.type === 'driving_started') {
      parts.push(el('p.turn', el('b', 'Driven directly')));
    } else if (event.type === 'run_started') {
      parts.push(turnHeading(event));
    } else if (event.type === 'run_finished') {
      const card = answer(event.result, event.result.success ? 'succeeded' : 'failed');
      card.classList.toggle('subagent', event.agent !== 'main');
      if (event !== ending) parts.push(card);
    } else if (event.moment === 'end') {
      if (event.attachment) parts.push(endCard(event));
    } else if (event.kind === 'resumed') {
      parts.push(el('p.turn.soft', event.text));
    } else {
      let step = current.get(event.agent);
      if (!step || step.number !== event.step) {
        step = { agent: event.agent, number: event.step, events: [] };
        current.set(event.agent, step);
        parts.push(step);
      }
      step.events.push(event);
    }
  }
  return parts.map((part) => (part instanceof HTMLElement ? part : stepCard(part)));
}

function report() {
  const last = allEvents.filter((event) => event.agent === 'main').at(-1);
  const ending = last?.type === 'run_finished' ? last : undefined;
  const title = run.task ?? run.flow ?? run.id;
  const facts = [`run ${run.id}`, new Date(run.started).toLocaleString(), run.model];
  const pictures = ofType(allEvents, 'screenshot').filter((s) => s.attachment && s.moment !== 'end');
  document.title = `${title.slice(0, 80)} · tabwright`;
  return el(
    '',
    el(
      '.row',
      el('b', 'tabwright'),
      el(`span.pill.${run.status}`, run.status),
      el('span.soft', facts.filter(Boolean).join(' · ')),
    ),
    el('h1', title),
    ending && answer(ending.result, run.status),
    figures(),
    ...timeline(ending),
    !run.flow &&
      pictures.length < run.steps &&
      el('p.soft', 'Some steps have no picture. With a model that answers at once, pass --journal-screenshots always.'),
  );
}

document.getElementById('report')?.replaceChildren(report());
