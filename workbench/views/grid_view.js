// A grid on the page: its caption, ticks and canvas, and the pointer and keys that choose cells, zoom and pan.

/** @import { GridState, Size } from "./grid.js" */
/** @import { Marks } from "./grid_marks.js" */
import { BLEED } from "./canvas.js";
import { element } from "./dom.js";
import { BLANK, Grid, rowNumber } from "./grid.js";
import { Camera, clamp, scaled } from "./grid_camera.js";
import { paintMarks } from "./grid_marks.js";
import { paintGrid } from "./grid_painter.js";
import { ticks } from "./grid_ticks.js";

/**
 * A grid is `usual` high, lower if it needs less but not below `lowest`, and up to `tallest` if labels then fit.
 * @typedef {{lowest: number, usual: number, tallest: number}} Heights
 * @typedef {{hover: (cell: number) => void, pin: (cell: number) => void}} Listener Both may get BLANK.
 * @typedef {(camera: Camera) => Size} Zoom Gives the cell to zoom to.
 */

const ZOOM_STEP = 1.5;
const SHORTEST_DRAG = 4;

/** @type {Record<string, [rows: number, columns: number]>} */
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

/** @type {Zoom} */
const zoomIn = (camera) => scaled(camera.cell, ZOOM_STEP);
/** @type {Zoom} */
const zoomOut = (camera) => scaled(camera.cell, 1 / ZOOM_STEP);
/** @type {Zoom} */
const showAll = (camera) => camera.fitted;

