// The control of a view that has steps: back, forward and play, a way to jump to any step, and that step in words.

import { element } from "./dom.js";
import { Tabs } from "./tabs.js";

/** @typedef {{name: string, words: string}} Step */

const MILLISECONDS_A_STEP = 1200;

/** More than these would not fit one row of buttons, and get a slider. */
const MOST_LETTERS = 100;
const MOST_BUTTONS = 12;

export class Stepper {
  index = 0;

  /** @type {Step[]} */
  #steps = [];
  #timer = 0;
  #onStep;

  #back = button("‹", "Previous step", () => this.go(this.index - 1));
  #forward = button("›", "Next step", () => this.go((this.index + 1) % this.#steps.length));
  #play = button("Play", "Play", () => (this.#timer ? this.#pause() : this.#resume()));
  #tabs = new Tabs((index) => this.go(index));
  #slider = Object.assign(element("input"), { type: "range", ariaLabel: "Step" });
  #name = element("strong");
  #jump = element("span", "wb-jump");
  #words = element("p", "wb-step");

  /** @param {(index: number) => void} onStep */
  constructor(onStep) {
    this.#onStep = onStep;
    this.#words.ariaLive = "polite";
    this.#slider.addEventListener("input", () => this.go(this.#slider.valueAsNumber));

    const buttons = element("span", "wb-toggles", this.#back, this.#forward, this.#play);
    this.root = element("div", "wb-stepper", element("div", "wb-bar", buttons, this.#jump), this.#words);
  }

  /**
   * @param {Step[]} steps
   * @param {number} index The one to show first.
   */
  offer(steps, index) {
    const names = steps.map((step) => step.name);
    this.#steps = steps;
    this.#tabs.offer(names);
    this.#slider.max = String(steps.length - 1);
    const fits = names.length <= MOST_BUTTONS && names.join("").length <= MOST_LETTERS;
    this.#jump.replaceChildren(...(fits ? [this.#tabs.root] : [this.#slider, this.#name]));
    this.go(index);
  }

  /** @param {number} index */
  go(index) {
    this.#pause();
    this.#show(Math.max(0, Math.min(index, this.#steps.length - 1)));
  }

  /** @param {number} index */
  #show(index) {
    const { name, words } = this.#steps[index];
    this.index = index;
    this.#tabs.press(index);
    this.#slider.value = String(index);
    this.#slider.ariaValueText = name;
    this.#name.textContent = name;
    this.#words.textContent = words;
    this.#onStep(index);
  }

  #resume() {
    const advance = () => {
      this.#show((this.index + 1) % this.#steps.length);
      if (this.index === this.#steps.length - 1 || !this.root.isConnected) this.#pause();
    };
    this.#timer = window.setInterval(advance, MILLISECONDS_A_STEP);
    this.#play.ariaPressed = "true";
    advance();
  }

  #pause() {
    window.clearInterval(this.#timer);
    this.#timer = 0;
    this.#play.ariaPressed = "false";
  }
}

/**
 * @param {string} text
 * @param {string} label
 * @param {() => void} onClick
 */
function button(text, label, onClick) {
  return Object.assign(element("button", "wb-button", text), { ariaLabel: label, title: label, onclick: onClick });
}
