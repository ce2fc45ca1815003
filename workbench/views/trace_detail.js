// One access of a trace: its array and its sectors, linked by the element under the pointer.

/** @import { Chosen } from "./choice.js" */
/** @import { Digit, Grid, GridState } from "./grid.js" */
/** @import { Packed } from "./packing.js" */
import { Choice } from "./choice.js";
import { element } from "./dom.js";
import { BLANK } from "./grid.js";
import { GridView } from "./grid_view.js";
import { PackedArray } from "./packing.js";
import { counted, elementName } from "./readout.js";

/**
 * @typedef {[start: number, length: number][]} Stretches
 * @typedef {{name: string, kind: string, program: Stretches, access: Stretches, mistakes: Stretches}} Strip
 * @typedef {{
 *   title: string, words: string, name: string, shape: number[], legend: [colour: string, meaning: string][],
 *   strips: Strip[], array: GridState, sectors: GridState | null, offsets: DataView, movers: Packed, counts: number[][],
 * }} Frame
 * @typedef {{colour: Digit, element: Digit}} Digits
 * @typedef {"array" | "sectors"} Where
 */

const LANES = 32;
const HINT = "Point at a cell to see its thread and value. A row of sectors lights the elements that it moves.";
const ARRAY_HEIGHTS = { lowest: 0, usual: 240, tallest: 290 };
const SECTOR_HEIGHTS = { lowest: 0, usual: 160, tallest: 160 };

export class Detail {
  /** @type {Choice<Where>} */
  #choice = new Choice((chosen) => this.#choose(chosen));
  #views = {
    array: new GridView(this.#choice.listener("array")),
    sectors: new GridView(this.#choice.listener("sectors")),
  };
  #title = element("strong", "wb-trace-title");
  #words = element("div", "wb-trace-words");
  #legend = element("div", "wb-trace-legend");
  #readout = element("div", "wb-trace-readout");
  /** @type {{frame: Frame, array: Grid, sectors: Grid | null} | null} */
  #shown = null;

  /**
   * @param {Digits} digits
   * @param {string[]} meanings Of each colour that is not a thread's.
   */
  constructor(digits, meanings) {
    this.digits = digits;
    this.meanings = meanings;
    const { array, sectors } = this.#views;
    const parts = [this.#title, this.#words, array.root, sectors.root, this.#legend, this.#readout];
    this.root = element("div", "wb-detail", ...parts);
  }

  /** @param {Frame} frame */
  show(frame) {
    this.#title.textContent = frame.title;
    this.#words.textContent = frame.words;
    this.#legend.replaceChildren(...frame.legend.map(([colour, meaning]) => swatch(colour, meaning)));
    this.#views.sectors.root.hidden = !frame.sectors;
    this.#shown = {
      frame,
      array: this.#views.array.show(frame.array, "thread", ARRAY_HEIGHTS),
      sectors: frame.sectors && this.#views.sectors.show(frame.sectors, "thread", SECTOR_HEIGHTS),
    };
    this.#choice.forget();
    this.#choice.announce();
  }

  /** @param {Chosen<Where> | null} chosen */
  #choose(chosen) {
    const grid = chosen && this.#shown?.[chosen.where];
    if (!this.#shown || !chosen || !grid || grid.numbers.at(chosen.cell) === BLANK) {
      for (const view of Object.values(this.#views)) view.mark({});
      this.#readout.textContent = HINT;
      return;
    }

    const { frame, array, sectors } = this.#shown;
    const index = grid.read(this.digits.element, chosen.cell) - 1;
    const colour = grid.read(this.digits.colour, chosen.cell);
    const sentences = [index < 0 ? "" : this.#describe(frame, index, colour), this.meanings[colour]];
    const ringed = new Set(index < 0 ? [] : [index]);

    if (chosen.where === "array") {
      this.#views.array.mark({ ringed: [chosen.cell] });
      this.#views.sectors.mark({ ringed: sectors ? this.#cellsOf(sectors, ringed) : [] });
    } else {
      const { columns, row_numbers } = grid.arrangement;
      const { row } = grid.placeOf(chosen.cell);
      const lit = Array.from({ length: columns }, (_, column) => row * columns + column);
      const moved = new Set(lit.map((cell) => grid.read(this.digits.element, cell) - 1).filter((each) => each >= 0));
      this.#views.sectors.mark({ lit, ringed: [chosen.cell] });
      this.#views.array.mark({ lit: this.#cellsOf(array, moved), ringed: this.#cellsOf(array, ringed) });
      const warp = row_numbers[row];
      sentences.push(
        `the instruction touches ${counted(frame.counts[warp][row - row_numbers.indexOf(warp)], "sector")}`,
      );
    }
    this.#readout.textContent = sentences.filter(Boolean).join(" · ");
  }

  /**
   * @param {Frame} frame
   * @param {number} index
   * @param {number} colour
   */
  #describe(frame, index, colour) {
    const [first, instruction] = new PackedArray(frame.movers).row(index, 2);
    const thread = this.meanings[colour] ? first : colour;
    const value = frame.array.labellings.at(-1)?.names[index + 1].replace("=", "");
    const what = `${frame.name} + ${frame.offsets.getFloat64(8 * index, true)}: ${value}`;
    const who = `warp ${Math.floor(thread / LANES)} · lane ${thread % LANES} · instruction ${instruction}`;
    return [what, `element ${elementName(index, frame.shape)}`, ...(thread < 0 ? [] : [who])].join(" · ");
  }

  /**
   * @param {Grid} grid
   * @param {Set<number>} elements
   */
  #cellsOf(grid, elements) {
    const cells = [];
    for (let cell = 0; elements.size && cell < grid.arrangement.length; cell++) {
      if (elements.has(grid.read(this.digits.element, cell) - 1)) cells.push(cell);
    }
    return cells;
  }
}

/**
 * @param {string} colour
 * @param {string} meaning
 */
function swatch(colour, meaning) {
  const square = element("i");
  square.style.background = colour;
  return element("span", "", square, meaning);
}

/** @param {Strip} strip */
export function stripElement(strip) {
  const bar = element("div", "wb-trace-strip");
  for (const part of /** @type {const} */ (["program", "access", "mistakes"])) {
    for (const [start, length] of strip[part]) {
      const stretch = element("i", `wb-trace-${part}`);
      stretch.style.left = `${100 * start}%`;
      stretch.style.width = `${100 * length}%`;
      bar.append(stretch);
    }
  }
  bar.title = "Pale: what this program touches. Dark: this access. Red: mistakes.";
  const name = element(strip.access.length ? "strong" : "span", "", strip.name);
  return element("div", "wb-trace-argument", name, element("span", "", strip.kind), bar);
}
