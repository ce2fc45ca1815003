// One layout: the tensor beside the hardware that holds it. Choosing in either lights the other.

/** @import { Chosen } from "./choice.js" */
/** @import { Grid, GridState } from "./grid.js" */
/** @import { Heights } from "./grid_view.js" */
/** @import { Packed } from "./packing.js" */
import { Choice } from "./choice.js";
import { element, menu } from "./dom.js";
import { BLANK } from "./grid.js";
import { marksOf } from "./grid_marks.js";
import { GridView } from "./grid_view.js";
import { RegisterList } from "./layout_registers.js";
import { PackedArray } from "./packing.js";
import { counted, elementName, positionsName } from "./readout.js";

/**
 * What `panel_state` in layout_panel.py makes. A layout in memory has no `table`, as its hardware grid holds it.
 * @typedef {{
 *   summary: string, shape: number[], axes: string[], sizes: number[], vector: number, table: Packed | null,
 *   tensor: GridState, hardware: GridState, tensor_heights: Heights, hardware_heights: Heights,
 * }} PanelState
 */

/**
 * A place is a cell of the hardware grid: a thread, or an address in memory. It has `depth` positions of the table.
 * @typedef {Omit<PanelState, "table"> & {table: PackedArray, holders: Grid, depth: number, inRegisters: boolean}} Shown
 */

export class LayoutPanel {
  /**
   * Hears which elements the user has chosen here, so that another panel can `follow`. With a single element
   * comes its first position in the table.
   * @type {(elements: number[], position?: number) => void}
   */
  onChoose = () => {};

  /** @type {Choice<"element" | "place" | "position">} */
  #choice = new Choice((chosen, pinned) => this.#choose(chosen, pinned));
  #tensor = new GridView(this.#choice.listener("element"));
  #hardware = new GridView(this.#choice.listener("place"));
  #registers = new RegisterList(this.#choice.listener("position"));
  #title = element("strong", "wb-panel-title");
  #summary = element("span", "wb-panel-summary");
  #colourMenu = menu("colour by", [], () => this.#recolour());
  #readout = element("div", "wb-readout");

  /** @type {Shown | null} */
  #shown = null;
  #preferredColouring = "";
  #thread = 0;

