// The explorer: source and one stage side by side, and under them the layout of the chosen value.

import { CodePane } from "./code_pane.js";
import { element, menu, viewRoot } from "./dom.js";
import { LayoutPanel } from "./layout_panel.js";

/** @import { Row } from "./code_pane.js" */
/** @import { Model } from "./dom.js" */
/** @import { PanelState } from "./layout_panel.js" */

/** @typedef {{source: Row[], helpers: number[]}} Source */
/** @typedef {{name: string, title: string, layout: string | null, note?: string}} Value */
/** @typedef {{rows: Row[], meanings: Record<string, string>}} Listing */
/**
 * @typedef {Source & {
 *   number: number,
 *   stages: [name: string, title: string][],
 *   values: Value[],
 *   layouts: Record<string, PanelState>,
 *   mainValues: (number | null)[],
 *   opening: number,
 * }} Frame
 */
/**
 * @typedef {{
 *   name: string,
 *   knobs: [name: string, values: string[]][],
 *   wanted: number[],
 *   shown: number[],
 *   stage: string,
 *   frame: Frame | null,
 *   failure: (Partial<Source> & {message: string, row: number | null}) | null,
 *   listings: {frame: number, stages: Record<string, Listing>} | null,
 *   progress: {
 *     ready: string[],
 *     resources: string,
 *     findings: [row: number, kind: string, text: string][],
 *     error: string,
 *     isComplete: boolean,
 *   } | null,
 * }} State
 */

const HINT = "Click a line or a %value. Hover an operation to see what it does.";

class Explorer {
  /** @type {Frame | null} */
  frame = null;
  /** @type {Record<string, Listing>} The stages of this frame that have been sent. */
  listings = {};
  /** @type {Listing | undefined} */
  listing;
  /** @type {number[]} The chosen source row, then the rows that called it. */
  chosen = [];
  /** @type {number[]} */
  hovered = [];
  /** @type {number | null} */
  value = null;

  knobs = element("span", "wb-knobs");
  resources = element("span", "wb-resources");
  tabs = element("span", "wb-tabs");
  locations = element("input");
  error = element("div", "wb-error");
  hint = element("div", "wb-hint", HINT);
  note = element("div", "wb-value-note");
  findings = element("div", "wb-findings");
  panel = new LayoutPanel();

  sourcePane = new CodePane("Source", {
    decorate: (row) => this.decorateSource(row),
    choose: (row) => this.choose(row[2], this.sourcePane),
    hover: (row) => this.hover(row),
  });

  stagePane = new CodePane("Stage", {
    decorate: (row) => this.linkClass(row[2]),
    choose: (row, value) => this.choose(row[2], this.stagePane, value ?? row[1].find((token) => 2 in token)?.[2]),
    hover: (row) => this.hover(row),
    explain: (sentence) => this.hint.replaceChildren(sentence || HINT),
  });

  /**
   * @param {Model<State>} model
   * @param {HTMLElement} parent
   */
  constructor(model, parent) {
    this.model = model;
    this.locations.type = "checkbox";
    this.locations.addEventListener("change", () => this.showListing(true));
    this.tabs.role = "tablist";
    this.error.role = "alert";

    const stageBar = element(
      "div",
      "wb-stage-bar",
      this.tabs,
      element("label", "wb-control", this.locations, "locations"),
    );
    const code = element("div", "wb-code", element("div", "wb-stage-bar", element("b", "", "Source")), stageBar);
    code.append(this.sourcePane.root, this.stagePane.root);
    this.root = viewRoot(parent, "wb-explorer");
    this.root.append(
      element("div", "wb-bar", element("b", "wb-name", model.get("name")), this.knobs, this.resources),
      this.error,
      code,
      this.hint,
      element("div", "wb-chosen-value", this.note, this.panel.root),
      this.findings,
    );

    model.on("change:knobs", () => this.showKnobs());
    for (const key of /** @type {const} */ (["wanted", "shown", "stage", "frame", "failure", "listings", "progress"])) {
      model.on(`change:${key}`, () => this.updateSoon());
    }
    this.showKnobs();
    this.update();
  }

  /** One message changes several keys, and each has its own event. */
  updateSoon() {
    if (!this.isUpdateDue) queueMicrotask(() => this.update());
    this.isUpdateDue = true;
  }

  update() {
    this.isUpdateDue = false;
    const { model } = this;
    const [frame, failure, sent] = [model.get("frame"), model.get("failure"), model.get("listings")];
    const isNewFrame = frame?.number !== this.frame?.number;
    const previous = this.frame;
    this.frame = frame;
    if (isNewFrame) this.listings = {};
    if (sent && sent.frame === frame?.number) this.listings = { ...sent.stages, ...this.listings };

    const source = failure?.source ?? frame?.source ?? [];
    if (source !== this.sourcePane.rows) this.sourcePane.show(source);
    if (isNewFrame && frame) this.carrySelection(previous, frame);
    this.showStatus();
    this.showTabs();
    this.showListing(false);
    if (failure) this.sourcePane.reveal((row) => row[2][0] === failure.row);
    else if (isNewFrame) this.sourcePane.reveal((row) => row[2][0] === this.chosen[0]);
    else this.sourcePane.draw();
  }

  showKnobs() {
    const menus = this.model.get("knobs").map(([name, values], knob) => {
      const { root, select } = menu(name, values, (index) =>
        this.set("wanted", this.model.get("wanted").with(knob, index)),
      );
      select.disabled = Boolean(this.model.offline);
      return root;
    });
    this.knobs.replaceChildren(...menus);
    this.showStatus();
  }

