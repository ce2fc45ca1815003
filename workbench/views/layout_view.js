/** @import { Model } from "./dom.js" */
/** @import { PanelState } from "./layout_panel.js" */
import { viewRoot } from "./dom.js";
import { LayoutPanel } from "./layout_panel.js";

export default {
  /** @param {{model: Model<{title: string, panel: PanelState}>, el: HTMLElement}} context */
  render({ model, el }) {
    const panel = new LayoutPanel();
    viewRoot(el, "wb-layout").append(panel.root);
    panel.show(model.get("panel"), model.get("title"));
  },
};
