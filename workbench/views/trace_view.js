// A trace: the controls that step through programs, iterations and accesses, the source, and the mistakes.

/** @import { Model } from "./dom.js" */
/** @import { Row, Source } from "./listing.js" */
/** @import { Digits, Frame } from "./trace_detail.js" */
import { CodePane } from "./code_pane.js";
import { element, menu, viewRoot } from "./dom.js";
import { coordinatesOf } from "./grid.js";
import { sourceRows } from "./listing.js";
import { Detail, stripElement } from "./trace_detail.js";

/**
 * `steps` has each access of the program. `frames` has some of them, by step: all that a saved page can show.
 * @typedef {{
 *   launches: string[], launch: number, target: string, grid: number[], source: Source, program: number,
 *   steps: [row: number, iteration: number][], step: number, frames: Record<string, Frame>,
 *   efficiencies: Record<string, number>, verdict: string, isChecked: boolean, error: string, answers: number,
 *   mistakes: {row: number, text: string, program: number, step: number}[],
 * }} Shown
 * @typedef {{program: number, step: number} | {launch: number} | {check: true}} Request
 * @typedef {{
 *   shown: Shown, request: Request & {serial: number} | null, progress: string, digits: Digits, meanings: string[],
 * }} State
 */

class Tracer {
  #heading = element("span", "wb-knobs");
  #programs = element("span", "wb-knobs");
  #access = new Counter("access", (step) => this.#goTo(step));
  #iteration = new Counter("iteration", (iteration) => this.#goToIteration(iteration));
  #slider = element("input");
  #arguments = element("div", "wb-trace-arguments");
  #mistakes = element("div", "wb-trace-mistakes");
  #error = element("div", "wb-error");
  #verdict = element("span");
  #check = element("button", "wb-button", "Check every program");
  #source = new CodePane("Source", {
    decorate: (row) => this.#decorate(row),
    choose: (row) => this.#goToRow(row.links[0]),
    margin: (row) => this.#margin(row),
  });
  /** @type {Counter[]} */
  #axes = [];
  #launch = -1;
  #step = 0;
  /** The request that Python is working on, and the latest of those made since. */
  #awaited = 0;
  /** @type {Request | null} */
  #next = null;

  /**
   * @param {Model<State>} model
   * @param {HTMLElement} root
   */
  constructor(model, root) {
    this.model = model;
    this.root = root;
    this.detail = new Detail(model.get("digits"), model.get("meanings"));

    Object.assign(this.#slider, { type: "range", ariaLabel: "step" });
    this.#slider.addEventListener("input", () => this.#goTo(this.#slider.valueAsNumber));
    this.#check.addEventListener("click", () => this.#ask({ check: true }));
    root.append(
      element("div", "wb-bar", this.#heading, this.#programs, this.#access.root, this.#slider, this.#iteration.root),
      element("div", "wb-trace-top", this.#source.root, this.#arguments),
      this.#error,
      this.#mistakes,
      this.detail.root,
      element("div", "wb-bar", this.#verdict, this.#check),
    );
    model.on("change:shown", () => this.#hear());
    model.on("change:progress", () => this.#verdict.replaceChildren(model.get("progress") || this.shown.verdict));
    this.#show();
  }

  get shown() {
    return this.model.get("shown");
  }

  #hear() {
    const next = this.#next;
    if (this.shown.answers === this.#awaited) [this.#awaited, this.#next] = [0, null];
    this.root.classList.toggle("wb-trace-waiting", this.#awaited !== 0);
    if (next && !this.#awaited) this.#ask(next);
    else this.#show();
  }

  /** @param {Request} request */
  #ask(request) {
    if (this.model.offline) {
      this.#error.textContent = "A saved page holds only the first steps of one program. A notebook can show the rest.";
      this.#showStep(this.#step);
    } else if (this.#awaited) {
      this.#next = request;
    } else {
      this.#awaited = (this.model.get("request")?.serial ?? 0) + 1;
      this.root.classList.add("wb-trace-waiting");
      this.model.set("request", { ...request, serial: this.#awaited });
      this.model.save_changes();
    }
  }

  #show() {
    const { launch, mistakes, verdict, isChecked, error, step } = this.shown;
    if (launch !== this.#launch) this.#showLaunch();
    this.#mistakes.replaceChildren(
      ...mistakes.map(({ text, program, step }) => {
        const button = element("button", "", text);
        button.addEventListener("click", () => this.#goTo(step, program));
        return button;
      }),
    );
    this.#error.textContent = error;
    this.#verdict.textContent = verdict;
    this.#check.hidden = isChecked || Boolean(this.model.offline);
    this.#showStep(step);
  }

  #showLaunch() {
    const { launches, launch, target, grid, source } = this.shown;
    this.#launch = launch;
    const names = launches.map((name, index) => `${index}: ${name}`);
    const chooser = menu("launch", names, (index) => this.#ask({ launch: index }));
    chooser.select.selectedIndex = launch;
    const name = launches.length > 1 ? chooser.root : element("span", "wb-name", launches[0]);
    this.#heading.replaceChildren(name, element("span", "wb-control", target));

    const labels = grid.map((_, axis) => (grid.length > 1 ? `program ${"xyz"[axis]}` : "program"));
    this.#axes = labels.map((label) => new Counter(label, () => this.#readAxes()));
    this.#programs.replaceChildren(...this.#axes.map(({ root }) => root));
    this.#source.show(sourceRows(source));
  }

  /** @param {number} step */
  #showStep(step) {
    const { grid, program, steps, frames } = this.shown;
    this.#step = step;
    for (const [axis, index] of coordinatesOf(program, grid).entries()) this.#axes[axis].set(index, grid[axis]);
    this.#access.set(step, steps.length);
    this.#slider.max = String(steps.length - 1);
    this.#slider.value = String(step);

    const [row, iteration] = steps[step] ?? [this.shown.mistakes[0]?.row ?? 0, 0];
    const iterations = 1 + (steps.findLast(([other]) => other === row)?.[1] ?? 0);
    this.#iteration.set(iteration, iterations);
    this.#iteration.root.hidden = iterations === 1;
    this.#source.reveal(({ links }) => links[0] === row);

    const frame = frames[step];
    this.detail.root.hidden = !frame;
    this.#arguments.replaceChildren(...(frame?.strips.map(stripElement) ?? ["This program touches no memory."]));
    if (frame) this.detail.show(frame);
  }

  #readAxes() {
    const program = this.#axes.reduce((number, { value }, axis) => number * this.shown.grid[axis] + value, 0);
    this.#goTo(this.#step, program);
  }

  /** @param {number} step */
  #goTo(step, program = this.shown.program) {
    if (!this.model.offline || program !== this.shown.program || !this.shown.frames[step]) {
      return this.#ask({ program, step });
    }
    this.#error.textContent = "";
    this.#showStep(step);
  }

  /**
   * The same access of the line, at another visit.
   * @param {number} wanted
   */
  #goToIteration(wanted) {
    const [row, iteration] = this.shown.steps[this.#step];
    const place = this.#stepsAt(row, iteration).indexOf(this.#step);
    this.#goTo(this.#stepsAt(row, wanted)[place] ?? this.#stepsAt(row, wanted)[0]);
  }

  /**
   * A line's access in this iteration if it has one. Choosing the line again goes to its next access.
   * @param {number} row
   */
  #goToRow(row) {
    const same = this.#stepsAt(row, this.shown.steps[this.#step]?.[1] ?? 0);
    const steps = same.length ? same : this.#stepsAt(row, 0);
    if (steps.length) this.#goTo(steps[(steps.indexOf(this.#step) + 1) % steps.length]);
    this.#source.restyle();
  }

  /**
   * @param {number} row
   * @param {number} iteration
   */
  #stepsAt(row, iteration) {
    return this.shown.steps.flatMap((each, step) => (each[0] === row && each[1] === iteration ? [step] : []));
  }

  /** @param {Row} row */
  #decorate({ links: [row] }) {
    const { steps, mistakes, source } = this.shown;
    const classes = {
      "wb-chosen": steps[this.#step]?.[0] === row,
      "wb-at-fault": mistakes.some((mistake) => mistake.row === row),
      "wb-helper": source.helpers.includes(row),
    };
    return Object.entries(classes)
      .flatMap(([name, applies]) => (applies ? [name] : []))
      .join(" ");
  }

  /** @param {Row} row */
  #margin({ links: [row] }) {
    const efficiency = this.shown.efficiencies[row];
    const text = efficiency === undefined ? "" : String(Number(efficiency.toPrecision(3)));
    const made = element("span", `wb-trace-efficiency ${efficiency < 0.5 ? "wb-trace-poor" : ""}`, text);
    made.title = text && "The lowest efficiency on this line";
    return made;
  }
}

/** A number from 0 up, with a button on each side. */
class Counter {
  #input = element("input");
  #last = element("span");
  #count = 1;

  /**
   * @param {string} label
   * @param {(value: number) => void} onChange
   */
  constructor(label, onChange) {
    /** @param {number} value */
    const change = (value) => {
      this.#input.valueAsNumber = Math.max(0, Math.min(this.#count - 1, Math.round(value) || 0));
      onChange(this.value);
    };
    const [back, forward] = [-1, 1].map((by) => {
      const button = element("button", "wb-button", by < 0 ? "‹" : "›");
      button.ariaLabel = `${by < 0 ? "previous" : "next"} ${label}`;
      button.addEventListener("click", () => change(this.value + by));
      return button;
    });
    Object.assign(this.#input, { type: "number", ariaLabel: label, min: "0" });
    this.#input.addEventListener("change", () => change(this.value));
    this.root = element("span", "wb-control wb-trace-counter", label, back, this.#input, forward, this.#last);
  }

  get value() {
    return this.#input.valueAsNumber;
  }

  /**
   * @param {number} value
   * @param {number} count
   */
  set(value, count) {
    this.#count = count;
    this.#input.value = String(value || 0);
    this.#input.style.width = `${String(count).length + 1}ch`;
    this.#last.textContent = `of 0–${Math.max(0, count - 1).toLocaleString("en")}`;
  }
}

export default {
  /** @param {{model: Model<State>, el: HTMLElement}} context */
  render({ model, el }) {
    new Tracer(model, viewRoot(el, "wb-trace"));
  },
};
