// The only script of ours in the page's own world. It runs before the page's scripts, notes which
// pending work descends from what, and answers the isolated world's questions (core/link.js).
// The page may replace any built-in later, so every one that is used here is taken first.

import { replaceFilePickers, reportCopiesAndPrints, reportRequests } from "./reports.js";

/**
 * Where a piece of work comes from.
 * @typedef {object} Cause
 * @property {number} origin When the first task of its chain ran.
 * @property {number} rounds How many timers and frames the chain has been through.
 * @property {string} [loop] The source of the slow interval whose turn this is.
 */

/**
 * Work that has been asked for and has not yet run.
 * @typedef {Cause & {id: number, kind: string, delay: number, expires: number}} Job
 */

/**
 * The answers that a port, a worker or a connection owes.
 * @typedef {object} Inbox
 * @property {Record<number, Job>} jobs
 * @property {number} first
 * @property {number} next
 */

/**
 * The last question that was sent on a socket. A server may answer it late, and in several messages.
 * @typedef {object} Exchange
 * @property {Job} job
 * @property {number} asked When.
 * @property {number} heard When the last part of the answer came, or 0.
 * @property {number} longestGap Between the question and the parts so far, or half that of the exchange before.
 * @property {number} fed When a message last came that answered nothing.
 */

/** @typedef {(original: Function, self: any, args: any[]) => unknown} Trap */

/**
 * @param {string} channel
 * @param {((target: EventTarget) => object) | null} listenersOf DevTools' getEventListeners.
 */