  showStatus() {
    const { model } = this;
    const [wanted, failure, progress] = [model.get("wanted"), model.get("failure"), model.get("progress")];
    const isCompiling = String(wanted) !== String(model.get("shown"));
    this.knobs.querySelectorAll("select").forEach((select, knob) => {
      select.selectedIndex = wanted[knob];
    });

    this.root.classList.toggle("wb-stale", isCompiling || Boolean(failure));
    this.root.classList.toggle("wb-empty", !this.frame);
    this.error.textContent = isCompiling ? "" : (failure?.message ?? progress?.error ?? "");
    if (isCompiling) this.resources.textContent = "compiling…";
    else if (failure) this.resources.textContent = this.frame ? "showing the last setting that compiled" : "";
    else this.resources.textContent = progress?.resources || (progress?.isComplete ? "" : "assembling…");

    const findings = (progress?.findings ?? []).map(([row, kind, text]) => {
      const button = element("button", `wb-finding wb-${kind}`, text);
      button.addEventListener("click", () => this.choose([row]));
      return button;
    });
    this.findings.replaceChildren(...findings);
  }

  /** The stage that was asked for, or the last if this target has no such stage. */
  get stage() {
    const names = this.frame?.stages.map(([name]) => name) ?? [];
    return names.includes(this.model.get("stage")) ? this.model.get("stage") : (names.at(-1) ?? "");
  }

  showTabs() {
    const stages = this.frame?.stages ?? [];
    if (this.tabs.textContent !== stages.map(([, title]) => title).join("")) {
      this.tabs.replaceChildren(...stages.map(([name, title]) => this.tab(name, title)));
    }
    this.tabs.querySelectorAll("button").forEach((tab, index) => {
      tab.ariaSelected = String(stages[index][0] === this.stage);
      tab.classList.toggle("wb-waiting", !this.model.get("progress")?.ready.includes(stages[index][0]));
    });
  }

  /**
   * @param {string} name
   * @param {string} title
   */
  tab(name, title) {
    const tab = element("button", "", title);
    tab.role = "tab";
    tab.addEventListener("click", () => this.set("stage", name));
    return tab;
  }

  /** @param {boolean} isForced */
  showListing(isForced) {
    const listing = this.listings[this.stage];
    this.stagePane.root.classList.toggle("wb-waiting", !listing);
    if (!listing || (listing === this.listing && !isForced)) return;

    this.listing = listing;
    this.stagePane.root.classList.toggle("wb-with-locations", this.locations.checked);
    this.stagePane.root.dataset.stage = this.stage;
    this.stagePane.meanings = listing.meanings;
    this.stagePane.show(this.locations.checked ? listing.rows : listing.rows.filter((row) => !row[3]));
    this.stagePane.reveal((row) => row[2].includes(this.chosen[0]));
  }

  /**
   * Keep the chosen line through a turn of a knob, and the chosen value if the new frame has one of its name.
   * @param {Frame | null} previous
   * @param {Frame} frame
   */
  carrySelection(previous, frame) {
    if (previous?.source.length !== frame.source.length || this.chosen.length === 0) this.chosen = [frame.opening];
    const wasMain = !previous || this.value === null || this.value === previous.mainValues[this.chosen[0]];
    const namesake = wasMain
      ? -1
      : frame.values.findIndex(({ name }) => name === previous.values[this.value ?? 0].name);
    this.showValue(namesake >= 0 ? namesake : (frame.mainValues[this.chosen[0]] ?? frame.mainValues[frame.opening]));
  }

  /**
   * @param {number[]} links
   * @param {CodePane} [clicked] It stays where it is, and the other pane scrolls to match.
   * @param {number} [value]
   */
  choose(links, clicked, value) {
    this.chosen = links;
    this.showValue(value ?? this.frame?.mainValues[links[0]] ?? this.value);
    for (const pane of [this.sourcePane, this.stagePane]) {
      if (pane === clicked) pane.restyle();
      else {
        pane.cursor = -1;
        pane.reveal((row) => row[2].includes(links[0]));
      }
    }
  }

  /** @param {number | null} index */
  showValue(index) {
    this.value = this.stagePane.markedValue = index;
    const value = index === null ? undefined : this.frame?.values[index];
    const layout = value?.layout ? this.frame?.layouts[value.layout] : undefined;
    this.note.textContent = layout ? "" : value ? `${value.title}\n${value.note}` : "This kernel has no tensors.";
    if (value && layout) this.panel.show(layout, value.title);
  }

  /** @param {Row | undefined} row */
  hover(row) {
    this.hovered = row?.[2] ?? [];
    this.sourcePane.restyle();
    this.stagePane.restyle();
  }

  /** @param {number[]} links */
  linkClass(links) {
    if (links.includes(this.chosen[0])) return "wb-chosen";
    return links.includes(this.hovered[0]) ? "wb-hovered" : "";
  }

  /** @param {Row} row */
  decorateSource([, , links]) {
    const [index] = links;
    const failure = this.model.get("failure");
    const helpers = failure?.helpers ?? this.frame?.helpers ?? [];
    const classes = [
      failure?.row === index ? "wb-at-fault" : this.linkClass(links),
      this.chosen.includes(index, 1) ? "wb-hovered" : "",
      helpers.includes(index) ? "wb-helper" : "",
    ];
    return classes.join(" ");
  }

  /**
   * @template {keyof State} Key
   * @param {Key} key
   * @param {State[Key]} value
   */
  set(key, value) {
    this.model.set(key, value);
    this.model.save_changes();
  }
}

export default {
  /** @param {{model: Model<State>, el: HTMLElement}} context */
  render({ model, el }) {
    new Explorer(model, el);
  },
};
