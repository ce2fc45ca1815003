// Two compilations: a stage in two panes that scroll together, a pair of layouts, and a table of counts.

import { CodePane } from "./code_pane.js";
import { element, menu, viewRoot } from "./dom.js";
import { LayoutPanel } from "./layout_panel.js";
import { Listing } from "./listing.js";
import { integers } from "./packing.js";
import { StageTabs } from "./stage_tabs.js";

/** @import { Model } from "./dom.js" */
/** @import { PanelState } from "./layout_panel.js" */
/** @import { ListingState, Row } from "./listing.js" */

/** @typedef {{name: string, summary: string, sides: ListingState[], pairs: DataView}} StageDiff */
/** @typedef {{label: string, sides: [title: string, panel: PanelState][]}} LayoutPair */
/**
 * @typedef {{
 *   name: string, titles: string[], stages: [name: string, title: string][], stage: string, sent: StageDiff[],
 *   counts: [name: string, a: number, b: number][] | null, layouts: LayoutPair[],
 * }} State
 */

export default {
  /** @param {{model: Model<State>, el: HTMLElement}} context */
  render({ model, el }) {
    const summary = element("span", "wb-resources");
    const place = element("span", "wb-control");
    const next = element("button", "wb-button", "next change");
    const panes = model.get("titles").map((title) => new CodePane(title, { decorate: () => "" }));
    const tabs = new StageTabs((name) => {
      model.set("stage", name);
      model.save_changes();
    });

    /** @type {[first: number, stop: number][]} The runs of changed rows. */
    let changes = [];
    /** @param {number} after */
    function goToChange(after) {
      const number = Math.max(
        0,
        changes.findIndex(([first]) => first > after),
      );
      const [first, stop] = changes[number] ?? [-1, -1];
      place.textContent = changes.length ? `change ${number + 1} of ${changes.length}` : "";
      panes[0].cursor = first;
      for (const pane of panes) {
        const rows = new Set(pane.rows.slice(first, stop));
        pane.reveal((row) => rows.has(row));
      }
    }

    function update() {
      const stage = model.get("sent").find(({ name }) => name === model.get("stage"));
      tabs.show(model.get("stages"), model.get("stage"));
      for (const pane of panes) pane.root.classList.toggle("wb-waiting", !stage);
      if (!stage) return;

      const pairs = integers(stage.pairs);
      panes.forEach((pane, side) => {
        const listing = new Listing(stage.sides[side]);
        pane.show(sideRows(listing, pairs, side), listing);
      });
      changes = changedRuns(pairs);
      summary.textContent = stage.summary;
      next.hidden = changes.length === 0;
      goToChange(-1);
    }

    next.addEventListener("click", () => goToChange(panes[0].cursor));
    panes.forEach(({ root }, side) => {
      root.addEventListener("scroll", () => panes[1 - side].root.scrollTo({ top: root.scrollTop }));
    });
    model.on("change:stage", update);
    model.on("change:sent", update);

    const counts = element("div", "wb-counts");
    const showCounts = () => counts.replaceChildren(countsTable(model.get("counts"), model.get("titles")));
    model.on("change:counts", showCounts);
    showCounts();

    const titles = model.get("titles").map((title) => element("div", "wb-stage-bar", element("b", "", title)));
    viewRoot(el, "wb-explorer wb-diff").append(
      element("div", "wb-bar", element("b", "wb-name", model.get("name")), tabs.root, summary, place, next),
      element("div", "wb-code", ...titles, ...panes.map((pane) => pane.root)),
      counts,
      layoutPairs(model.get("layouts")),
    );
    update();
  },
};

/** @param {Int32Array} pairs As for `sideRows`. */
function changedRuns(pairs) {
  /** @type {[first: number, stop: number][]} */
  const runs = [];
  for (let index = 0; index < pairs.length / 3; index++) {
    if (pairs[3 * index + 2]) continue;
    const last = runs.at(-1);
    if (last?.[1] === index) last[1]++;
    else runs.push([index, index + 1]);
  }
  return runs;
}

/**
 * @param {Listing} listing
 * @param {Int32Array} pairs For each row, the two line numbers and whether the lines are the same.
 * @param {number} side
 * @returns {Row[]}
 */
function sideRows(listing, pairs, side) {
  return Array.from({ length: pairs.length / 3 }, (_, index) => {
    const row = listing.rows[pairs[3 * index + side] - 1] ?? { number: 0, links: [] };
    return row.number && !pairs[3 * index + 2] ? { ...row, mark: side ? "added" : "removed" } : row;
  });
}

/**
 * @param {State["counts"]} counts
 * @param {string[]} titles
 */
function countsTable(counts, titles) {
  if (!counts) return element("div", "wb-hint", "Counting registers and instructions…");
  const heading = element("tr", "", element("th"), ...counts.map(([name]) => element("th", "", name)));
  const rows = titles.map((title, side) => {
    const cells = counts.map(([, a, b]) =>
      element("td", a === b ? "" : "wb-differs", [a, b][side].toLocaleString("en")),
    );
    return element("tr", "", element("th", "", title), ...cells);
  });
  return counts.length ? element("table", "", heading, ...rows) : "";
}

/** @param {LayoutPair[]} pairs */
function layoutPairs(pairs) {
  if (pairs.length === 0) return element("div", "wb-bar", "No value that both have differs in its layout.");

  const panels = [new LayoutPanel(), new LayoutPanel()];
  /** @param {number} index */
  function show(index) {
    const { sides } = pairs[index];
    const isOneTensor = String(sides[0][1].shape) === String(sides[1][1].shape);
    panels.forEach((panel, side) => {
      panel.onChoose = (elements) => isOneTensor && panels[1 - side].follow(elements);
      panel.show(sides[side][1], sides[side][0]);
    });
  }
  show(0);

  const labels = pairs.map(({ label }) => label);
  const bar = element("div", "wb-bar", menu("layouts that differ", labels, show).root);
  return element("div", "", bar, element("div", "wb-pair", ...panels.map((panel) => panel.root)));
}
