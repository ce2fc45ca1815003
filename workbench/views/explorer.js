// The explorer: source and one stage side by side, and under them the layout of the chosen value.

import { CodePane } from "./code_pane.js";
import { element, viewRoot } from "./dom.js";
import { withMemory } from "./explorer_memory.js";
import { Parts } from "./explorer_parts.js";
import { Status } from "./explorer_status.js";
import { LayoutPanel } from "./layout_panel.js";
import { sourceRows } from "./listing.js";
import { StageTabs } from "./stage_tabs.js";
import { Timeline } from "./timeline.js";

/** @import { Model } from "./dom.js" */
/** @import { Part } from "./explorer_parts.js" */
/** @import { Finding } from "./explorer_status.js" */
/** @import { Values } from "./explorer_values.js" */
/** @import { Row, Source } from "./listing.js" */

/**
 * @typedef {{
 *   number: number, name: string, settings: [name: string, value: string][], source: Source,
 *   stages: [name: string, title: string][], mainStage: string,
 * }} Frame
 */
/**
 * @typedef {Record<(typeof PART_KINDS)[number], Part | null> & {
 *   knobs: [name: string, values: string[]][], wanted: number[], shown: number[],
 *   stage: string, step: number | null, frame: Frame | null, stored: Part[],
 *   failure: {message: string, row: number | null, name?: string, source?: Source} | null,
 *   progress: {
 *     ready: string[], resources: string, occupancy: string, mixes: [count: number, sentence: string][],
 *     findings: Finding[], error: string, isComplete: boolean,
 *   } | null,
 * }} State
 */

const PART_KINDS = /** @type {const} */ (["values", "listing", "figure", "passes", "pass"]);
const HINT = "Click a line or a %value. Hover an operation to see what it does.";

class Explorer {
  parts = new Parts(undefined);
  /** @type {Source | undefined} */
  source;
  /** @type {Row[] | undefined} The rows in the stage pane, with those that hold only locations. */
  rows;
  /** @type {Values | undefined} Those of the open pass, or else of the main stage. */
  values;
  /** Whether the stage pane shows the text that defines those values. */
  showsValues = false;
  /** @type {number | null} */
  value = null;
  /** @type {number[]} The chosen source row, then the rows that called it. */
  chosen = [];
  /** @type {number[]} */
  hovered = [];

  locations = element("input");
  hint = element("div", "wb-hint");
  note = element("div", "wb-value-note");
  figure = element("img", "wb-figure");
  sourceTitle = element("b");
  sourceLegend = element("span", "wb-control wb-count-legend");
  panel = new LayoutPanel();
  tabs = new StageTabs((stage) => this.open(stage, null));
  timeline = new Timeline({ choose: (step) => this.open(this.stage, step), explain: (text) => this.explain(text) });

  sourcePane = new CodePane("Source", {
    decorate: (row) => this.decorateSource(row),
    choose: (row) => this.choose(row.links, this.sourcePane),
    hover: (row) => this.hover(row),
    margin: (row) => this.instructionCount(row),
    explain: () => this.explain(this.mixes[this.hovered[0]]?.[1]),
  });

  stagePane = new CodePane("Stage", {
    decorate: (row) => this.linkClass(row.links),
    choose: (row, value) => this.choose(row.links, this.stagePane, value ?? this.firstValueIn(row)),
    hover: (row) => this.hover(row),
    explain: (sentence) => this.explain(sentence),
    valueAt: (name, row) => (this.showsValues ? this.values?.find(name, row.number) : undefined),
  });

  /**
   * @param {Model<State>} model
   * @param {HTMLElement} parent
   */
  constructor(model, parent) {
    this.model = withMemory(model);
    this.status = new Status(this.model, (finding) => this.chooseFinding(finding));
    this.locations.type = "checkbox";
    this.locations.addEventListener("change", () => {
      this.rows = undefined;
      this.update();
    });

    const code = element(
      "div",
      "wb-code",
      element("div", "wb-stage-bar", this.sourceTitle, this.sourceLegend),
      element("div", "wb-stage-bar", this.tabs.root),
      this.sourcePane.root,
      this.stagePane.root,
    );
    this.timeline.root.append(element("label", "wb-control", this.locations, "locations"));
    const chosenValue = element("div", "wb-chosen-value", this.figure, this.note, this.panel.root);
    this.root = viewRoot(parent, "wb-explorer");
    const { bar, error, findings } = this.status;
    this.root.append(bar, error, code, this.timeline.root, this.hint, chosenValue, findings);

    const keys = /** @type {const} */ (["wanted", "shown", "stage", "step", "frame", "failure", "progress"]);
    for (const key of [...keys, ...PART_KINDS]) model.on(`change:${key}`, () => this.updateSoon());
    this.update();
  }

