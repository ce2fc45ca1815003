// A scrolling pane of highlighted code. Only the rows in sight are in the document, so any length is quick.

import { element } from "./dom.js";

/** @import { Listing, Row } from "./listing.js" */

const ROW_HEIGHT = 20;
const SPARE_ROWS = 6;
const ROWS_IN_SIGHT = 13; // explorer.css gives a pane this height

export class CodePane {
  /** @type {Row[]} */
  rows = [];
  /** @type {Listing | undefined} What highlights and explains the rows, unless they are source. */
  listing;
  /** The row that the arrow keys move from. */
  cursor = -1;
  /** @type {number | null} The value whose every mention is marked. */
  markedValue = null;

  #sheet = element("div", "wb-sheet");
  /** @type {number | null} */
  #pendingTop = null;

  /**
   * @param {string} label
   * @param {{
   *   decorate: (row: Row) => string,
   *   choose?: (row: Row, value?: number) => void,
   *   hover?: (row: Row | undefined) => void,
   *   explain?: (sentence: string) => void,
   *   valueAt?: (name: string, row: Row) => number | undefined,
   *   margin?: (row: Row) => Node | string,
   * }} owner
   */
  constructor(label, owner) {
    this.owner = owner;
    this.root = element("div", "wb-pane", this.#sheet);
    this.root.tabIndex = 0;
    this.root.role = "listbox";
    this.root.ariaLabel = label;
    this.root.addEventListener("scroll", () => this.#hasRowsInSight() || this.draw());
    this.root.addEventListener("click", (event) => this.#click(event));
    this.root.addEventListener("keydown", (event) => this.#press(event));
    this.root.addEventListener("pointerover", (event) => this.#point(event));
    this.root.addEventListener("pointerleave", (event) => this.#point(event));
    new ResizeObserver(() => this.#scrollTo(this.#pendingTop)).observe(this.root);
  }

  /**
   * @param {Row[]} rows
   * @param {Listing} [listing]
   */
  show(rows, listing) {
    this.rows = rows;
    this.listing = listing;
    const digits = String(Math.max(rows.at(-1)?.number ?? 0, rows.length)).length;
    this.root.style.setProperty("--wb-digits", String(Math.max(3, digits)));
    this.cursor = -1;
    this.#sheet.replaceChildren();
    this.#sheet.style.height = `${rows.length * ROW_HEIGHT}px`;
  }

  /** Build the rows in sight. */
  draw() {
    const first = Math.max(0, Math.floor(this.root.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const inSight = this.rows.slice(first, first + ROWS_IN_SIGHT + 2 * SPARE_ROWS);
    this.#sheet.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.#sheet.replaceChildren(...inSight.map((row, index) => this.#line(row, first + index)));
    this.restyle();
  }

  #hasRowsInSight() {
    const built = [this.#sheet.firstChild, this.#sheet.lastChild];
    const [first, last] = built.map((line) => Number(/** @type {HTMLElement | null} */ (line)?.dataset.index));
    const top = this.root.scrollTop / ROW_HEIGHT;
    return first <= Math.max(0, top - 2) && last >= Math.min(this.rows.length - 1, top + ROWS_IN_SIGHT + 2);
  }

  /** Change only classes, so that the element under the pointer stays. */
  restyle() {
    for (const line of /** @type {NodeListOf<HTMLElement>} */ (this.#sheet.childNodes)) {
      const index = Number(line.dataset.index);
      const row = this.rows[index];
      const classes = `${this.owner.decorate(row)} ${row.mark ? `wb-${row.mark}` : ""}`;
      line.className = `wb-row ${classes} ${index === this.cursor ? "wb-cursor" : ""}`;
      line.ariaSelected = String(classes.includes("wb-chosen"));
    }
    for (const mention of /** @type {NodeListOf<HTMLElement>} */ (this.#sheet.querySelectorAll("[data-value]"))) {
      mention.classList.toggle("wb-marked", Number(mention.dataset.value) === this.markedValue);
    }
  }

  /**
   * Scroll, if need be, to where the most of the wanted rows are in sight.
   * @param {(row: Row) => boolean} isWanted
   */
  reveal(isWanted) {
    const capacity = Math.floor((this.root.clientHeight || ROWS_IN_SIGHT * ROW_HEIGHT) / ROW_HEIGHT);
    /** @type {number[]} */
    const wanted = [];
    for (let index = 0; index < this.rows.length; index++) if (isWanted(this.rows[index])) wanted.push(index);
    let best = { first: 0, last: 0, count: 0 };
    for (let from = 0, to = 0; to < wanted.length; to++) {
      while (wanted[to] - wanted[from] >= capacity) from++;
      if (to - from + 1 > best.count) best = { first: wanted[from], last: wanted[to], count: to - from + 1 };
    }

    const top = this.root.scrollTop / ROW_HEIGHT;
    const isInSight = best.first >= top && best.last + 1 <= top + capacity;
    const centred = Math.max(0, Math.ceil((best.first + best.last + 1 - capacity) / 2));
    this.#scrollTo(best.count === 0 || isInSight ? null : centred * ROW_HEIGHT);
  }

  /**
   * JupyterLab renders an output before it is on the page, when it cannot scroll yet.
   * @param {number | null} top
   */
  #scrollTo(top) {
    this.#pendingTop = this.root.clientHeight ? null : top;
    if (top !== null) this.root.scrollTop = top;
    this.draw();
  }

  /**
   * @param {Row} row
   * @param {number} index
   */
  #line(row, index) {
    const { number } = row;
    const spans = this.#tokens(row).map(([kind, text]) => {
      if (!kind) return text;
      const span = element("span", `wb-${kind}`, text);
      const value = kind === "value" ? this.owner.valueAt?.(text, row) : undefined;
      if (value !== undefined) span.dataset.value = String(value);
      return span;
    });
    const gutter = element("span", "wb-gutter", this.owner.margin?.(row) ?? "", element("span", "", `${number || ""}`));
    const line = element("div", "", gutter, ...spans);
    line.role = "option";
    line.dataset.index = String(index);
    line.dataset.line = String(number);
    return line;
  }

  /** @param {Row} row */
  #tokens(row) {
    return row.tokens ?? this.listing?.tokens(row) ?? [];
  }

  /** @param {Event} event */
  #indexAt(event) {
    const line = /** @type {HTMLElement} */ (event.target).closest("[data-index]");
    return Number(line?.getAttribute("data-index") ?? -1);
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const index = this.#indexAt(event);
    const value = /** @type {HTMLElement} */ (event.target).dataset.value;
    if (index < 0) return;
    this.cursor = index;
    this.owner.choose?.(this.rows[index], value === undefined ? undefined : Number(value));
  }

  /** @param {PointerEvent} event */
  #point(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    this.owner.hover?.(this.rows[this.#indexAt(event)]);
    this.#explain(target.classList.contains("wb-op") ? target.textContent : null);
  }

  /** @param {string | null | undefined} op */
  #explain(op) {
    this.owner.explain?.((op && this.listing?.meaning(op)) || "");
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }[event.key];
    if (step === undefined || this.rows.length === 0) return;
    event.preventDefault();
    event.stopPropagation();

    const chosen = () => this.rows.findIndex((row) => this.owner.decorate(row).includes("wb-chosen"));
    this.cursor = Math.min(this.rows.length - 1, Math.max(0, (this.cursor < 0 ? chosen() : this.cursor) + step));
    const row = this.rows[this.cursor];
    this.owner.choose?.(row);
    this.reveal((other) => other === row);
    this.#explain(this.#tokens(row).find(([kind]) => kind === "op")?.[1]);
  }
}
