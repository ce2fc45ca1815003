// Steps through the levels that tiling_levels.py makes.

/** @import { GridState } from "./grid.js" */
import { element } from "./dom.js";
import { GridView } from "./grid_view.js";
import { Tabs } from "./tabs.js";

/** @typedef {{name: string, words: string, grid: GridState}} Level */

const HEIGHTS = { lowest: 240, usual: 240, tallest: 240 };

/** @param {Level[]} levels */
export function tilingLevels(levels) {
  const grid = new GridView({ hover() {}, pin() {} });
  const words = element("p");
  const key = element(
    "p",
    "wb-key",
    "A piece is labelled with the warp (W), lane (L) or register (r) where it begins.",
  );
  const tabs = new Tabs(show);

  /** @param {number} index */
  function show(index) {
    tabs.press(index);
    words.textContent = levels[index].words;
    grid.show(levels[index].grid, "owner", HEIGHTS);
  }

  tabs.offer(levels.map((level) => level.name));
  show(0);
  return element("div", "wb-pair", grid.root, element("div", "wb-words", tabs.root, words, key));
}
