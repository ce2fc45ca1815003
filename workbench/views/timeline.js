// The passes that make a stage, as a row of dots. A large one changed the IR.

import { element } from "./dom.js";

/** @typedef {[name: string, changed: boolean, purpose: string]} Step */

export class Timeline {
  /** @type {Step[] | undefined} */
  #steps;
  /** @type {number | null} */
  #chosen = null;

  #label = element("span");
  #dots = element("span", "wb-dots");
  #caption = element("span");
  #back = this.#button("◀", "The last pass before this that changed the IR", () => this.#neighbour(-1));
  #forward = this.#button("▶", "The next pass that changed the IR", () => this.#neighbour(1));
  #leave = this.#button("✕", "Back to the finished stage", () => null);

  root = element("div", "wb-timeline", this.#label, this.#back, this.#forward, this.#dots, this.#caption, this.#leave);

  /** @param {{choose: (step: number | null) => void, explain: (sentence: string) => void}} owner */
  constructor(owner) {
    this.owner = owner;
    this.#dots.addEventListener("pointerleave", () => owner.explain(""));
    this.root.addEventListener("keydown", (event) => {
      const button = { ArrowLeft: this.#back, ArrowRight: this.#forward, Escape: this.#leave }[event.key];
      button?.click();
      if (button) event.stopPropagation();
    });
  }

  /**
   * @param {string} label
   * @param {Step[] | undefined} steps
   * @param {number | null} chosen
   * @param {string} outcome What the chosen pass did.
   */
  show(label, steps, chosen, outcome) {
    if (steps !== this.#steps)
      this.#dots.replaceChildren(...(steps ?? []).map((step, index) => this.#dot(step, index)));
    this.#steps = steps;
    this.#chosen = chosen;

    const step = chosen === null ? undefined : steps?.[chosen];
    const changes = steps?.filter(([, changed]) => changed).length;
    const summary = steps?.length ? `${changes} of ${steps.length} change the IR; click one` : "";
    this.#label.textContent = label;
    this.#caption.replaceChildren(...(step ? [element("b", "", step[0]), ` ${outcome}`] : [summary]));
    this.#dots.childNodes.forEach((dot, index) => {
      /** @type {HTMLElement} */ (dot).ariaPressed = String(index === chosen);
    });
    this.#back.hidden = this.#forward.hidden = !steps?.length;
    this.#leave.hidden = !step;
  }

  /** The sentence on the chosen pass. */
  get purpose() {
    return this.#chosen === null ? "" : (this.#steps?.[this.#chosen]?.[2] ?? "");
  }

  /**
   * Past either end is the finished stage.
   * @param {1 | -1} direction
   */
  #neighbour(direction) {
    const changes = (this.#steps ?? []).flatMap(([, changed], index) => (changed ? [index] : []));
    const from = this.#chosen ?? -direction * Number.POSITIVE_INFINITY;
    return (direction > 0 ? changes.find((index) => index > from) : changes.findLast((index) => index < from)) ?? null;
  }

  /**
   * @param {Step} step
   * @param {number} index
   */
  #dot([name, changed, purpose], index) {
    const dot = this.#button("", name, () => (index === this.#chosen ? null : index));
    dot.className = `wb-dot ${changed ? "wb-changes" : ""}`;
    dot.tabIndex = -1;
    dot.addEventListener("pointerenter", () => this.owner.explain(purpose ? `${name}: ${purpose}` : name));
    return dot;
  }

  /**
   * @param {string} text
   * @param {string} label
   * @param {() => number | null} target
   */
  #button(text, label, target) {
    const button = element("button", "", text);
    button.ariaLabel = label;
    if (text) button.title = label;
    button.addEventListener("click", () => this.owner.choose(target()));
    return button;
  }
}
