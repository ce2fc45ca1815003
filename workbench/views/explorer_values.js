// The values of one listing, as explorer_values.py sends them.

/** @import { PanelState } from "./layout_panel.js" */

/**
 * @typedef {{
 *   names: string[], keys: string[], lines: number[], typeOf: number[],
 *   types: {text: string, layout?: number, note?: string}[], layouts: PanelState[],
 *   ofRow: (number | null)[], opening: {row: number | null, value: number | null},
 * }} ValuesState
 */

export class Values {
  /** @param {ValuesState} state */
  constructor(state) {
    this.state = state;
    /** @type {Map<string, number[]>} */
    this.byName = new Map();
    state.names.forEach((name, index) => {
      for (const spelling of new Set([name, name.replace(/#0$/, "")])) {
        if (!this.byName.get(spelling)?.push(index)) this.byName.set(spelling, [index]);
      }
    });
  }

  /**
   * Regions may reuse a name, so a mention is of the latest definition at or above its line.
   * @param {string} name
   * @param {number} line
   */
  find(name, line) {
    return this.byName.get(name)?.findLast((index) => this.state.lines[index] <= line);
  }

  /**
   * The value here that corresponds to one of another compilation or pass.
   * @param {Values} other
   * @param {number} index
   */
  counterpart(other, index) {
    const found = this.state.keys.indexOf(other.state.keys[index]);
    return found < 0 ? undefined : found;
  }

  /** @param {number} index */
  describe(index) {
    const { text, layout, note } = this.state.types[this.state.typeOf[index]];
    const panel = layout === undefined ? undefined : this.state.layouts[layout];
    return { title: `${this.state.names[index]}  ${text}`, panel, note };
  }
}
