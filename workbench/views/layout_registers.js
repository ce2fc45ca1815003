// The registers of one thread, each with the coordinates of its element, and a box round each vector.

/** @import { Colouring } from "./grid.js" */
/** @import { Listener } from "./grid_view.js" */
/** @import { PackedArray } from "./packing.js" */
import { element } from "./dom.js";
import { BLANK, coordinatesOf, digitOf } from "./grid.js";

/** @typedef {{table: PackedArray, shape: number[], sizes: number[], vector: number}} Registers */

const MOST_SHOWN = 32;
const NARROWEST_CHIP = 4;

export class RegisterList {
  #caption = element("div", "wb-grid-head");
  #list = element("div", "wb-register-list");
  root = element("div", "wb-registers", this.#caption, this.#list);
  #shown = "";

  /** @param {Listener} listener Hears of positions in the table. */
  constructor(listener) {
    this.#list.addEventListener("pointerover", (event) => listener.hover(positionUnder(event)));
    this.#list.addEventListener("pointerleave", () => listener.hover(BLANK));
    this.#list.addEventListener("click", (event) => listener.pin(positionUnder(event)));
  }

  forget() {
    this.#shown = "";
  }

  /**
   * @param {Registers} layout
   * @param {Colouring} colouring
   * @param {number} thread Counted through all blocks.
   * @param {number[]} marked Positions in the table. The first decides which registers of very many are shown.
   */
  show(layout, colouring, thread, marked) {
    const [blocks, warps, lanes, registers] = layout.sizes;
    const focus = (marked[0] ?? 0) % registers;
    const first = focus - (focus % MOST_SHOWN);
    const stop = Math.min(first + MOST_SHOWN, registers);

    if (this.#shown !== `${thread} ${first}`) {
      this.#shown = `${thread} ${first}`;
      const block = blocks > 1 ? `Block ${Math.floor(thread / (warps * lanes))}, thread` : "Thread";
      const which = registers > MOST_SHOWN ? ` ${first}–${stop - 1} of ${registers}` : "";
      this.#caption.textContent = `${block} ${thread % (warps * lanes)}'s registers${which}`;
      this.#list.replaceChildren(...vectors(layout, colouring, thread * registers + first, thread * registers + stop));
    }
    this.#mark(marked);
  }

  /** @param {number[]} positions */
  #mark(positions) {
    for (const chip of this.#list.querySelectorAll("span")) {
      const marked = positions.includes(Number(chip.dataset.position));
      chip.classList.toggle("wb-marked", marked);
      if (marked && !this.#list.matches(":hover")) this.#list.scrollTop = chip.offsetTop - 2;
    }
  }
}

/**
 * @param {Registers} layout
 * @param {Colouring} colouring
 * @param {number} first
 * @param {number} stop
 */
function vectors({ table, shape, sizes, vector }, colouring, first, stop) {
  const positions = Array.from({ length: stop - first }, (_, index) => first + index);
  const names = positions.map((position) => coordinatesOf(table.at(position), shape).join(","));
  const width = Math.max(NARROWEST_CHIP, ...names.map((name) => name.length));

  /** @type {HTMLElement[]} */
  const boxes = [];
  for (const [index, position] of positions.entries()) {
    if (position === first || position % vector === 0) boxes.push(element("div", "wb-vector"));

    const chip = element("span", "", element("i", "", `r${position % sizes[3]}`), names[index]);
    chip.style.minWidth = `${width}ch`;
    chip.dataset.position = String(position);
    chip.style.background = colourOf(position, colouring);
    boxes.at(-1)?.append(chip);
  }
  return boxes;
}

/**
 * @param {number} position
 * @param {Colouring} colouring
 */
function colourOf(position, { digit, palette }) {
  const at = (3 * digitOf(position, digit)) % palette.byteLength;
  return `rgb(${palette.getUint8(at)} ${palette.getUint8(at + 1)} ${palette.getUint8(at + 2)})`;
}

/** @param {Event} event */
function positionUnder({ target }) {
  return Number(/** @type {Element} */ (target).closest("span")?.dataset.position ?? BLANK);
}
