/** @import { Model } from "./dom.js" */
/** @import { SheetState } from "./layout_sheet.js" */
import { viewRoot } from "./dom.js";
import { LayoutSheet } from "./layout_sheet.js";

export default {
  /** @param {{model: Model<SheetState>, el: HTMLElement}} context */
  render({ model, el }) {
    viewRoot(el, "wb-layout").append(new LayoutSheet(model).root);
  },
};
