// What the user has chosen in some linked grids: the cell under the pointer, or else the one that a click pinned.

/** @import { Listener } from "./grid_view.js" */
import { BLANK } from "./grid.js";

/**
 * @template Where
 * @typedef {{where: Where, cell: number}} Chosen
 */

/** @template Where */
export class Choice {
  /** @type {Chosen<Where> | null} */
  #hovered = null;
  /** @type {Chosen<Where> | null} */
  #pinned = null;
  #onChange;

  /** @param {(chosen: Chosen<Where> | null, pinned: boolean) => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /**
   * The listener for one of the grids.
   * @param {Where} where
   * @returns {Listener}
   */
  listener(where) {
    /** @param {number} cell */
    const chosen = (cell) => (cell === BLANK ? null : { where, cell });
    return {
      hover: (cell) => {
        if (same(this.#hovered, chosen(cell))) return;
        this.#hovered = chosen(cell);
        this.announce();
      },
      pin: (cell) => {
        this.#hovered = chosen(cell);
        this.#pinned = same(this.#pinned, this.#hovered) ? null : this.#hovered;
        this.announce();
      },
    };
  }

  forget() {
    this.#hovered = this.#pinned = null;
  }

  announce() {
    const chosen = this.#hovered ?? this.#pinned;
    this.#onChange(chosen, chosen !== null && same(chosen, this.#pinned));
  }
}

/**
 * @param {Chosen<unknown> | null} first
 * @param {Chosen<unknown> | null} second
 */
function same(first, second) {
  return first?.where === second?.where && first?.cell === second?.cell;
}