  /** The stage that was asked for, or the last if this target has no such stage. */
  get stage() {
    const frame = this.model.get("frame");
    const asked = this.model.get("stage") || frame?.mainStage || "";
    return frame?.stages.some(([name]) => name === asked) ? asked : (frame?.stages.at(-1)?.[0] ?? "");
  }

  get mixes() {
    return this.model.get("failure") ? [] : (this.model.get("progress")?.mixes ?? []);
  }

  /**
   * @param {string} stage
   * @param {number | null} step
   */
  open(stage, step) {
    this.model.set("step", step);
    this.model.set("stage", stage);
    this.model.save_changes();
  }

  /** One message changes several keys, and each has its own event. */
  updateSoon() {
    if (!this.isUpdateDue) queueMicrotask(() => this.update());
    this.isUpdateDue = true;
  }

  update() {
    this.isUpdateDue = false;
    const { model, stage } = this;
    model.remember();
    const [frame, failure] = [model.get("frame"), model.get("failure")];
    if (frame?.number !== this.parts.frame) this.parts = new Parts(frame?.number);
    this.parts.add([...model.get("stored"), ...PART_KINDS.map((kind) => model.get(kind))]);

    this.status.show(this.parts.error(stage));
    this.root.classList.toggle("wb-stale", this.status.isCompiling || Boolean(failure));
    this.root.classList.toggle("wb-empty", !frame);
    this.tabs.show(frame?.stages ?? [], stage, (name) => Boolean(model.get("progress")?.ready.includes(name)));

    const isNewSource = this.showSource(failure?.source ?? frame?.source);
    const chosenBefore = this.chosen[0];
    this.showStage(stage, model.get("step"));
    this.explain("");
    if (failure) this.sourcePane.reveal((row) => row.links[0] === failure.row);
    else if (isNewSource || chosenBefore !== this.chosen[0]) this.sourcePane.reveal((row) => this.isChosen(row));
    else this.sourcePane.draw();
  }

  /** @param {Source | undefined} source */
  showSource(source) {
    this.sourceTitle.textContent = source?.isOutline ? "Source lines, as the dump names them" : "Source";
    const isByKernel = this.model.get("frame")?.mainStage === "hlo"; // below HLO, XLA keeps only a kernel's lines
    const legend = isByKernel ? "instructions in the line's kernels" : "instructions";
    this.sourceLegend.textContent = this.mixes.length ? legend : "";
    if (source === this.source) return false;

    if (!this.model.get("failure") && String(source?.rows) !== this.compiledSource) {
      this.compiledSource = String(source?.rows);
      this.chosen = [];
    }
    this.source = source;
    this.root.classList.toggle("wb-sourceless", source?.rows.length === 0);
    this.sourcePane.show(source ? sourceRows(source) : []);
    return true;
  }

  /**
   * @param {string} stage
   * @param {number | null} step
   */
  showStage(stage, step) {
    const { parts, stagePane } = this;
    const frame = this.model.get("frame");
    const [steps, pass, figure] = [parts.steps(stage), parts.pass(stage, step), parts.figure(stage)];
    const listing = step === null ? parts.listing(stage) : pass?.listing;
    const title = frame?.stages.find(([name]) => name === stage)?.[1];

    const unsaved = this.model.offline && !pass ? "is not saved in this page" : "";
    const quiet = steps?.[step ?? 0]?.[1]
      ? unsaved || (pass ? "changed only names or locations" : "")
      : "changed nothing";
    const label = steps?.length === 0 || figure ? `No passes are recorded for ${title}.` : `Passes to ${title}`;
    this.timeline.show(label, steps, step, pass?.outcome || quiet);
    if (figure) this.figure.src = figure;
    else this.figure.removeAttribute("src");

    stagePane.root.classList.toggle("wb-waiting", !listing);
    const values = listing || step === null ? (pass?.values ?? parts.values()) : this.values;
    const isNewValues = values !== this.values;
    if (values && isNewValues) this.carrySelection(values);
    if (!listing) return;

    const rows = pass?.rows ?? listing.rows;
    this.showsValues = Boolean(values) && (pass ? Boolean(pass.values) : stage === frame?.mainStage);
    if (rows === this.rows && !isNewValues) return;
    this.rows = rows;
    stagePane.root.classList.toggle("wb-with-locations", this.locations.checked);
    stagePane.root.dataset.stage = stage;
    stagePane.show(this.locations.checked ? rows : rows.filter((row) => !row.isLocation), listing);

    // Of a pass, show what it did to the chosen line, or else the most of what it did.
    const isChosenChange = (/** @type {Row} */ row) => Boolean(row.mark) && this.isChosen(row);
    if (rows.some(isChosenChange)) stagePane.reveal(isChosenChange);
    else stagePane.reveal(pass?.outcome ? (row) => Boolean(row.mark) : (row) => this.isChosen(row));
  }

