// Shows the plots that matplotlib drew, in the theme's ink, and reads out the point under the pointer.

import { element, menu, viewRoot } from "./dom.js";
import { Tabs } from "./tabs.js";

/** @import { Model } from "./dom.js" */

/**
 * @typedef {{
 *   plots: Record<string, [name: string, svg: string][]>,
 *   shown: [plot: string, number: number],
 *   readouts: Record<string, string>,
 *   captions: string[],
 *   method: string,
 *   explorable: boolean,
 *   clicked: {index: number, turn: number} | null,
 *   answer: {turn: number, error: string} | null,
 * }} State
 */

const POINT = "wb-point-";
let drawings = 0;

class Plots {
  #model;
  #tabs;
  #choice = element("span");
  #stage = element("div");
  #readout = element("div", "wb-bar wb-plot-readout");
  #error = element("div", "wb-error");

  /** @param {Model<State>} model @param {HTMLElement} parent */
  constructor(model, parent) {
    this.#model = model;
    const names = Object.keys(model.get("plots"));
    this.#tabs = new Tabs((index) => this.#send("shown", [names[index], 0]));
    this.#tabs.offer(names);

    const bar = element("div", "wb-bar", this.#tabs.root, this.#choice);
    const captions = element("div", "wb-plot-captions", ...model.get("captions").map((text) => element("p", "", text)));
    viewRoot(parent, "wb-plot").append(bar, this.#stage, captions, this.#error, this.#readout);

    this.#stage.addEventListener("pointerleave", () => this.#rest());
    model.on("change:shown", () => this.#draw());
    model.on("change:answer", () => {
      this.#error.replaceChildren(model.get("answer")?.error ?? "");
      this.#rest();
    });
    this.#draw();
  }

  get #opens() {
    return this.#model.get("shown")[0] === "heat map" && this.#model.get("explorable") && !this.#model.offline;
  }

  #draw() {
    const [plot, number] = this.#model.get("shown");
    const choices = this.#model.get("plots")[plot];
    this.#tabs.press(Object.keys(this.#model.get("plots")).indexOf(plot));

    if (this.#choice.dataset.plot !== plot) {
      const names = choices.map(([name]) => name);
      const chooser = menu("map", names, (index) => this.#send("shown", [plot, index]));
      this.#choice.replaceChildren(names.length > 1 ? chooser.root : "");
      this.#choice.dataset.plot = plot;
    }
    for (const select of this.#choice.querySelectorAll("select")) select.selectedIndex = number;

    const svg = parsed(choices[number][1]);
    svg.classList.toggle("wb-plot-opens", this.#opens);
    for (const marker of svg.querySelectorAll(`[id^="${POINT}"]`)) this.#listen(marker);
    this.#stage.replaceChildren(svg);
    this.#rest();
  }

  /** @param {Element} marker */
  #listen(marker) {
    const text = this.#model.get("readouts")[marker.id];
    marker.setAttribute("tabindex", "0");
    marker.setAttribute("role", this.#opens ? "button" : "img");
    marker.ariaLabel = text;
    for (const event of ["pointerenter", "focus"])
      marker.addEventListener(event, () => this.#readout.replaceChildren(text));
    if (!this.#opens) return;

    marker.addEventListener("click", () => this.#open(marker));
    marker.addEventListener("keydown", (event) => {
      if (event instanceof KeyboardEvent && event.key === "Enter") this.#open(marker);
    });
  }

  /** @param {Element} cell */
  #open(cell) {
    this.#stage.querySelector(".wb-plot-chosen")?.classList.remove("wb-plot-chosen");
    cell.classList.add("wb-plot-chosen");
    const turn = (this.#model.get("clicked")?.turn ?? 0) + 1;
    this.#send("clicked", { index: Number(cell.id.slice(POINT.length)), turn });
    this.#rest();
  }

  /** What the readout says with nothing under the pointer. */
  #rest() {
    const isWaiting = this.#model.get("clicked")?.turn !== this.#model.get("answer")?.turn;
    const idle = this.#opens ? "Click a cell to open it in the explorer, below." : this.#model.get("method");
    this.#readout.replaceChildren(isWaiting ? "Compiling for the explorer…" : idle);
  }

  /** @template {keyof State} Key @param {Key} key @param {State[Key]} value */
  #send(key, value) {
    this.#model.set(key, value);
    this.#model.save_changes();
  }
}

/**
 * matplotlib gives equal markers and clips equal ids. In a page those must differ, or a plot would borrow them from
 * another, and lose them when that one is hidden.
 * @param {string} text
 */
function parsed(text) {
  const prefix = `wb${Date.now()}-${drawings++}-`;
  const unique = text.replace(/(id="|href="#|url\(#)(?=[mp][0-9a-f]{10}\b)/g, `$1${prefix}`);
  const svg = new DOMParser().parseFromString(unique, "image/svg+xml").documentElement;
  svg.querySelector("style")?.remove(); // matplotlib's sheet selects *, and would restyle the whole page
  return svg;
}

export default {
  /** @param {{model: Model<State>, el: HTMLElement}} context */
  render({ model, el }) {
    new Plots(model, el);
  },
};
