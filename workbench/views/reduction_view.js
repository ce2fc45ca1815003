// Steps through a reduction, marking one partial result: the elements in it, and the threads that hold it.

/** @import { Model } from "./dom.js" */
/** @import { Grid, GridState } from "./grid.js" */
/** @import { Heights } from "./grid_view.js" */
/** @import { Packed } from "./packing.js" */
import { Choice } from "./choice.js";
import { element, viewRoot } from "./dom.js";
import { GridView } from "./grid_view.js";
import { PackedArray } from "./packing.js";
import { counted, elementName, positionsName } from "./readout.js";
import { Stepper } from "./stepper.js";

/**
 * @typedef {{name: string, words: string, groups: Packed, team: number[], grid: GridState}} Stage
 * @typedef {{
 *   summary: string, totals: string, shape: number[], line: {step: number, length: number}, sizes: number[],
 *   stages: Stage[], heights: Heights, threads: GridState, threads_heights: Heights,
 * }} State
 */

class ReductionSteps {
  #choice = new Choice((chosen) => this.#mark(chosen?.cell ?? 0));
  #tensor = new GridView(this.#choice.listener("element"));
  #threads = new GridView({ hover() {}, pin() {} });
  #stepper = new Stepper((index) => this.#show(index));
  #readout = element("div", "wb-readout");

  /** @type {{stage: Stage, grid: Grid} | null} */
  #shown = null;
  #model;

  /** @param {Model<State>} model */
  constructor(model) {
    this.#model = model;
    const side = element("div", "wb-panel-side", this.#threads.root, element("p", "wb-key", model.get("totals")));
    this.root = element(
      "div",
      "wb-panel",
      element("div", "wb-bar", element("strong", "", model.get("summary"))),
      this.#stepper.root,
      element("div", "wb-panel-body", this.#tensor.root, side),
      this.#readout,
    );

    this.#threads.show(model.get("threads"), "warp", model.get("threads_heights"));
    this.#stepper.offer(model.get("stages"), 1);
  }

  /** @param {number} index */
  #show(index) {
    const stage = this.#model.get("stages")[index];
    this.#shown = { stage, grid: this.#tensor.show(stage.grid, "warp", this.#model.get("heights")) };
    this.#choice.announce();
  }

  /** @param {number} cell */
  #mark(cell) {
    if (!this.#shown) return;
    const { stage, grid } = this.#shown;
    const sizes = this.#model.get("sizes");

    const combined = combinedWith(cell, new PackedArray(stage.groups), this.#model.get("line"));
    const leader = grid.numbersIn(cell)[0] / sizes[3];
    const team = stage.team.map((member) => member ^ leader);
    this.#tensor.mark({ ringed: combined });
    this.#threads.mark({ lit: team });

    const name = elementName(cell, this.#model.get("shape"));
    const where = positionsName(team, ["block", "warp", "lane"], sizes.slice(0, -1));
    this.#readout.textContent = `${name} is in a result of ${counted(combined.length, "element")}, held by ${where}`;
  }
}

/**
 * The cells of a cell's line that are in its group.
 * @param {number} cell
 * @param {PackedArray} groups
 * @param {State["line"]} line
 */
function combinedWith(cell, groups, { step, length }) {
  const along = Math.floor(cell / step) % length;
  const line = Array.from({ length }, (_, index) => cell + (index - along) * step);
  return line.filter((_, index) => groups.at(index) === groups.at(along));
}

export default {
  /** @param {{model: Model<State>, el: HTMLElement}} context */
  render({ model, el }) {
    viewRoot(el, "wb-reduction").append(new ReductionSteps(model).root);
  },
};
