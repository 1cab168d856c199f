// What the engine calls.

export { shownPdfPiece, stagePrintout } from "./pdf.js";

export { queryElements } from "./query.js";

export { glanceForPicture, listWordings, removeSecrets, restoreSecrets, secretPatches } from "./secrets.js";

export { readDocument } from "./text.js";
