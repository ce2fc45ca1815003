// Shows a drawing that Python made, and reads out the part under the pointer.

/** @import { Model } from "./dom.js" */
import { element, viewRoot } from "./dom.js";

/** @typedef {{x: number, y: number, width: number, height: number, sentence: string, group: string}} Spot */

export default {
  /** @param {{model: Model<{svg: string, spots: Spot[], hint: string}>, el: HTMLElement}} context */
  render({ model, el }) {
    const figure = new DOMParser().parseFromString(model.get("svg"), "image/svg+xml").documentElement;
    const readout = element("div", "wb-readout", model.get("hint"));
    const spots = model.get("spots");

    /** @param {Spot} [chosen] */
    function choose(chosen) {
      readout.textContent = chosen?.sentence ?? model.get("hint");
      for (const [index, box] of boxes.entries()) box.classList.toggle("wb-lit", spots[index].group === chosen?.group);
    }

    const boxes = spots.map((spot) => {
      const { x, y, width, height, sentence } = spot;
      const box = document.createElementNS(figure.namespaceURI, "rect");
      const attributes = { x, y, width, height, class: "wb-spot", tabindex: 0, "aria-label": sentence };
      for (const [name, value] of Object.entries(attributes)) box.setAttribute(name, String(value));
      for (const event of ["pointerenter", "focus"]) box.addEventListener(event, () => choose(spot));
      for (const event of ["pointerleave", "blur"]) box.addEventListener(event, () => choose());
      return box;
    });

    figure.append(...boxes);
    viewRoot(el, "wb-diagram").append(figure, readout);
  },
};