  /**
   * Keep the chosen line through a turn of a knob or a pass, and the chosen value where it has a counterpart.
   * @param {Values} values
   */
  carrySelection(values) {
    const [previous, { ofRow, opening }] = [this.values, values.state];
    const isKept = previous && this.value !== null && (this.chosen.length > 0 || this.source?.rows.length === 0);
    const counterpart = isKept ? values.counterpart(previous, this.value ?? 0) : undefined;
    if (this.chosen.length === 0 && opening.row !== null) this.chosen = [opening.row];
    this.values = values;
    this.showValue(counterpart ?? ofRow[this.chosen[0]] ?? opening.value);
  }

  /**
   * @param {number[]} links
   * @param {CodePane} [clicked] It stays where it is, and the other pane scrolls to match.
   * @param {number} [value]
   */
  choose(links, clicked, value) {
    this.chosen = links;
    this.showValue(value ?? this.values?.state.ofRow[links[0]] ?? this.value);
    for (const pane of [this.sourcePane, this.stagePane]) {
      if (pane === clicked) pane.restyle();
      else {
        pane.cursor = -1;
        pane.reveal((row) => this.isChosen(row));
      }
    }
    this.explain(this.mixes[links[0]]?.[1]);
  }

  /** @param {Finding} finding */
  chooseFinding({ row, irLine }) {
    const isMain = this.values === this.parts.values();
    const value = isMain && irLine ? this.values?.state.lines.indexOf(irLine) : -1;
    this.choose(row === null ? [] : [row], undefined, value === -1 ? undefined : value);
    if (isMain && this.showsValues && irLine) this.stagePane.reveal(({ number }) => number === irLine);
  }

  /** @param {Row} row */
  firstValueIn(row) {
    const name = row.text?.match(/%[\w$.#-]+/)?.[0];
    return name && this.showsValues ? this.values?.find(name, row.number) : undefined;
  }

  /** @param {number | null} index */
  showValue(index) {
    this.value = this.stagePane.markedValue = index;
    const value = index === null ? undefined : this.values?.describe(index);
    this.note.textContent = value?.panel ? "" : value ? `${value.title}\n${value.note}` : "There is no layout to draw.";
    if (value?.panel) this.panel.show(value.panel, value.title);
  }

  /** @param {string | undefined} sentence */
  explain(sentence) {
    this.hint.textContent = this.hint.title = sentence || this.timeline.purpose || HINT;
  }

  /** @param {Row | undefined} row */
  hover(row) {
    this.hovered = row?.links ?? [];
    this.sourcePane.restyle();
    this.stagePane.restyle();
  }

  /** @param {Row} row */
  isChosen({ links, number }) {
    if (this.chosen.length) return links.includes(this.chosen[0]);
    return links.length === 0 && this.showsValues && number === this.values?.state.lines[this.value ?? -1];
  }

  /** @param {number[]} links */
  linkClass(links) {
    if (links.includes(this.chosen[0])) return "wb-chosen";
    return links.includes(this.hovered[0]) ? "wb-hovered" : "";
  }

  /** @param {Row} row */
  decorateSource({ links }) {
    const [index] = links;
    const classes = [
      this.model.get("failure")?.row === index ? "wb-at-fault" : this.linkClass(links),
      this.chosen.includes(index, 1) ? "wb-hovered" : "",
      this.source?.helpers.includes(index) ? "wb-helper" : "",
    ];
    return classes.join(" ");
  }

  /** @param {Row} row */
  instructionCount({ links }) {
    const count = this.mixes[links[0]]?.[0] ?? 0;
    const most = this.mixes.reduce((largest, [each]) => Math.max(largest, each), 1);
    const margin = element("span", "wb-count", `${count || ""}`);
    margin.style.setProperty("--wb-share", `${(100 * count) / most}%`);
    return margin;
  }
}

export default {
  /** @param {{model: Model<State>, el: HTMLElement}} context */
  render({ model, el }) {
    new Explorer(model, el);
  },
};
