// All that is shown of one layout: its panel, a slice's parent beside it, and the detail that is open under them.

/** @import { BitMatrixState } from "./bit_matrix.js" */
/** @import { Model } from "./dom.js" */
/** @import { PanelState } from "./layout_panel.js" */
/** @import { Level } from "./tiling_levels.js" */
import { BitMatrix } from "./bit_matrix.js";
import { element } from "./dom.js";
import { LayoutPanel } from "./layout_panel.js";
import { Tabs } from "./tabs.js";
import { tilingLevels } from "./tiling_levels.js";

/**
 * @typedef {{step: number, length: number}} Squeezed The parent's dimension that a slice lacks, in a flat index.
 * @typedef {{
 *   title: string, panel: PanelState, parent: {title: string, panel: PanelState, squeezed: Squeezed} | null,
 *   details: string[], words: string[], bits: BitMatrixState | null, levels: Level[],
 * }} Sheet
 * @typedef {{sheet: Sheet, detail: string}} SheetState
 */

export class LayoutSheet {
  #panel = new LayoutPanel();
  #parent = new LayoutPanel();
  #panels = element("div");
  #tabs = new Tabs((index) => this.#toggle(this.#model.get("sheet").details[index]));
  #detail = element("div", "wb-detail");
  root = element("div", "", this.#panels, element("div", "wb-bar", this.#tabs.root), this.#detail);

  /** @type {BitMatrix | null} */
  #matrix = null;
  #model;

  /** @param {Model<SheetState>} model */
  constructor(model) {
    this.#model = model;
    this.#panel.onChoose = (elements, position) => this.#followPanel(elements, position);
    this.#parent.onChoose = (elements) => this.#followParent(elements);

    model.on("change:sheet", () => this.#show());
    model.on("change:detail", () => this.#showDetail());
    this.#show();
  }

  #show() {
    const { title, panel, parent, details } = this.#model.get("sheet");
    this.#panels.className = parent ? "wb-pair" : "";
    this.#panels.replaceChildren(this.#panel.root, ...(parent ? [this.#parent.root] : []));
    this.#panel.show(panel, title);
    if (parent) this.#parent.show(parent.panel, parent.title);

    this.#tabs.offer(details);
    this.#showDetail();
  }

  #showDetail() {
    const { details, words, bits, levels } = this.#model.get("sheet");
    const open = this.#model.get("detail");
    this.#tabs.press(details.indexOf(open));
    this.#matrix = open === "bit matrix" && bits ? new BitMatrix(bits) : null;

    this.#detail.replaceChildren();
    if (this.#matrix) this.#detail.append(this.#matrix.root);
    if (open === "tiling" && levels.length) this.#detail.append(tilingLevels(levels));
    if (open === "in words")
      this.#detail.append(element("div", "wb-words", ...words.map((line) => element("p", "", line))));
  }

  /** @param {string} detail */
  #toggle(detail) {
    this.#model.set("detail", this.#model.get("detail") === detail ? "" : detail);
    this.#model.save_changes();
  }

  /**
   * @param {number[]} elements
   * @param {number} [position]
   */
  #followPanel(elements, position) {
    this.#matrix?.light(position ?? 0, position === undefined ? 0 : elements[0]);

    const { parent } = this.#model.get("sheet");
    if (parent) this.#parent.follow(elements.flatMap((each) => lineOf(each, parent.squeezed)));
  }

  /** @param {number[]} elements */
  #followParent(elements) {
    const { parent } = this.#model.get("sheet");
    if (parent) this.#panel.follow([...new Set(elements.map((each) => squeeze(each, parent.squeezed)))]);
  }
}

/**
 * The parent's elements that a slice's element stands for.
 * @param {number} index
 * @param {Squeezed} squeezed
 */
function lineOf(index, { step, length }) {
  const first = Math.floor(index / step) * step * length + (index % step);
  return Array.from({ length }, (_, along) => first + along * step);
}

/**
 * @param {number} index
 * @param {Squeezed} squeezed
 */
function squeeze(index, { step, length }) {
  return Math.floor(index / (step * length)) * step + (index % step);
}
