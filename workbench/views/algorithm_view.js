// Steps through a scene that Python drew in layers, and sends the learner's changes of the arguments back.

/** @import { Model } from "./dom.js" */
/** @import { Step } from "./stepper.js" */
import { element, viewRoot } from "./dom.js";
import { Stepper } from "./stepper.js";

/**
 * @typedef {{x: number, y: number, width: number, height: number, sentence: string, group: string}} Spot
 * @typedef {{first: number, last: number, svg: string, spots: Spot[]}} Layer
 * @typedef {{
 *   summary: string, verdict: string, hint: string, steps: Step[], settings: {name: string, text: string}[],
 *   width: number, height: number, layers: Layer[], sources: Record<string, string[]>,
 * }} Run
 * @typedef {{run: Run, step: number, error: string, request: {settings?: Record<string, string>, nonce?: number}}} State
 * @typedef {{spot: Spot, box: SVGElement}} Target
 */

const SVG = "http://www.w3.org/2000/svg";

class Scene {
  readout = element("div", "wb-readout");
  #run;
  #layers;

  /** @type {Target[]} Those of the layers on show. */
  #targets = [];
  #chosen = -1;

  /** @param {Run} run */
  constructor(run) {
    this.#run = run;
    this.#layers = run.layers.map((layer) => {
      const picture = new DOMParser().parseFromString(layer.svg, "image/svg+xml").documentElement;
      const targets = layer.spots.map((spot) => this.#target(spot));
      picture.append(...targets.map(({ box }) => box));
      return { ...layer, picture, targets };
    });

    const { width, height, summary } = run;
    this.root = shape("svg", { width, height, viewBox: `0 0 ${width} ${height}`, tabindex: 0, "aria-label": summary });
  }

  /** @param {number} step */
  show(step) {
    const shown = this.#layers.filter(({ first, last }) => first <= step && step <= last);
    this.root.replaceChildren(...shown.map(({ picture }) => picture));
    this.#targets = shown.flatMap(({ targets }) => targets);
    this.#choose(-1);
  }

  /** @param {number} places From nothing, backwards is the newest part. */
  move(places) {
    const from = this.#chosen < 0 && places < 0 ? 0 : this.#chosen;
    this.#choose((from + places + this.#targets.length) % this.#targets.length);
  }

  /** @param {Spot} spot */
  #target(spot) {
    const { x, y, width, height, sentence } = spot;
    const box = shape("rect", { x, y, width, height, class: "wb-spot", "aria-label": sentence });
    box.onpointerenter = () => this.#choose(this.#targets.findIndex((target) => target.box === box));
    box.onpointerleave = () => this.#choose(-1);
    return { spot, box };
  }

  /** @param {number} index Lights that part and all that it was made from. */
  #choose(index) {
    const chosen = this.#targets[index]?.spot;
    const lit = new Set(chosen ? [chosen.group] : []);
    for (const group of lit) for (const source of this.#run.sources[group] ?? []) lit.add(source);
    for (const { spot, box } of this.#targets) box.classList.toggle("wb-lit", lit.has(spot.group));

    this.#chosen = chosen ? index : -1;
    this.readout.textContent = chosen?.sentence ?? this.#run.hint;
  }
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function shape(tag, attributes) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

/**
 * A box for each argument. All that differ from the run on show are sent, so a change can take two edits.
 * @param {Model<State>} model
 * @param {HTMLElement} parent
 */
function showSettings(model, parent) {
  const focused = parent.contains(document.activeElement) ? document.activeElement?.ariaLabel : null;
  const boxes = model.get("run").settings.map(({ name, text }) => {
    const size = Math.min(Math.max(text.length + 1, name === "layout" ? 16 : 6), 44);
    const properties = { name, ariaLabel: name, defaultValue: text, placeholder: "auto", spellcheck: false, size };
    return Object.assign(element("input", "wb-text"), properties);
  });
  parent.replaceChildren(...boxes.map((box) => element("label", "wb-control", box.name, box)));
  boxes.find((box) => box.name === focused)?.focus();

  parent.onchange = () => {
    const edited = boxes.filter((box) => box.value !== box.defaultValue).map((box) => [box.name, box.value]);
    model.set("request", { settings: Object.fromEntries(edited), nonce: Math.random() });
    model.save_changes();
  };
}

export default {
  /** @param {{model: Model<State>, el: HTMLElement}} context */
  render({ model, el }) {
    /** @type {Scene} */
    let scene;
    /** @type {Run} */
    let run;
    const stepper = new Stepper((step) => {
      scene.show(step);
      model.set("step", step);
      model.save_changes();
    });

    const [summary, verdict, stage] = [element("strong"), element("p", "wb-step wb-key"), element("div")];
    const settings = Object.assign(element("fieldset", "wb-bar wb-fields"), { disabled: Boolean(model.offline) });
    const error = Object.assign(element("div", "wb-error"), { role: "alert" });
    const root = viewRoot(el, "wb-diagram wb-algorithm");
    root.append(element("div", "wb-bar", summary), settings, error, stepper.root, stage);

    function showRun() {
      run = model.get("run");
      scene = new Scene(run);
      summary.textContent = run.summary;
      verdict.textContent = run.verdict;
      stage.replaceChildren(scene.root, verdict, scene.readout);
      showSettings(model, settings);
      stepper.offer(run.steps, model.get("step"));
    }

    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: () => stepper.go(stepper.index - 1),
      ArrowRight: () => stepper.go(stepper.index + 1),
      ArrowUp: () => scene.move(-1),
      ArrowDown: () => scene.move(1),
    };
    root.addEventListener("keydown", (event) => {
      if (!keys[event.key] || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      keys[event.key]();
    });

    showRun();
    model.on("change:run", showRun);
    model.on("change:step", () => {
      // A step that arrives with a new run is shown with that run.
      if (model.get("run") === run && model.get("step") !== stepper.index) stepper.go(model.get("step"));
    });
    model.on("change:error", () => {
      error.textContent = model.get("error");
    });
  },
};
