// Runs before the scripts of each page and worker, in a browser that no gate can be put in front of.

/** @typedef {{scheme: string, host: string, port: number, subdomains: boolean}} DomainRule */

/**
 * @param {{readOnly: boolean, marker: string, allowed: DomainRule[], denied: DomainRule[]}} policy
 */
export function guardSockets(policy) {
  const { construct } = Reflect;
  const Address = URL;
  const log = console.debug;

  /** @type {(rule: DomainRule, url: URL) => boolean} */
  const matches = (rule, url) => {
    const secure = url.protocol === "wss:" || url.protocol === "https:";
    const host = url.hostname.replace(/\.$/, "");
    return (
      ["", ...(secure ? ["https", "wss"] : ["http", "ws"])].includes(rule.scheme) &&
      (!rule.port || rule.port === Number(url.port || (secure ? 443 : 80))) &&
      (!rule.host || host === rule.host || (rule.subdomains && host.endsWith(`.${rule.host}`)))
    );
  };

  /** @type {(url: URL) => boolean} */
  const isAllowed = (url) =>
    !policy.readOnly &&
    !policy.denied.some((rule) => matches(rule, url)) &&
    (!policy.allowed.length || policy.allowed.some((rule) => matches(rule, url)));

  for (const name of ["WebSocket", "WebSocketStream", "WebTransport"]) {
    const native = Reflect.get(globalThis, name);
    if (!native) continue;
    const guarded = new Proxy(native, {
      construct(target, [address, ...rest], newTarget) {
        const text = `${address}`;
        const url = Address.canParse(text) ? new Address(text) : new Address(text, location.href);
        if (isAllowed(url)) return construct(target, [url.href, ...rest], newTarget);
        log(policy.marker, url.href);
        throw new DOMException("This connection is not allowed.", "SecurityError");
      },
    });
    native.prototype.constructor = guarded;
    Reflect.set(globalThis, name, guarded);
  }
}