  root = element(
    "div",
    "wb-panel",
    element("div", "wb-bar", this.#title, this.#summary, this.#colourMenu.root),
    element(
      "div",
      "wb-panel-body",
      this.#tensor.root,
      element("div", "wb-panel-side", this.#hardware.root, this.#registers.root),
    ),
    this.#readout,
  );

  /**
   * @param {PanelState} state
   * @param {string} title
   */
  show(state, title) {
    const inRegisters = state.table !== null;
    this.root.classList.toggle("wb-in-memory", !inRegisters);
    this.#title.textContent = title;
    this.#summary.textContent = this.#summary.title = state.summary;

    const names = Object.keys(state.tensor.colourings);
    const colourBy = names.includes(this.#preferredColouring) ? this.#preferredColouring : names[0];
    this.#colourMenu.select.replaceChildren(...names.map((name) => element("option", "", name)));
    this.#colourMenu.select.value = colourBy;

    const holders = this.#tensor.show(state.tensor, colourBy, state.tensor_heights);
    const places = this.#hardware.show(state.hardware, colourBy, state.hardware_heights);

    const table = state.table ? new PackedArray(state.table) : places.numbers;
    this.#shown = { ...state, table, holders, inRegisters, depth: inRegisters ? state.sizes[3] : 1 };
    this.#thread = 0;
    this.#registers.forget();
    this.follow([]);
  }

  /**
   * Show elements that were chosen somewhere else, in place of what was chosen here.
   * @param {number[]} elements
   */
  follow(elements) {
    if (!this.#shown) return;

    this.#choice.forget();
    this.#readout.classList.remove("wb-pinned");
    this.#showElements(this.#shown, elements);
    if (elements.length === 1) this.#tensor.reveal(elements[0]);
  }

  #recolour() {
    this.#preferredColouring = this.#colourMenu.select.value;
    this.#tensor.colourBy(this.#preferredColouring);
    this.#hardware.colourBy(this.#preferredColouring);
    this.#registers.forget();
    this.#choice.announce();
  }

  /**
   * @param {Chosen<"element" | "place" | "position"> | null} chosen
   * @param {boolean} pinned
   */
  #choose(chosen, pinned) {
    const shown = this.#shown;
    if (!shown) return;

    const elements = chosen ? elementsOf(chosen, shown) : [];
    if (chosen?.where === "place") this.#showPlace(shown, chosen.cell, elements);
    else this.#showElements(shown, elements, chosen?.where === "position");

    this.#readout.classList.toggle("wb-pinned", pinned);
    this.onChoose(elements, elements.length === 1 ? shown.holders.numbersIn(elements[0])[0] : undefined);
  }

  /**
   * @param {Shown} shown
   * @param {number[]} elements
   */
  #showElements(shown, elements, keepThread = false) {
    const positions = elements.flatMap((each) => shown.holders.numbersIn(each));
    const places = [...new Set(positions.map((position) => Math.floor(position / shown.depth)))].sort((a, b) => a - b);
    const single = elements.length === 1;

    this.#tensor.mark(marksOf(elements));
    if (!places.length) this.#hardware.mark({});
    else if (!shown.inRegisters && single) this.#hardware.mark({ ringed: places });
    else this.#hardware.mark({ lit: places, ringed: places.length === 1 ? places : [] });
    if (single) this.#hardware.reveal(places[0]);

    if (!keepThread) this.#thread = places[0] ?? 0;
    this.#showRegisters(shown, single ? positions : []);
    this.#readout.textContent = elementsSentence(shown, elements, positions, places);
  }

  /**
   * @param {Shown} shown
   * @param {number} place
   * @param {number[]} elements
   */
  #showPlace(shown, place, elements) {
    this.#hardware.mark({ ringed: [place] });
    this.#tensor.mark(shown.inRegisters ? { lit: elements } : { ringed: elements });
    if (!shown.inRegisters && elements.length) this.#tensor.reveal(elements[0]);

    this.#thread = place;
    this.#showRegisters(shown, []);
    this.#readout.textContent = placeSentence(shown, place, elements);
  }

  /**
   * @param {Shown} shown
   * @param {number[]} positions
   */
  #showRegisters(shown, positions) {
    if (!shown.inRegisters) return;

    const own = positions.filter((position) => Math.floor(position / shown.depth) === this.#thread);
    this.#registers.show(shown, shown.tensor.colourings[this.#colourMenu.select.value], this.#thread, own);
  }
}

/**
 * @param {Chosen<"element" | "place" | "position">} chosen
 * @param {Shown} shown
 */
function elementsOf({ where, cell }, { table, depth }) {
  if (where === "element") return [cell];
  return table.row(cell, where === "place" ? depth : 1).filter((each) => each !== BLANK);
}

/**
 * @param {Shown} shown
 * @param {number[]} elements
 * @param {number[]} positions
 * @param {number[]} places
 */
function elementsSentence({ shape, axes, sizes, inRegisters }, elements, positions, places) {
  const noun = inRegisters ? "thread" : "slot";
  if (elements.length === 0)
    return `Point at an element or a ${noun}. Click to pin. Zoom with Ctrl and the wheel, and drag to pan.`;
  if (elements.length > 1) return `These ${elements.length} elements are in ${counted(places.length, noun)}.`;

  const name = `Element ${elementName(elements[0], shape)}`;
  const where = positionsName(positions, axes, sizes);
  if (!inRegisters) return `${name} is at ${where}`;

  const thread = places[0] % (sizes[1] * sizes[2]);
  const holder = positions.length > 1 ? `has ${positions.length} owners` : `is in thread ${thread}`;
  return `${name} ${holder}: ${where}`;
}

/**
 * @param {Shown} shown
 * @param {number} place
 * @param {number[]} elements
 */
function placeSentence({ shape, axes, sizes, inRegisters }, place, elements) {
  if (!inRegisters) {
    const content = elements.length ? `element ${elementName(elements[0], shape)}` : "padding";
    return `At ${positionsName([place], axes, sizes)} is ${content}`;
  }

  const where = positionsName([place], axes.slice(0, -1), sizes.slice(0, -1));
  return `Thread ${place % (sizes[1] * sizes[2])} holds ${counted(new Set(elements).size, "element")}: ${where}`;
}
