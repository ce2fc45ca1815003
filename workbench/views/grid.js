// Reads a grid as grid.py describes it: numbers in cells, and rules that make colours, borders and labels of them.

/** @import { Packed } from "./packing.js" */
import { PackedArray } from "./packing.js";

/**
 * @typedef {{width: number, height: number}} Size
 * @typedef {[step: number, radix: number, ofIndex: boolean]} Digit
 * @typedef {[rows: number, columns: number]} Patch
 * @typedef {{digit: Digit, palette: DataView, stripes: number[]}} Colouring
 * @typedef {{digit: Digit, colour: string, thickness: number, smallest: number, patch: Patch}} Border
 * @typedef {{
 *   template: string, digits: Digit[], names: string[], named: number, patch: Patch, outlined: Patch | null,
 *   smallest_font: number, smallest_cell: Size,
 * }} Labelling
 * @typedef {{
 *   rows: number, columns: number, length: number, wrapped: boolean, row_numbers: number[], first_column: number,
 *   slices: number, across: number, slice_shape: number[], slice_name: string, name_width: number,
 * }} Arrangement
 * @typedef {{
 *   caption: string, arrangement: Arrangement, numbers: Packed, copies: number,
 *   spacing: {gap: Size, largestCell: Size, widest: number, tallest: number, largestFont: number},
 *   colourings: Record<string, Colouring>, borders: Border[], labellings: Labelling[], telling: number, opening: Size,
 * }} GridState
 */

export const BLANK = -1;

export class Grid {
  /** @param {GridState} state */
  constructor(state) {
    this.state = state;
    this.arrangement = state.arrangement;
    this.numbers = new PackedArray(state.numbers);
  }

  /**
   * @param {number} slice
   * @param {number} row
   * @param {number} column
   */
  cellAt(slice, row, column) {
    const { slices, columns, length } = this.arrangement;
    const within = row * columns + column;
    return slice < slices && within < length ? slice * length + within : BLANK;
  }

  /** @param {number} cell */
  placeOf(cell) {
    const { columns, length } = this.arrangement;
    const within = cell % length;
    return { slice: Math.floor(cell / length), row: Math.floor(within / columns), column: within % columns };
  }

  /** @param {number} cell */
  numbersIn(cell) {
    return this.numbers.row(cell, this.state.copies);
  }

  /**
   * @param {Digit} digit
   * @param {number} cell
   */
  read(digit, cell, copy = 0) {
    const number = cell === BLANK ? BLANK : this.numbers.at(cell * this.state.copies + copy);
    return number === BLANK ? BLANK : digitOf(digit[2] ? cell : number, digit);
  }

  /**
   * @param {Labelling} labelling
   * @param {number} cell
   */
  label({ template, digits, names, named }, cell) {
    const values = digits.map((digit) => this.read(digit, cell));
    const words = values.map((value, at) => (at === named && names.length ? names[value] : value));
    return values[0] === BLANK ? "" : filled(template, words);
  }
}

/**
 * @param {number} number
 * @param {Digit} digit
 */
export function digitOf(number, digit) {
  return ((number / digit[0]) | 0) % digit[1];
}

/**
 * @param {Arrangement} arrangement
 * @param {number} row
 */
export function rowNumber({ row_numbers, wrapped, columns }, row) {
  return row_numbers[row] ?? row * (wrapped ? columns : 1);
}

/**
 * The coordinates of a row-major index.
 * @param {number} index
 * @param {number[]} shape
 */
export function coordinatesOf(index, shape) {
  const coordinates = [];
  let rest = index;
  for (const size of shape.toReversed()) {
    coordinates.unshift(rest % size);
    rest = Math.floor(rest / size);
  }
  return coordinates;
}

/**
 * A template with each {} replaced by the next value.
 * @param {string} template
 * @param {(string | number)[]} values
 */
export function filled(template, values) {
  let next = 0;
  return template.replaceAll("{}", () => String(values[next++]));
}
