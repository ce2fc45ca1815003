// Two panels and a map of what each element crosses. What is chosen in any of them shows in all.

/** @import { Model } from "./dom.js" */
/** @import { GridState } from "./grid.js" */
/** @import { Heights } from "./grid_view.js" */
/** @import { PanelState } from "./layout_panel.js" */
import { Choice } from "./choice.js";
import { element, viewRoot } from "./dom.js";
import { marksOf } from "./grid_marks.js";
import { GridView } from "./grid_view.js";
import { LayoutPanel } from "./layout_panel.js";
import { elementName } from "./readout.js";

/**
 * @typedef {{
 *   sides: {title: string, panel: PanelState}[], map: GridState, map_heights: Heights,
 *   crossings: string[], legend: [colour: string, text: string][], words: string[],
 * }} State
 */

export default {
  /** @param {{model: Model<State>, el: HTMLElement}} context */
  render({ model, el }) {
    const sides = model.get("sides");
    const panels = sides.map(() => new LayoutPanel());
    const fate = element("p", "wb-fate");
    const choice = new Choice((chosen) => link(null, chosen ? [chosen.cell] : []));
    const map = new GridView(choice.listener("map"));
    const crossed = map.show(model.get("map"), "crossing", model.get("map_heights"));

    /**
     * @param {LayoutPanel | null} origin
     * @param {number[]} elements
     */
    function link(origin, elements) {
      if (origin) choice.forget();
      for (const panel of panels) if (panel !== origin) panel.follow(elements);
      map.mark(marksOf(elements));

      fate.textContent = "";
      if (elements.length !== 1) return;
      const crossing = model.get("crossings")[crossed.numbers.at(elements[0])];
      fate.textContent = `Element ${elementName(elements[0], sides[0].panel.shape)} crosses: ${crossing}`;
    }

    for (const [index, panel] of panels.entries()) {
      panel.onChoose = (elements) => link(panel, elements);
      panel.show(sides[index].panel, sides[index].title);
    }

    const [verdict, cost] = model.get("words");
    const words = [
      element("p", "wb-verdict", verdict),
      element("p", "", cost),
      ...model.get("legend").map(legendEntry),
    ];
    viewRoot(el, "wb-conversion").append(
      element("div", "wb-pair", ...panels.map((panel) => panel.root)),
      element("div", "wb-detail", element("div", "wb-pair", map.root, element("div", "wb-words", ...words, fate))),
    );
  },
};

/** @param {[colour: string, text: string]} entry */
function legendEntry([colour, text]) {
  const swatch = element("span", "wb-swatch");
  swatch.style.background = colour;
  return element("p", "", swatch, text);
}
