// What stands above and below the explorer's code: the knobs, the resources, an error, and the findings.

import { element, menu } from "./dom.js";

/** @import { Model } from "./dom.js" */
/** @import { State } from "./explorer.js" */

/** @typedef {{row: number | null, irLine: number | null, kind: string, text: string}} Finding */

export class Status {
  #name = element("b", "wb-name");
  #knobs = element("span", "wb-knobs");
  #settings = element("span", "wb-settings");
  #resources = element("span", "wb-resources");

  bar = element("div", "wb-bar", this.#name, this.#knobs, this.#settings, this.#resources);
  error = element("div", "wb-error");
  findings = element("div", "wb-findings");

  /**
   * @param {Model<State>} model
   * @param {(finding: Finding) => void} onFinding
   */
  constructor(model, onFinding) {
    this.model = model;
    this.onFinding = onFinding;
    this.error.role = "alert";
    model.on("change:knobs", () => this.#offerKnobs());
    this.#offerKnobs();
  }

  get isCompiling() {
    return String(this.model.get("wanted")) !== String(this.model.get("shown"));
  }

  /** @param {string} [partError] */
  show(partError) {
    const { model, isCompiling } = this;
    const [frame, failure, progress] = [model.get("frame"), model.get("failure"), model.get("progress")];
    const knobNames = model.get("knobs").map(([name]) => name);
    const others = (frame?.settings ?? []).filter(([name]) => !knobNames.includes(name));

    this.#name.textContent = failure?.name ?? frame?.name ?? "";
    this.#settings.textContent = others.map((setting) => setting.join("=")).join("  ");
    this.#knobs.querySelectorAll("select").forEach((select, knob) => {
      select.selectedIndex = model.get("wanted")[knob];
      if (model.offline) this.#offerSaved(select, knob);
    });

    this.error.textContent = isCompiling ? "" : failure?.message || progress?.error || partError || "";
    this.#resources.title = progress?.occupancy ?? "";
    if (isCompiling) this.#resources.textContent = "compiling…";
    else if (failure) this.#resources.textContent = frame ? "showing the last setting that compiled" : "";
    else this.#resources.textContent = progress?.resources || (progress?.isComplete ? "" : "working…");
    this.findings.replaceChildren(...(progress?.findings ?? []).map((finding) => this.#finding(finding)));
  }

  /**
   * A saved page has only the settings that were compiled for it.
   * @param {HTMLSelectElement} select
   * @param {number} knob
   */
  #offerSaved(select, knob) {
    for (const option of select.options) {
      const setting = this.model.get("wanted").with(knob, option.index);
      option.disabled = !option.selected && !this.model.hasReply?.("wanted", setting);
      option.title = option.disabled ? "This setting is not saved in this page" : "";
    }
  }

  #offerKnobs() {
    const { model } = this;
    const menus = model.get("knobs").map(([name, values], knob) => {
      const { root, select } = menu(name, values, (index) => {
        model.set("wanted", model.get("wanted").with(knob, index));
        model.save_changes();
      });
      select.selectedIndex = model.get("wanted")[knob];
      return root;
    });
    this.#knobs.replaceChildren(...menus);
  }

  /** @param {Finding} finding */
  #finding(finding) {
    const button = element("button", "wb-finding", finding.text);
    button.dataset.kind = finding.kind;
    button.addEventListener("click", () => this.onFinding(finding));
    return button;
  }
}
