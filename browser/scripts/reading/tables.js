// Native and ARIA tables, for text.js.

import { attributeOf } from "../core/dom.js";
import { addBlock, blocksIn, CELL_EDGE, oneLine, readChildren } from "./text.js";

/** @import { Passage, TableCell } from "./text.js" */
/** @import { Look } from "../core/visibility.js" */

/** A longer table starts again under its header, so that it can be cut there. */
const TABLE_PIECE_LENGTH = 20_000;

/**
 * The rows' texts, with a cell that spans rows repeated in each so that every row stands alone.
 * @param {TableCell[][]} rows
 */
function cellTextsOf(rows) {
  /** @type {string[][]} */
  const grid = rows.map(() => []);
  rows.forEach((cells, y) => {
    let x = 0;
    for (const { blocks, header, across, down } of cells) {
      while (grid[y][x] !== undefined) x++;
      const text = oneLine(blocks);
      for (const row of grid.slice(y, down ? y + down : undefined)) {
        for (let i = 0; i < across; i++) row[x + i] = i === 0 || header ? text : "";
      }
      x += across;
    }
  });
  return grid.filter((row) => row.some(Boolean));
}

/** @type {(look: Look, passage: Passage) => void} */
export function readTable(look, passage) {
  /** @type {TableCell[][]} */
  const rows = [];
  for (const block of blocksIn(look, passage, { rows })) passage.blocks.push(block);
  const cells = rows.flat();
  const onlyLaysOut =
    rows.every((row) => row.length < 2) ||
    cells.some((cell) =>
      cell.blocks.some(
        (block) => block.includes(CELL_EDGE) || (!cell.header && rows.length < 4 && cell.blocks.length > 5),
      ),
    );
  if (onlyLaysOut) {
    for (const cell of cells) for (const block of cell.blocks) passage.blocks.push(block);
    return;
  }
  const grid = cellTextsOf(rows);
  if (!passage.reading.markdown) return addBlock(passage, grid.map((row) => row.join(" | ")).join("\n"));

  const width = grid.reduce((widest, row) => Math.max(widest, row.length), 0);
  /** @type {(row: string[]) => string} */
  const line = (row) => CELL_EDGE + Array.from({ length: width }, (_, x) => ` ${row[x] ?? ""} ${CELL_EDGE}`).join("");
  const first = rows.find((row) => row.length) ?? [];
  const headed = first.slice(first.length > 1 ? 1 : 0).every((cell) => cell.header);
  const head = `${line(headed ? (grid.shift() ?? []) : [])}\n${line(Array(width).fill("---"))}`;
  let piece = head;
  for (const row of grid) {
    if (piece.length > TABLE_PIECE_LENGTH + head.length) {
      passage.blocks.push(piece);
      piece = head;
    }
    piece += `\n${line(row)}`;
  }
  if (width) passage.blocks.push(piece);
}

/**
 * Reads a row or a cell of the table that the passage is in. False for any other element.
 * @type {(look: Look, passage: Passage, role: string) => boolean}
 */
export function readTablePart(look, passage, role) {
  const { element } = look;
  const { rows } = passage;
  if (rows && role === "row") {
    rows.push([]);
    readChildren(look, passage);
    return true;
  }
  if (!rows?.length || !/^(cell|gridcell|columnheader|rowheader)$/.test(role)) return false;
  const native = element instanceof HTMLTableCellElement;
  rows[rows.length - 1].push({
    blocks: blocksIn(look, passage),
    header: role.endsWith("header") || (native && element.parentElement?.parentElement?.localName === "thead"),
    across: Math.min(100, native ? element.colSpan : Number(attributeOf(element, "aria-colspan")) || 1),
    down: native ? element.rowSpan : 1,
  });
  return true;
}
