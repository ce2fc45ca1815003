// One tab for each stage.

import { element } from "./dom.js";

export class StageTabs {
  root = element("span", "wb-tabs");
  #onChoose;

  /** @param {(name: string) => void} onChoose */
  constructor(onChoose) {
    this.#onChoose = onChoose;
    this.root.role = "tablist";
  }

  /**
   * @param {[name: string, title: string][]} stages
   * @param {string} open
   * @param {(name: string) => boolean} isReady
   */
  show(stages, open, isReady = () => true) {
    if (this.root.textContent !== stages.map(([, title]) => title).join("")) {
      this.root.replaceChildren(...stages.map(([name, title]) => this.#tab(name, title)));
    }
    this.root.querySelectorAll("button").forEach((tab, index) => {
      tab.ariaSelected = String(stages[index][0] === open);
      tab.classList.toggle("wb-waiting", !isReady(stages[index][0]));
    });
  }

  /**
   * @param {string} name
   * @param {string} title
   */
  #tab(name, title) {
    const tab = element("button", "", title);
    tab.role = "tab";
    tab.addEventListener("click", () => this.#onChoose(name));
    return tab;
  }
}