export function installHook(channel, listenersOf) {
  const { apply, construct, ownKeys, defineProperty, getOwnPropertyDescriptor } = Reflect;
  const { Proxy, CustomEvent, MutationObserver, WeakMap, performance, requestAnimationFrame } = window;
  const { queueMicrotask } = window;
  const { now } = Date;
  const { parse, stringify } = JSON;
  const binding = /** @type {any} */ (window)[`_${channel}`];
  delete (/** @type {any} */ (window)[`_${channel}`]);
  /** @type {(method: any) => (self: unknown, ...args: unknown[]) => any} */
  const unbind =
    (method) =>
    (self, ...args) =>
      apply(method, self, args);
  /** @type {(owner: object, name: string) => (self: unknown) => any} */
  const getter = (owner, name) => unbind(getOwnPropertyDescriptor(owner, name)?.get);
  const listen = unbind(EventTarget.prototype.addEventListener);
  const unlisten = unbind(EventTarget.prototype.removeEventListener);
  const dispatch = unbind(EventTarget.prototype.dispatchEvent);
  const then = unbind(Promise.prototype.then);
  const recall = unbind(WeakMap.prototype.get);
  const remember = unbind(WeakMap.prototype.set);
  const startsWith = unbind(String.prototype.startsWith);
  const slice = unbind(String.prototype.slice);
  const sourceOf = unbind(Function.prototype.toString);
  const observe = unbind(MutationObserver.prototype.observe);
  const disconnect = unbind(MutationObserver.prototype.disconnect);
  const descendantsOf = unbind(Element.prototype.getElementsByTagName);
  const currentEvent = getter(window, "event");
  const targetOf = getter(Event.prototype, "target");
  const typeOf = getter(Event.prototype, "type");
  const detailOf = getter(CustomEvent.prototype, "detail");
  const relatedTargetOf = getter(FocusEvent.prototype, "relatedTarget");
  const firstPortOf = getter(MessageChannel.prototype, "port1");
  const secondPortOf = getter(MessageChannel.prototype, "port2");
  /** @type {() => any} */
  const table = () => ({ __proto__: null });

  /** How long to expect an answer from a worker or a socket, which may never send one. */
  const REPLY_MS = 500;
  /** The same from a socket whose server answered the last time. */
  const USUAL_REPLY_MS = 2000;
  const FOLLOW_UP_MS = 200;
  const LONGEST_GAP_MS = 1000;
  /** For how long after a question a socket's messages are its answer. */
  const BURST_MS = 4000;
  /** A socket that goes on talking without a pause as long as this is a feed. */
  const FEED_PAUSE_MS = 1500;
  const LONGEST_TIMER_MS = 5000;
  const SMOOTH_FRAMES = 20;
  const SMALL_TREE = 40;
  const DELEGATED_TYPES = ["click", "dblclick", "mousedown"];
  /** A loop that has gone round this often, and changed nothing for this long, is idling. */
  const IDLE_ROUNDS = 20;
  const IDLE_MS = 1200;
  /** An interval as slow as this, which only restyles something, is a blink. */
  const BLINK_MS = 300;
  /** @type {Cause} */
  const AMBIENT = { origin: 0, rounds: 0 };

  /** @type {Record<number, Job>} */
  const jobs = table();
  let lastJob = 0;
  /** @type {Cause | null} */
  let running = null;
  let entries = 0;
  /** @type {WeakMap<object, Cause>} By event, or by the target of all of a request's events. */
  const causes = new WeakMap();

  /** @returns {Cause} */
  function currentCause() {
    if (running) return running;
    const event = currentEvent(window);
    if (event) {
      const target = targetOf(event);
      const type = typeOf(event);
      if (type === "message" && target !== window) return causeOfMessage(event);
      if (type === "timeupdate" || type === "animationiteration") return AMBIENT;
      if (recall(causes, target)) return recall(causes, target);
    }
    return { origin: now(), rounds: 0 };
  }

  /**
   * Makes a cause the current one, for this task and the promise callbacks that follow it.
   * @param {Cause} cause
   */
  async function enter(cause) {
    running = cause;
    const entry = ++entries;
    for (let turn = 0; turn < 32 && entry === entries; turn++) await null;
    if (entry === entries) running = null;
  }

  /** @type {(kind: string, rounds?: number, delay?: number) => Job} */
  function begin(kind, rounds = 0, delay = 0) {
    const cause = currentCause();
    const job = {
      id: ++lastJob,
      kind,
      origin: cause.origin,
      rounds: cause.rounds + rounds,
      delay,
      expires: Infinity,
    };
    if (delay <= LONGEST_TIMER_MS) jobs[job.id] = job;
    return job;
  }

  /** @type {(job: Job | undefined) => void} */
  function end(job) {
    if (job) delete jobs[job.id];
  }

  /**
   * Puts a proxy in a built-in's place: its name, length and errors stay the original's.
   * @param {any} owner
   * @param {string[]} names
   * @param {Trap} trap
   * @param {"get" | "set"} [accessor]
   */
  function wrap(owner, names, trap, accessor = "get") {
    for (const name of owner ? names : []) {
      const property = getOwnPropertyDescriptor(owner, name);
      const slot = property?.get ? accessor : "value";
      const handler = table();
      handler.apply = trap;
      if (property?.[slot]) defineProperty(owner, name, { ...property, [slot]: new Proxy(property[slot], handler) });
    }
  }

  /**
   * @param {string} start
   * @param {string[]} cancels
   * @param {Record<number, Job>} byHandle
   * @param {(args: any[]) => number} delayOf
   */
  function trackCallbacks(start, cancels, byHandle, delayOf) {
    const repeats = start === "setInterval";
    wrap(window, [start], (original, self, args) => {
      const callback = args[0];
      if (typeof callback === "string" && start === "setTimeout") {
        // Code in a string cannot be wrapped, so a second timer follows it.
        const handle = apply(original, self, args);
        const follower = (byHandle[handle] = begin("timer", 1, delayOf(args)));
        apply(original, self, [() => end(follower), follower.delay]);
        return handle;
      }
      if (typeof callback !== "function") return apply(original, self, args);
      args[0] = function (/** @type {unknown[]} */ ...values) {
        enter({ origin: job.origin, rounds: job.rounds, loop: job.loop });
        if (repeats) {
          job.rounds++;
        } else {
          end(job);
          delete byHandle[handle];
        }
        return apply(callback, this, values);
      };
      const handle = apply(original, self, args);
      const job = (byHandle[handle] = begin(repeats ? "interval" : "timer", 1, delayOf(args)));
      if (repeats && job.delay >= BLINK_MS) job.loop = sourceOf(callback);
      return handle;
    });
    wrap(window, cancels, (original, self, args) => {
      if (typeof args[0] === "number") {
        end(byHandle[args[0]]);
        delete byHandle[args[0]];
      }
      return apply(original, self, args);
    });
  }

  /** @type {(kind: string) => Trap} */
  const trackPromise = (kind) => (original, self, args) => {
    const promise = apply(original, self, args);
    const delay = kind === "task" && typeof args[1]?.delay === "number" ? args[1].delay : 0;
    const job = begin(kind, 0, delay);
    /** @type {(failed: boolean) => (value: unknown) => unknown} */
    const pass = (failed) => (value) => {
      end(job);
      enter(job);
      if (failed) throw value;
      return value;
    };
    // A derived promise, so that a rejection which the page does not handle still counts as such.
    return then(promise, pass(false), pass(true));
  };

  /**
   * For work that a target announces the end of: the receiver, or else what the call returns.
   * @type {(kind: string, endings: string[], returned?: boolean) => Trap}
   */
  const trackEvents = (kind, endings, returned) => (original, self, args) => {
    const result = apply(original, self, args);
    const target = returned ? result : self;
    if (kind === "request" && target.readyState === 4) return result;
    const job = begin(kind);
    remember(causes, target, job);
    for (let i = 0; i < endings.length; i++) listen(target, endings[i], () => end(job), { once: true });
    return result;
  };

  /** @type {WeakMap<object, Inbox>} */
  const inboxes = new WeakMap();
  /** @type {WeakMap<object, MessagePort>} */
  const peers = new WeakMap();

  /** @type {Trap} */
  function trackMessage(original, self, args) {
    const result = apply(original, self, args);
    expectReply(recall(peers, self) ?? self);
    return result;
  }

  /** @type {WeakMap<object, Exchange>} */
  const exchanges = new WeakMap();
  /** @type {Exchange | undefined} */
  let lastExchange;

  /**
   * @param {WebSocket} socket
   * @param {boolean} asks False for the greeting that a server may send by itself.
   */
  function expectAnswer(socket, asks) {
    const before = recall(exchanges, socket);
    if (!before) listen(socket, "message", causeOfMessage);
    const job = begin("message");
    job.expires = now() + (asks && before?.heard ? USUAL_REPLY_MS : REPLY_MS);
    // A heartbeat in the middle of an answer does not take it over.
    if (before && jobs[before.job.id] && before.job.origin > job.origin) return end(job);
    if (before && jobs[before.job.id] && before.job.expires > job.expires) job.expires = before.job.expires;
    end(before?.job);
    const longestGap = (before?.longestGap ?? 0) / 2;
    remember(exchanges, socket, (lastExchange = { job, asked: now(), heard: 0, longestGap, fed: before?.fed ?? 0 }));
  }

  /**
   * Expects more of an answer, for longer if the server has been slow so far.
   * @param {Exchange} exchange
   * @returns {Cause}
   */
  function hearAnswer(exchange) {
    const { job, asked, heard } = exchange;
    const isLate = now() - asked > BURST_MS;
    const isFeed = now() - exchange.fed < FEED_PAUSE_MS;
    if (isLate || isFeed) exchange.fed = now();
    if (isLate || (isFeed && heard)) return AMBIENT;
    exchange.heard = now();
    const gap = exchange.heard - (heard || asked);
    if (gap > exchange.longestGap) exchange.longestGap = gap < LONGEST_GAP_MS ? gap : LONGEST_GAP_MS;
    job.expires = exchange.heard + FOLLOW_UP_MS + (isFeed ? 0 : exchange.longestGap);
    return (jobs[job.id] = job);
  }

  /** @param {object} receiver */
  function expectReply(receiver) {
    let inbox = recall(inboxes, receiver);
    if (!inbox) {
      remember(inboxes, receiver, (inbox = { jobs: table(), first: 0, next: 0 }));
      listen(receiver, "message", causeOfMessage);
    }
    while (inbox.first < inbox.next && inbox.jobs[inbox.first].expires < now()) takeOldest(inbox);
    const job = (inbox.jobs[inbox.next++] = begin("message"));
    job.expires = now() + REPLY_MS;
  }

  /**
   * A connection is a request until it opens, and is then expected to say something.
   * @param {"WebSocket" | "EventSource"} name
   */
  function trackConnections(name) {
    const handler = table();
    /** @type {(original: Function, args: unknown[], derived: Function) => object} */
    handler.construct = (original, args, derived) => {
      const connection = construct(original, args, derived);
      const job = begin("request");
      remember(causes, connection, job);
      listen(connection, "error", () => end(job), { once: true });
      const opened = () => {
        end(job);
        if (name === "WebSocket") expectAnswer(/** @type {WebSocket} */ (connection), false);
        else expectReply(connection);
      };
      listen(connection, "open", opened, { once: true });
      return connection;
    };
    const proxy = new Proxy(window[name], handler);
    proxy.prototype.constructor = /** @type {any} */ (window)[name] = proxy;
  }

  /**
   * A picture that a script loads outside the document, and waits for.
   * @type {Trap}
   */
  function trackPreload(original, image, args) {
    const result = apply(original, image, args);
    const job = begin("request");
    remember(causes, image, job);
    listen(image, "load", finish, { once: true });
    listen(image, "error", finish, { once: true });
    apply(queueMicrotask, window, [
      () => {
        const awaited = /** @type {any} */ (listenersOf?.(image))?.load?.length > 1;
        if (!awaited || image.isConnected) finish();
      },
    ]);
    function finish() {
      end(job);
      unlisten(image, "load", finish);
      unlisten(image, "error", finish);
    }
    return result;
  }

  /**
   * A script that the page adds. It runs some time after it has arrived, if it is large.
   * @type {Trap}
   */
  function trackScript(original, script, args) {
    const isFresh = !script.src && !script.text;
    apply(original, script, args);
    if (!isFresh) return;
    const job = begin("request");
    remember(causes, script, job);
    listen(script, "load", () => end(job), { once: true });
    listen(script, "error", () => end(job), { once: true });
    apply(queueMicrotask, window, [
      () => {
        const runs =
          !script.noModule && (!script.type || script.type === "module" || script.type === "text/javascript");
        if (!runs || !script.isConnected) end(job);
      },
    ]);
  }

  /**
   * A message answers the oldest one that was sent its way; one that nobody asked for is ambient.
   * @param {Event} event
   * @returns {Cause}
   */
  function causeOfMessage(event) {
    const inbox = recall(inboxes, targetOf(event));
    if (recall(causes, event)) return recall(causes, event);
    const exchange = recall(exchanges, targetOf(event));
    const cause = exchange ? hearAnswer(exchange) : ((inbox && takeOldest(inbox)) ?? AMBIENT);
    remember(causes, event, cause);
    return cause;
  }

  /** @param {Inbox} inbox */
  function takeOldest(inbox) {
    if (inbox.first === inbox.next) return undefined;
    const job = inbox.jobs[inbox.first];
    delete inbox.jobs[inbox.first++];
    end(job);
    return job;
  }

  /** @type {Record<number, Job | undefined>} */
  const frameWaits = table();

  /**
   * For what shows its first effect only after some frames, as a smooth scroll does.
   * @param {number} frames
   */
  function expectFrames(frames) {
    if (frameWaits[frames]?.origin === currentCause().origin) return;
    const job = (frameWaits[frames] = begin("timer", 1));
    let left = frames;
    const count = () => {
      if (left-- > 0) return void apply(requestAnimationFrame, window, [count]);
      end(job);
      if (frameWaits[frames] === job) frameWaits[frames] = undefined;
    };
    count();
  }

  /** @type {(frames: number) => Trap} */
  const trackFrames = (frames) => (original, self, args) => {
    // On a busy machine a smooth scroll is slow to start, and stalls on its way.
    expectFrames(args[0]?.behavior === "smooth" ? SMOOTH_FRAMES : frames);
    return apply(original, self, args);
  };

  let closedRoots = 0;

  /** @param {object} facts */
  function tell(facts) {
    try {
      binding(stringify(facts));
    } catch {
      // The page has broken a built-in, or the engine has left.
    }
  }

  function wrapBuiltIns() {
    const tools = { wrap, tell, origin: () => currentCause().origin };
    reportRequests(tools);
    reportCopiesAndPrints(tools);
    replaceFilePickers(tools);
    const timers = table();
    /** @type {(args: any[]) => number} */
    const delayOf = (args) => (typeof args[1] === "number" || typeof args[1] === "string" ? +args[1] || 0 : 0);
    trackCallbacks("setTimeout", ["clearTimeout", "clearInterval"], timers, delayOf);
    trackCallbacks("setInterval", [], timers, delayOf);
    trackCallbacks("requestAnimationFrame", ["cancelAnimationFrame"], table(), () => 0);
    trackCallbacks("requestIdleCallback", ["cancelIdleCallback"], table(), () => 0);
    wrap(window, ["fetch"], trackPromise("request"));
    wrap(Response.prototype, ["json", "text", "blob", "arrayBuffer", "bytes", "formData"], trackPromise("request"));
    wrap(ReadableStreamDefaultReader.prototype, ["read"], trackPromise("request"));
    wrap(Blob.prototype, ["text", "arrayBuffer"], trackPromise("storage"));
    wrap(/** @type {any} */ (window).Scheduler?.prototype, ["postTask"], trackPromise("task"));
    wrap(
      window.SubtleCrypto?.prototype,
      ["digest", "deriveBits", "deriveKey", "generateKey", "importKey", "encrypt", "decrypt", "sign", "verify"],
      trackPromise("task"),
    );
    wrap(window.Clipboard?.prototype, ["writeText", "write"], trackPromise("task"));
    wrap(HTMLImageElement.prototype, ["src"], trackPreload, "set");
    wrap(HTMLScriptElement.prototype, ["src"], trackScript, "set");
    trackConnections("WebSocket");
    trackConnections("EventSource");
    wrap(XMLHttpRequest.prototype, ["send"], trackEvents("request", ["loadend"]));
    wrap(
      FileReader.prototype,
      ["readAsText", "readAsDataURL", "readAsArrayBuffer"],
      trackEvents("storage", ["loadend"]),
    );
    wrap(IDBFactory.prototype, ["open"], trackEvents("storage", ["success", "error", "blocked"], true));
    wrap(IDBDatabase.prototype, ["transaction"], trackEvents("storage", ["complete", "abort"], true));
    wrap(MessagePort.prototype, ["postMessage"], trackMessage);
    wrap(Worker.prototype, ["postMessage"], trackMessage);
    wrap(WebSocket.prototype, ["send"], (original, self, args) => {
      apply(original, self, args);
      expectAnswer(self, true);
    });
    wrap(MessageChannel.prototype, ["port1", "port2"], (original, self, args) => {
      const port = apply(original, self, args);
      remember(peers, firstPortOf(self), secondPortOf(self));
      remember(peers, secondPortOf(self), firstPortOf(self));
      return port;
    });
    wrap(window, ["scroll", "scrollTo", "scrollBy"], trackFrames(4));
    wrap(Element.prototype, ["scroll", "scrollTo", "scrollBy", "scrollIntoView"], trackFrames(4));
    wrap(Document.prototype, ["startViewTransition"], trackFrames(4));
    wrap(IntersectionObserver.prototype, ["observe"], trackFrames(2));
    wrap(ResizeObserver.prototype, ["observe"], trackFrames(1));
    wrap(Element.prototype, ["attachShadow"], (original, self, args) => {
      const root = apply(original, self, args);
      if (root.mode === "closed") closedRoots++;
      return root;
    });
    listen(window, "hashchange", () => expectFrames(4));
  }

  let watchedSince = 0;
  let lastChange = 0;
  /** @type {Record<string, boolean>} Whether a slow interval has done nothing but restyle, by its source. */
  const blinks = table();
  const changes = new MutationObserver((records) => {
    const { origin, loop } = currentCause();
    for (let i = 0; loop && i < records.length; i++)
      blinks[loop] = blinks[loop] !== false && records[i].type === "attributes";
    if (origin >= watchedSince && !(loop && blinks[loop])) lastChange = now();
  });

  /**
   * The kind of some pending work that descends from what happened since a time, or "".
   * @param {{since: number, longestDelay: number, rounds: number, intervals: boolean, patient?: boolean}} rule
   *   With `patient`, a socket may take as long over its answer as one can last.
   */
  function pendingWork({ since, longestDelay, rounds, intervals, patient }) {
    const time = now();
    if (since !== watchedSince) {
      watchedSince = since;
      lastChange = time;
      observe(changes, document, {
        subtree: true,
        childList: true,
        characterData: true,
        attributes: true,
      });
    }
    for (const id in jobs) {
      const job = jobs[id];
      if (job.expires < time) end(job);
      else if (job.origin < since || job.delay > longestDelay) continue;
      else if (job.rounds > rounds && job.kind !== "request" && job.kind !== "message") continue;
      else if (job.kind === "interval" && (!intervals || (job.loop && blinks[job.loop]))) continue;
      else if (job.rounds < IDLE_ROUNDS || time - lastChange < IDLE_MS) return job.kind;
    }
    return patient && lastExchange && lastExchange.job.origin >= since && time - lastExchange.asked < BURST_MS
      ? "message"
      : "";
  }

  /**
   * The delay of the shortest timer that was set since a time and has not run, or "".
   * @param {{timerSince: number}} rule
   */
  function pendingTimer({ timerSince }) {
    let shortest = Infinity;
    for (const id in jobs) {
      const { kind, origin, delay } = jobs[id];
      if (kind === "timer" && origin >= timerSince && delay && delay < shortest) shortest = delay;
    }
    return shortest < Infinity ? `${shortest}` : "";
  }

  /**
   * Event types, with those that React, Svelte, Solid and Inferno keep on an element and handle at the root.
   * @param {any} target
   */
  function listenedTypes(target) {
    let types = "";
    for (const type in listenersOf?.(target)) types += `${type} `;
    const keys = target === window ? [] : ownKeys(target);
    for (let i = 0; i < keys.length; i++) {
      const key = keys[i];
      if (key === "__click" || key === "$$click") types += "click ";
      if (key === "$EV" || (typeof key === "symbol" && key.description === "events"))
        for (const name in target[key]) if (target[key][name]) types += `${name} `;
      if (typeof key !== "string" || !(startsWith(key, "__reactProps$") || startsWith(key, "__reactEventHandlers$")))
        continue;
      const props = target[key];
      for (const name in props) if (startsWith(name, "on") && typeof props[name] === "function") types += `${name} `;
    }
    return types;
  }

  /**
   * The same, followed by "." if nothing in the element's small subtree listens: one question then
   * does for all of them.
   * @param {Element} element
   */
  function listenedTypesInTree(element) {
    const below = descendantsOf(element, "*");
    let count = 0;
    if (below[SMALL_TREE]) return listenedTypes(element);
    while (below[count] && !listenedTypes(below[count])) count++;
    return listenedTypes(element) + (below[count] ? "" : ".");
  }

  /**
   * What tells which elements a target handles presses for, each ended by a NUL: the selectors that
   * jQuery holds, after a "$", and the start of each listener's source.
   * @param {any} target
   */
  function delegations(target) {
    const listeners = /** @type {any} */ (listenersOf?.(target));
    let found = "";
    for (let i = 0; i < DELEGATED_TYPES.length; i++) {
      const own = listeners?.[DELEGATED_TYPES[i]] ?? [];
      for (let n = 0; n < own.length && n < 50; n++)
        if (typeof own[n].listener === "function") found += `${slice(sourceOf(own[n].listener), 0, 4000)}\0`;
      const handlers = (own.length && jQueryEvents(target)?.[DELEGATED_TYPES[i]]) || [];
      for (let n = 0; n < handlers.length; n++) found += `$${handlers[n].selector ?? ""}\0`;
    }
    return found;
  }

  /**
   * A jQuery that is bundled has no global, but since 2.2 it keeps its handlers on the target.
   * @param {any} target
   */
  function jQueryEvents(target) {
    const keys = target === window ? [] : ownKeys(target);
    for (let i = 0; i < keys.length; i++) {
      const key = keys[i];
      if (typeof key === "string" && startsWith(key, "jQuery") && target[key]?.events) return target[key].events;
    }
    return /** @type {any} */ (window).jQuery?._data?.(target, "events");
  }

  /** @param {string} question */
  function answerTo(question) {
    if (question === "closed-roots") return `${closedRoots}`;
    if (startsWith(question, '{"timerSince"')) return pendingTimer(parse(question));
    if (question !== "rest") return pendingWork(parse(question));
    watchedSince = 0;
    disconnect(changes);
    return "";
  }

  /** @type {(name: string, answer: (event: Event) => string) => void} */
  function serve(name, answer) {
    // On `performance`, because document.open() takes the listeners off the window.
    listen(performance, name, (/** @type {Event} */ event) => {
      const init = table();
      try {
        init.detail = answer(event);
      } catch {
        init.detail = "";
      }
      dispatch(performance, new CustomEvent(`${channel}:answer`, init));
    });
  }

  serve(channel, (event) => answerTo(detailOf(event)));
  serve(`${channel}:listeners`, (event) => listenedTypes(relatedTargetOf(event)));
  serve(`${channel}:tree`, (event) => listenedTypesInTree(relatedTargetOf(event)));
  serve(`${channel}:delegates`, (event) => delegations(relatedTargetOf(event)));
  wrapBuiltIns();
}