export class GridView {
  #caption = element("span", "wb-grid-caption");
  #part = element("span", "wb-grid-part");
  #painted = element("canvas", "wb-grid-cells");
  #marked = element("canvas", "wb-grid-marks");
  #ticks = element("div", "wb-grid-ticks");
  #stage = element("div", "wb-grid-stage", this.#painted, this.#marked, this.#ticks);
  #zoomButtons = element("span", "wb-grid-zoom");
  root = element("div", "wb-grid", element("div", "wb-grid-head", this.#caption, this.#part, this.#zoomButtons));

  /** @type {Camera | null} */
  #camera = null;
  /** @type {Heights} */
  #heights = { lowest: 0, usual: 0, tallest: 0 };
  /** @type {Marks} */
  #marks = {};
  #colourBy = "";
  #cursor = BLANK;
  #listener;
  #labelsButton;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
    this.root.append(this.#stage);
    this.#stage.tabIndex = 0;
    this.#stage.role = "application";

    this.#addButton("−", "Zoom out", zoomOut);
    this.#addButton("+", "Zoom in", zoomIn);
    this.#labelsButton = this.#addButton("Labels", "Zoom to the labels", (camera) => scaled(camera.telling, 1.4));
    this.#addButton("All", "Show all", showAll);

    this.#followPointer();
    this.#stage.addEventListener("wheel", (event) => this.#turnWheel(event), { passive: false });
    this.#stage.addEventListener("keydown", (event) => this.#pressKey(event));
    this.#stage.addEventListener("blur", () => this.#moveCursor(BLANK));

    // Fitting changes the height, which an observer may not do in the frame that it is called in.
    new ResizeObserver(() => requestAnimationFrame(() => this.#fit())).observe(this.#stage);
  }

  /**
   * @param {GridState} state
   * @param {string} colourBy
   * @param {Heights} heights
   */
  show(state, colourBy, heights) {
    const grid = new Grid(state);
    this.#camera = new Camera(grid);
    this.#colourBy = colourBy;
    this.#heights = heights;
    this.#marks = {};
    this.#cursor = BLANK;

    const lastRow = rowNumber(grid.arrangement, grid.arrangement.rows - 1);
    this.root.style.setProperty("--wb-gutter", `${String(lastRow).length}ch`);
    this.#caption.textContent = state.caption;
    this.#labelsButton.hidden = state.labellings.length === 0;
    this.#stage.ariaLabel = `${state.caption}. Arrow keys choose a cell, Enter pins it, and plus and minus zoom.`;
    this.#fit();
    return grid;
  }

  /** @param {string} name */
  colourBy(name) {
    this.#colourBy = name;
    this.#paint();
  }

  /** @param {Marks} marks */
  mark(marks) {
    this.#marks = marks;
    this.#painted.classList.toggle("wb-faded", marks.lit !== undefined);
    if (this.#camera?.x.room) paintMarks(this.#marked, this.#painted, this.#camera, marks);
  }

  /**
   * Pan just far enough to bring a cell into view.
   * @param {number} cell
   */
  reveal(cell) {
    const camera = this.#camera;
    if (!camera?.x.room) return;

    const before = [camera.x.scroll, camera.y.scroll].join();
    camera.reveal(cell);
    if (before !== [camera.x.scroll, camera.y.scroll].join()) this.#paint();
  }

  #fit() {
    const camera = this.#camera;
    const width = this.#stage.clientWidth;
    if (!camera || !width || width === camera.x.room) return;

    const zoomedIn = camera.x.room > 0 && !camera.showsAll;
    const { lowest, usual, tallest } = this.#heights;
    camera.x.room = width;
    camera.y.room = usual;
    if (!camera.labelsFitWhole) camera.y.room = Math.max(usual, tallest);
    if (!camera.labelsFitWhole) camera.y.room = usual;

    camera.zoomTo(zoomedIn ? camera.cell : camera.grid.state.opening);
    camera.y.room = clamp(Math.ceil(camera.y.length), lowest, camera.y.room);
    this.#stage.style.height = `${camera.y.room}px`;
    this.#paint();
  }

  #paint() {
    const camera = this.#camera;
    if (!camera?.x.room) return;

    paintGrid(this.#painted, camera, camera.grid.state.colourings[this.#colourBy]);
    this.mark(this.#marks);
    this.#ticks.replaceChildren(...ticks(camera));
    this.#part.textContent = camera.showsAll ? "" : "(part)";
    this.#stage.classList.toggle("wb-pannable", !camera.showsAll);
  }

  /**
   * @param {Zoom} zoomOf
   * @param {{x: number, y: number}} [anchor] By default the marked cell if it is in view, else the corner.
   */
  #zoom(zoomOf, anchor) {
    const camera = this.#camera;
    if (!camera) return;

    const [focus] = this.#marks.ringed ?? [];
    camera.zoomTo(zoomOf(camera), anchor ?? (focus === undefined ? undefined : camera.cornerOf(focus)));
    if (!anchor && focus !== undefined) camera.reveal(focus);
    this.#paint();
  }

  /**
   * @param {string} text
   * @param {string} meaning
   * @param {Zoom} zoomOf
   */
  #addButton(text, meaning, zoomOf) {
    const button = element("button", "wb-button", text);
    button.title = button.ariaLabel = meaning;
    button.addEventListener("click", () => this.#zoom(zoomOf));
    this.#zoomButtons.append(button);
    return button;
  }

  #followPointer() {
    /** @type {{x: number, y: number, dragged: boolean} | null} */
    let press = null;

    this.#stage.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      press = { ...this.#pointOf(event), dragged: false };
      this.#stage.setPointerCapture(event.pointerId);
    });
    this.#stage.addEventListener("pointermove", (event) => {
      const point = this.#pointOf(event);
      if (!press) return this.#listener.hover(this.#camera?.cellAt(point) ?? BLANK);
      if (!press.dragged && Math.hypot(point.x - press.x, point.y - press.y) < SHORTEST_DRAG) return;

      this.#camera?.x.pan(press.x - point.x);
      this.#camera?.y.pan(press.y - point.y);
      press = { ...point, dragged: true };
      this.#paint();
    });
    this.#stage.addEventListener("pointerup", () => {
      if (press && !press.dragged) this.#listener.pin(this.#camera?.cellAt(press) ?? BLANK);
      press = null;
    });
    this.#stage.addEventListener("pointerleave", () => {
      press = null;
      this.#listener.hover(BLANK);
    });
  }

  /**
   * A pinch arrives as the wheel with Ctrl. The plain wheel is left to scroll the page.
   * @param {WheelEvent} event
   */
  #turnWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();

    const factor = Math.exp(-clamp(event.deltaY, -30, 30) / 100);
    this.#zoom((camera) => scaled(camera.cell, factor), this.#pointOf(event));
  }

  /** @param {KeyboardEvent} event */
  #pressKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key === "Enter")) return;

    if (event.key in ARROWS) this.#step(...ARROWS[event.key]);
    else if (event.key === "+" || event.key === "=") this.#zoom(zoomIn);
    else if (event.key === "-") this.#zoom(zoomOut);
    else if (event.key === "0") this.#zoom(showAll);
    else if (event.key === "Enter" || event.key === " ") this.#listener.pin(this.#cursor);
    else if (event.key === "Escape") this.#listener.pin(BLANK);
    else return;

    event.preventDefault();
    event.stopPropagation();
  }

  /**
   * @param {number} rows
   * @param {number} columns
   */
  #step(rows, columns) {
    if (!this.#camera) return;

    const { arrangement } = this.#camera.grid;
    const from = this.#cursor === BLANK ? this.#marks.ringed?.[0] : this.#cursor;
    const to = from === undefined ? 0 : from + rows * arrangement.columns + columns;
    if (to < 0 || to >= arrangement.slices * arrangement.length) return;

    this.reveal(to);
    this.#moveCursor(to);
  }

  /** @param {number} cell */
  #moveCursor(cell) {
    this.#cursor = cell;
    this.#listener.hover(cell);
  }

  /** @param {MouseEvent} event */
  #pointOf(event) {
    const { left, top } = this.#painted.getBoundingClientRect();
    return { x: event.clientX - left - BLEED, y: event.clientY - top - BLEED };
  }
}
