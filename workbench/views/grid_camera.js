// Which part of a grid is in view, and how large. Lengths are CSS pixels from the corner of the canvas.

/** @import { Grid, Size } from "./grid.js" */
import { BLANK } from "./grid.js";

/**
 * The cells `first` up to `stop` of one slice, along one direction. Cell 0 begins at `origin`.
 * @typedef {{place: number, origin: number, first: number, stop: number}} Stretch
 */

/** One direction: `places` slices of `count` cells, with a gap between them and a lead before the first. */
export class Axis {
  room = 0;
  cell = 1;
  scroll = 0;

  /** @param {{count: number, places: number, gap: number, lead: number}} layout */
  constructor({ count, places, gap, lead }) {
    this.count = count;
    this.places = places;
    this.gap = gap;
    this.lead = lead;
  }

  get pitch() {
    return this.count * this.cell + this.gap;
  }

  get length() {
    return this.lead + this.places * this.pitch - this.gap;
  }

  /** The cell at which everything fits, or at which a slice is a gap wide if there are too many for that. */
  get cellToFit() {
    const forCells = this.room - this.lead - (this.places - 1) * this.gap;
    return Math.max(forCells / this.places, this.gap) / this.count;
  }

  /**
   * @param {number} place
   * @param {number} index
   */
  edge(place, index) {
    return this.lead + place * this.pitch + index * this.cell - this.scroll;
  }

  /**
   * The slice nearest to a point, and how many cells into it the point is.
   * @param {number} point
   */
  locate(point) {
    const place = clamp(Math.floor((point - this.edge(0, 0)) / this.pitch), 0, this.places - 1);
    return { place, index: (point - this.edge(place, 0)) / this.cell };
  }

  /** @returns {Stretch[]} */
  visible() {
    const stretches = [];
    for (let place = this.locate(0).place; place <= this.locate(this.room).place; place++) {
      const origin = this.edge(place, 0);
      const first = Math.max(0, Math.floor(-origin / this.cell));
      const stop = Math.min(this.count, Math.ceil((this.room - origin) / this.cell));
      if (first < stop) stretches.push({ place, origin, first, stop });
    }
    return stretches;
  }

  /** @param {number} distance */
  pan(distance) {
    this.scroll = clamp(this.scroll + distance, 0, Math.max(0, this.length - this.room));
  }

  /**
   * Change the size of a cell, keeping what is under `anchor` in place.
   * @param {number} cell
   * @param {number} anchor
   */
  rescale(cell, anchor) {
    const { place, index } = this.locate(anchor);
    this.cell = cell;
    this.pan(this.edge(place, index) - anchor);
  }

  /**
   * @param {number} place
   * @param {number} index
   */
  reveal(place, index) {
    const edge = this.edge(place, index);
    this.pan(Math.min(0, edge - this.lead) + Math.max(0, edge + this.cell - this.room));
  }
}

export class Camera {
  /** @param {Grid} grid */
  constructor(grid) {
    const { rows, columns, slices, across } = grid.arrangement;
    const { gap } = grid.state.spacing;
    this.grid = grid;
    this.x = new Axis({ count: columns, places: across, gap: gap.width, lead: 0 });
    this.y = new Axis({ count: rows, places: Math.ceil(slices / across), gap: gap.height, lead: gap.height });
  }

  /** @returns {Size} The cell at which the whole grid shows. */
  get fitted() {
    const { largestCell, widest, tallest } = this.grid.state.spacing;
    return {
      width: Math.min(this.x.cellToFit, largestCell.width, widest * this.y.cellToFit),
      height: Math.min(this.y.cellToFit, largestCell.height, tallest * this.x.cellToFit),
    };
  }

  get showsAll() {
    return this.x.length <= this.x.room + 0.5 && this.y.length <= this.y.room + 0.5;
  }

  /** @returns {Size} The cell at which the labels that matter most begin to fit. */
  get telling() {
    const { labellings, telling } = this.grid.state;
    return labellings[telling]?.smallest_cell ?? this.fitted;
  }

  get labelsFitWhole() {
    return this.fitted.width >= this.telling.width && this.fitted.height >= this.telling.height;
  }

  /** @returns {Size} */
  get cell() {
    return { width: this.x.cell, height: this.y.cell };
  }

  /**
   * Make cells this large, but never smaller than the whole grid allows, nor larger than any label needs.
   * @param {Size} cell
   * @param {{x: number, y: number}} anchor The point that stays in place.
   */
  zoomTo(cell, anchor = { x: 0, y: 0 }) {
    const { labellings, spacing } = this.grid.state;
    const widestNeeded = Math.max(
      spacing.largestCell.width,
      ...labellings.map((each) => 1.2 * each.smallest_cell.width),
    );
    const width = Math.max(cell.width, this.fitted.width);
    const height = Math.max(cell.height, this.fitted.height);

    const spareWidth = Math.min(this.x.cellToFit, spacing.widest * height, spacing.largestCell.width);
    const spareHeight = Math.min(this.y.cellToFit, spacing.tallest * width);
    this.x.rescale(Math.min(Math.max(width, spareWidth), widestNeeded), anchor.x);
    this.y.rescale(Math.min(Math.max(height, spareHeight), spacing.largestCell.height), anchor.y);
  }

  /** @param {{x: number, y: number}} point */
  cellAt(point) {
    const [x, y] = [this.x.locate(point.x), this.y.locate(point.y)];
    if (x.index < 0 || x.index >= this.x.count || y.index < 0 || y.index >= this.y.count) return BLANK;
    return this.grid.cellAt(y.place * this.x.places + x.place, Math.floor(y.index), Math.floor(x.index));
  }

  /** @param {number} cell */
  cornerOf(cell) {
    const { slice, row, column } = this.grid.placeOf(cell);
    return { x: this.x.edge(slice % this.x.places, column), y: this.y.edge(Math.floor(slice / this.x.places), row) };
  }

  /** @param {number} cell */
  reveal(cell) {
    const { slice, row, column } = this.grid.placeOf(cell);
    this.x.reveal(slice % this.x.places, column);
    this.y.reveal(Math.floor(slice / this.x.places), row);
  }

  /** The part of each slice that is in view. */
  visibleSlices() {
    const columns = this.x.visible();
    const all = this.y
      .visible()
      .flatMap((y) => columns.map((x) => ({ slice: y.place * this.x.places + x.place, x, y })));
    return all.filter(({ slice }) => slice < this.grid.arrangement.slices);
  }
}

/**
 * @param {Size} size
 * @param {number} factor
 */
export function scaled({ width, height }, factor) {
  return { width: width * factor, height: height * factor };
}

/**
 * @param {number} value
 * @param {number} lowest
 * @param {number} highest
 */
export function clamp(value, lowest, highest) {
  return Math.min(Math.max(value, lowest), highest);
}

/**
 * The starts of the patches, `step` cells long, that overlap a stretch.
 * @param {number} step
 * @param {Stretch} stretch
 */
export function multiples(step, { first, stop }) {
  const starts = [];
  for (let start = first - (first % step); start < stop; start += step) starts.push(start);
  return starts;
}
