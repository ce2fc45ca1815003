// The tensor and shared memory coloured by bank, with one phase of one access lit in both.

/** @import { Chosen } from "./choice.js" */
/** @import { Model } from "./dom.js" */
/** @import { GridState } from "./grid.js" */
/** @import { Heights } from "./grid_view.js" */
/** @import { Packed } from "./packing.js" */
import { Choice } from "./choice.js";
import { element, menu, viewRoot } from "./dom.js";
import { BLANK, coordinatesOf } from "./grid.js";
import { GridView } from "./grid_view.js";
import { PackedArray, packed } from "./packing.js";
import { elementName } from "./readout.js";

/**
 * `verdicts`, `elements`, `touched` and `served` have a row for each phase, in the order of the menus' choices.
 * @typedef {{
 *   words: string[], shape: number[], menus: [label: string, options: string[]][], first: number,
 *   verdicts: string[], elements: Packed, touched: Packed, served: Packed,
 *   logical: GridState, physical: GridState, wavefronts: GridState, heights: Heights, wavefronts_heights: Heights,
 * }} State
 */

const HINT = "The bright cells are what these lanes move. Click any other to see the access that moves it.";

class Banks {
  /** @type {Choice<"element" | "word">} */
  #choice = new Choice((chosen, pinned) => this.#choose(chosen, pinned));
  #logical = new GridView(this.#choice.listener("element"));
  #physical = new GridView(this.#choice.listener("word"));
  #wavefronts = new GridView({ hover() {}, pin() {} });
  #verdict = element("strong");
  #readout = element("div", "wb-readout");
  #phase = 0;

  /** @param {Model<State>} model */
  constructor(model) {
    this.model = model;
    this.sizes = model.get("menus").map(([, options]) => options.length);
    this.menus = model.get("menus").map(([label, options]) => menu(label, options, () => this.#readMenus()));
    this.wordOf = this.#logical.show(model.get("logical"), "bank", model.get("heights"));
    this.elementsIn = this.#physical.show(model.get("physical"), "bank", model.get("heights"));

    const [summary, ...lines] = model.get("words");
    const words = element("div", "wb-words", ...lines.map((line) => element("p", "", line)));
    this.parts = [
      element("div", "wb-bar", element("strong", "", summary)),
      element("div", "wb-bar", ...this.menus.map(({ root }) => root), this.#verdict),
      element("div", "wb-detail", element("div", "wb-pair", this.#logical.root, this.#physical.root)),
      this.#readout,
      element("div", "wb-detail", element("div", "wb-pair", words, this.#wavefronts.root)),
    ];
    this.#showPhase(model.get("first"));
  }

  #readMenus() {
    this.#showPhase(this.menus.reduce((phase, { select }) => phase * select.length + select.selectedIndex, 0));
    this.#logical.reveal(this.#row("elements")[0]);
    this.#physical.reveal(this.#row("touched")[0]);
  }

  /** @param {number} phase */
  #showPhase(phase) {
    this.#phase = phase;
    for (const [index, chosen] of coordinatesOf(phase, this.sizes).entries()) {
      this.menus[index].select.selectedIndex = chosen;
    }

    const served = { ...this.model.get("wavefronts"), numbers: packed(this.#row("served")) };
    this.#wavefronts.show(served, "bank", this.model.get("wavefronts_heights"));
    this.#verdict.textContent = this.model.get("verdicts")[phase];
    this.#choice.forget();
    this.#choice.announce();
  }

  /** @param {"elements" | "touched" | "served"} key */
  #row(key) {
    const rows = new PackedArray(this.model.get(key));
    return rows.row(this.#phase, rows.length / this.model.get("verdicts").length);
  }

  /**
   * @param {Chosen<"element" | "word"> | null} chosen
   * @param {boolean} clicked
   */
  #choose(chosen, clicked) {
    if (!chosen) return this.#mark([], [], HINT);

    const inTensor = chosen.where === "element";
    const word = inTensor ? this.wordOf.numbers.at(chosen.cell) : chosen.cell;
    const elements = inTensor ? [chosen.cell] : this.elementsIn.numbersIn(word).filter((each) => each !== BLANK);
    if (clicked) return this.#showPhase(this.#phaseThatMoves(elements[0]));

    const names = elements.map((each) => elementName(each, this.model.get("shape"))).join(", ") || "Padding";
    this.#mark(elements, [word], `${names}: word ${word}, bank ${word % this.elementsIn.arrangement.columns}`);
  }

  /**
   * @param {number[]} elements
   * @param {number[]} words
   * @param {string} sentence
   */
  #mark(elements, words, sentence) {
    this.#logical.mark({ lit: this.#row("elements"), ringed: elements });
    this.#physical.mark({ lit: this.#row("touched"), ringed: words });
    this.#readout.textContent = sentence;
  }

  /**
   * The first phase on offer that moves an element, or else the present one.
   * @param {number} elementIndex
   */
  #phaseThatMoves(elementIndex) {
    const moved = new PackedArray(this.model.get("elements"));
    const at = moved.row(0, moved.length).indexOf(elementIndex);
    return at < 0 ? this.#phase : Math.floor((at * this.model.get("verdicts").length) / moved.length);
  }
}

export default {
  /** @param {{model: Model<State>, el: HTMLElement}} context */
  render({ model, el }) {
    viewRoot(el, "wb-banks").append(...new Banks(model).parts);
  },
};
