// The matrix that bit_matrix.py describes, as a table in which the bits of a chosen position can be lit.

import { element } from "./dom.js";

/**
 * @typedef {[name: string, bits: number, colour: string]} Group
 * @typedef {{inputs: Group[], outputs: Group[], columns: number[], lines: string[]}} BitMatrixState
 */

export class BitMatrix {
  /** @param {BitMatrixState} state */
  constructor({ inputs, outputs, columns, lines }) {
    const [columnBits, rowBits] = [bitsOf(inputs), bitsOf(outputs)];
    this.columnHeads = columnBits.map(({ bit }) => element("th", "wb-bit", String(bit)));
    this.rowHeads = rowBits.map(({ bit }) => element("th", "wb-bit", String(bit)));
    this.entries = rowBits.map((_, row) =>
      columnBits.map(({ bit, colour }, column) => entry((columns[column] >> row) & 1, colour, bit === 0)),
    );

    const names = inputs.map(([name, bits]) => spanning(name, bits, 1));
    const rows = rowBits.map(({ name, bits, bit }, row) => {
      const heads = bit === 0 ? [spanning(name, 1, bits), this.rowHeads[row]] : [this.rowHeads[row]];
      return element("tr", bit === 0 ? "wb-first" : "", ...heads, ...this.entries[row]);
    });
    const top = [element("tr", "", spanning("", 2, 2), ...names), element("tr", "", ...this.columnHeads)];

    const words = element("div", "wb-words", ...lines.map((line) => element("p", "", line)));
    this.root = element("div", "wb-bit-matrix", element("table", "", ...top, ...rows), words);
  }

  /**
   * Light the columns of a position's bits, and the bits of the element that they add up to.
   * @param {number} position
   * @param {number} elementIndex
   */
  light(position, elementIndex) {
    for (const [column, head] of this.columnHeads.entries()) {
      const cells = [head, ...this.entries.map((row) => row[column])];
      for (const cell of cells) cell.classList.toggle("wb-set", Boolean((position >> column) & 1));
    }
    for (const [row, head] of this.rowHeads.entries()) {
      head.classList.toggle("wb-set", Boolean((elementIndex >> row) & 1));
    }
  }
}

/** @param {Group[]} groups */
function bitsOf(groups) {
  return groups.flatMap(([name, bits, colour]) =>
    Array.from({ length: bits }, (_, bit) => ({ name, bits, colour, bit })),
  );
}

/**
 * @param {string} text
 * @param {number} columns
 * @param {number} rows
 */
function spanning(text, columns, rows) {
  return Object.assign(element("th", "", text), { colSpan: columns, rowSpan: rows });
}

/**
 * @param {number} value
 * @param {string} colour
 * @param {boolean} first Whether it begins a group of columns.
 */
function entry(value, colour, first) {
  const cell = element("td", first ? "wb-first" : "", String(value));
  cell.classList.toggle("wb-one", value === 1);
  if (value) cell.style.backgroundColor = colour;
  return cell;
}
