// The bytes of the PDF that a frame shows, and what a frame has asked to print.

/** @type {Promise<Blob> | null} */
let shownPdf = null;

/** @param {number} limit */
async function fetchShownPdf(limit) {
  const { ok, status, body } = await fetch(location.href, { cache: "force-cache", credentials: "include" });
  if (!ok || !body) throw new Error(`the site answered ${status} when asked for it again`);
  const reader = body.getReader();
  const pieces = [];
  for (let size = 0, piece; (piece = (await reader.read()).value); pieces.push(piece)) {
    if ((size += piece.length) <= limit) continue;
    await reader.cancel();
    throw new Error(`it is larger than the limit of ${limit} bytes`);
  }
  return new Blob(pieces);
}

/**
 * A piece in base64, "" past the end, or null if it has not arrived and should be asked for again.
 * @param {number} offset
 * @param {number} limit Of the whole.
 */
export async function shownPdfPiece(offset, limit) {
  shownPdf ??= fetchShownPdf(limit);
  /** @type {Promise<null>} */
  const patience = new Promise((resolve) => setTimeout(resolve, 1000, null));
  const blob = await Promise.race([shownPdf, patience]).catch((error) => {
    shownPdf = null;
    throw error;
  });
  if (!blob) return null;
  const reader = new FileReader();
  reader.readAsDataURL(blob.slice(offset, offset + 1_000_000));
  await new Promise((resolve) => (reader.onloadend = resolve));
  return String(reader.result).split(",")[1] ?? "";
}

/** @type {Element[]} */
let staged = [];

/**
 * Makes this document print as another one, which has no scripts. "" undoes that.
 * @param {string} html
 */
export async function stagePrintout(html) {
  for (const element of staged) element.remove();
  if (!html) return;
  const frame = document.createElement("iframe");
  const style = document.createElement("style");
  style.textContent = "@media print { :root > body { display: none !important } }";
  frame.setAttribute("sandbox", "allow-same-origin");
  frame.style.cssText = "width: 100%; border: 0";
  frame.srcdoc = html;
  document.documentElement.append(...(staged = [style, frame]));
  await new Promise((resolve) => (frame.onload = resolve) && setTimeout(resolve, 3000));
  frame.style.height = `${frame.contentDocument?.documentElement.scrollHeight ?? 1000}px`;
}
