// A row of buttons of which one is pressed.

import { element } from "./dom.js";

export class Tabs {
  root = element("span", "wb-toggles");
  #onChoose;

  /** @param {(index: number) => void} onChoose */
  constructor(onChoose) {
    this.#onChoose = onChoose;
  }

  /** @param {string[]} names */
  offer(names) {
    const buttons = names.map((name, index) => {
      const button = element("button", "wb-button", name);
      button.addEventListener("click", () => this.#onChoose(index));
      return button;
    });
    this.root.replaceChildren(...buttons);
  }

  /** @param {number} pressed An index, or -1 for none. */
  press(pressed) {
    for (const [index, button] of [...this.root.children].entries()) button.ariaPressed = String(index === pressed);
  }
}
