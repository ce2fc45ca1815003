// Shows a plot that matplotlib drew, in the theme's ink, and reads out the point under the pointer.

import { element, viewRoot } from "./dom.js";

/** @import { Model } from "./dom.js" */

export default {
  /** @param {{model: Model<{svg: string, readouts: Record<string, string>, method: string}>, el: HTMLElement}} context */
  render({ model, el }) {
    const plot = new DOMParser().parseFromString(model.get("svg"), "image/svg+xml").documentElement;
    plot.querySelector("style")?.remove(); // matplotlib's sheet selects *, and would restyle the whole page
    const readout = element("div", "wb-bar", model.get("method"));

    for (const [id, text] of Object.entries(model.get("readouts"))) {
      const marker = plot.querySelector(`#${id}`);
      marker?.setAttribute("tabindex", "0");
      for (const event of ["pointerenter", "focus"])
        marker?.addEventListener(event, () => readout.replaceChildren(text));
    }
    plot.addEventListener("pointerleave", () => readout.replaceChildren(model.get("method")));
    viewRoot(el, "wb-plot").append(plot, readout);
  },
};
