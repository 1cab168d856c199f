// What only the page's own world can see: how its requests end, and what it copies, prints and saves.

/** @import { Trap } from "./hook.js" */

/**
 * @typedef {object} Tools
 * @property {(owner: any, names: string[], trap: Trap) => void} wrap
 * @property {(facts: object) => void} tell
 * @property {() => number} origin When the chain of work that is running began.
 */

/** @param {Tools} tools */
export function reportRequests({ wrap, tell, origin }) {
  const { apply } = Reflect;
  const { URL, Request } = window;
  const { then } = Promise.prototype;
  const { addEventListener } = EventTarget.prototype;
  /** @type {(method: unknown, url: unknown) => (status: number) => void} */
  const begin = (method, url) => {
    const request = { method: `${method}`.toUpperCase(), began: origin(), from: self.origin };
    return (status) => {
      if (request.method !== "GET" || !status || status >= 400)
        tell({ request: { ...request, status, url: URL.parse(`${url}`, document.baseURI)?.href } });
    };
  };
  wrap(window, ["fetch"], (original, self, args) => {
    const promise = apply(original, self, args);
    const given = args[0] instanceof Request ? args[0] : null;
    if (args[1]?.keepalive ?? given?.keepalive) return promise;
    const end = begin(args[1]?.method ?? given?.method ?? "GET", given?.url ?? args[0]);
    return apply(then, promise, [
      (/** @type {Response} */ response) => {
        if (response.status) end(response.status);
        // The browser fetches an uncached body only as it is read, and the log of requests needs a failure's.
        if (response.status >= 400 && response.headers.get("cache-control")?.includes("no-store"))
          response
            .clone()
            .body?.pipeTo(new WritableStream(), { signal: AbortSignal.timeout(5000) })
            .catch(() => {});
        return response;
      },
      (/** @type {Error} */ error) => {
        if (error?.name === "TypeError" && !leaving) end(0);
        throw error;
      },
    ]);
  });
  /** A navigation breaks requests off, which says nothing of the site. */
  let leaving = false;
  apply(addEventListener, window, ["pagehide", () => (leaving = true)]);
  apply(addEventListener, window, ["pageshow", () => (leaving = false)]);
  const opened = Symbol();
  wrap(XMLHttpRequest.prototype, ["open"], (original, request, args) => {
    const result = apply(original, request, args);
    request[opened] = args;
    return result;
  });
  wrap(XMLHttpRequest.prototype, ["send"], (original, request, args) => {
    const end = begin(request[opened]?.[0], request[opened]?.[1]);
    const stop = new AbortController();
    const finish = (/** @type {Event} */ event) => {
      stop.abort();
      if (event.type !== "abort" && !leaving) end(request.status);
    };
    for (const type of ["load", "error", "timeout", "abort"])
      apply(addEventListener, request, [type, finish, { signal: stop.signal }]);
    return apply(original, request, args);
  });
}

/** @param {Tools} tools */
export function reportCopiesAndPrints({ wrap, tell }) {
  const { apply } = Reflect;
  wrap(window.Clipboard?.prototype, ["writeText"], async (original, self, args) => {
    await apply(original, self, args);
    tell({ page: { copied: `${args[0]}` } });
  });
  wrap(window.Clipboard?.prototype, ["write"], async (original, self, args) => {
    await apply(original, self, args);
    if (args[0][0]?.types.includes("text/plain"))
      tell({ page: { copied: await (await args[0][0].getType("text/plain")).text() } });
  });
  wrap(window, ["print"], () => {
    // A frame or a window that was made for printing is about to be removed, so its content goes along.
    const fleeting = window !== top || !!window.opener;
    const base = `<!doctype html><base href="${document.baseURI.replaceAll('"', "%22")}">`;
    tell({ printout: fleeting ? base + document.documentElement.outerHTML : "" });
    if (fleeting) dispatchEvent(new Event("afterprint"));
  });
}

/** @type {(name: string, read: () => Blob) => object} Each finished write becomes a download. */
function fileHandle(name, read) {
  const createWritable = async () => {
    /** @type {BlobPart[]} */
    const parts = [];
    /** @param {any} chunk */
    const write = async (chunk) => {
      if (chunk?.position || chunk?.type === "seek" || (chunk?.type === "truncate" && chunk.size))
        throw new DOMException("Only writing from start to end is supported.", "NotSupportedError");
      if (chunk?.type !== "truncate") parts.push(chunk?.type === "write" ? chunk.data : chunk);
    };
    const close = async () => {
      const blob = new Blob(parts);
      read = () => blob;
      Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name }).click();
    };
    return Object.assign(new WritableStream({ write, close }), { write, close });
  };
  const granted = async () => "granted";
  const getFile = async () => new File([read()], name, { type: read().type });
  return { kind: "file", name, getFile, createWritable, queryPermission: granted, requestPermission: granted };
}

/**
 * The system's file windows cannot be answered, so opening goes by a file input and saving by a download.
 * @param {Tools} tools
 */
export function replaceFilePickers({ wrap }) {
  wrap(window, ["showSaveFilePicker"], async (_original, _self, [options]) =>
    fileHandle(options?.suggestedName ?? "download", () => new Blob()),
  );
  wrap(window, ["showOpenFilePicker"], (_original, _self, [options]) => {
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: !!options?.multiple });
    return new Promise((resolve, reject) => {
      input.onchange = () => resolve([...(input.files ?? [])].map((file) => fileHandle(file.name, () => file)));
      input.oncancel = () => reject(new DOMException("The user aborted a request.", "AbortError"));
      input.click();
    });
  });
}
