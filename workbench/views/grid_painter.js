// Paints the part of a grid that is in view. The work depends on the size of the canvas, never on that of the grid.
//
// Nothing here depends on the theme: the cells' colours suit both, and the canvas is transparent between them.

/** @import { Border, Colouring, Labelling, Patch } from "./grid.js" */
/** @import { Camera, Stretch } from "./grid_camera.js" */
/** @import { Box } from "./canvas.js" */
import { cleared, INK, outline, snapped } from "./canvas.js";
import { BLANK } from "./grid.js";
import { multiples } from "./grid_camera.js";

const STRIPE = 8;
const FRAME = "#777777";
const EMPTY = "#80808020";

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Camera} camera
 * @param {Colouring} colouring
 */
export function paintGrid(canvas, camera, colouring) {
  const pen = cleared(canvas, camera.x.room, camera.y.room);
  const colours = pixelValues(colouring.palette);
  const level = finestLabelling(camera);

  for (const { slice, x, y } of camera.visibleSlices()) {
    const painter = new SlicePainter(pen, camera, slice, x, y);
    painter.fill(colouring, colours);
    for (const border of camera.grid.state.borders) painter.rule(border);
    if (level) painter.label(level.labelling, level.size);
    painter.frame();
  }
}

class SlicePainter {
  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Camera} camera
   * @param {number} slice
   * @param {Stretch} x
   * @param {Stretch} y
   */
  constructor(pen, camera, slice, x, y) {
    this.pen = pen;
    this.grid = camera.grid;
    this.slice = slice;
    this.x = x;
    this.y = y;
    this.cell = camera.cell;
  }

  /** @param {number} column */
  left(column) {
    return snapped(this.x.origin + column * this.cell.width);
  }

  /** @param {number} row */
  top(row) {
    return snapped(this.y.origin + row * this.cell.height);
  }

  /** @returns {Box} */
  get box() {
    const [left, top] = [this.left(this.x.first), this.top(this.y.first)];
    return [left, top, this.left(this.x.stop) - left, this.top(this.y.stop) - top];
  }

  /**
   * @param {Colouring} colouring
   * @param {Uint32Array} colours
   */
  fill(colouring, colours) {
    const { pen } = this;
    pen.fillStyle = EMPTY;
    pen.fillRect(...this.box);
    pen.imageSmoothingEnabled = false;

    colouring.stripes.forEach((copy, layer) => {
      pen.save();
      if (layer > 0) pen.clip(this.stripes(layer, colouring.stripes.length));
      pen.drawImage(this.bitmap(colouring, colours, copy), ...this.box);
      pen.restore();
    });
  }

  /**
   * A pixel for each cell. Where many cells fall in a pixel it takes one at random, because taking every nth could
   * find only one warp, and paint a pattern that is not there.
   * @param {Colouring} colouring
   * @param {Uint32Array} colours
   * @param {number} copy
   */
  bitmap({ digit }, colours, copy) {
    const { grid, slice, x, y } = this;
    const width = Math.ceil((x.stop - x.first) * Math.min(1, this.cell.width));
    const height = Math.ceil((y.stop - y.first) * Math.min(1, this.cell.height));
    const [columnsEach, rowsEach] = [(x.stop - x.first) / width, (y.stop - y.first) / height];

    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    let noise = 1;
    for (let down = 0; down < height; down++) {
      for (let across = 0; across < width; across++) {
        noise = (Math.imul(noise, 1664525) + 1013904223) | 0;
        const row = y.first + (((down + (noise >>> 24) / 256) * rowsEach) | 0);
        const column = x.first + (((across + ((noise >>> 16) & 255) / 256) * columnsEach) | 0);
        const value = grid.read(digit, grid.cellAt(slice, row, column), copy);
        if (value !== BLANK) pixels[down * width + across] = colours[value % colours.length];
      }
    }

    const bitmap = new OffscreenCanvas(width, height);
    bitmap.getContext("2d")?.putImageData(image, 0, 0);
    return bitmap;
  }

  /**
   * Every `layers`th diagonal stripe.
   * @param {number} layer
   * @param {number} layers
   */
  stripes(layer, layers) {
    const [left, top, width, height] = this.box;
    const path = new Path2D();
    for (let start = layer * STRIPE; start < width + height; start += layers * STRIPE) {
      path.addPath(new Path2D(`M${left + start} ${top}h${STRIPE}l${-height} ${height}h${-STRIPE}z`));
    }
    return path;
  }

  /** @param {Border} border */
  rule({ digit, colour, thickness, smallest, patch }) {
    const [rows, columns] = patch;
    if (Math.min(rows * this.cell.height, columns * this.cell.width) < smallest) return;

    const { pen, grid, slice } = this;
    const width = Math.max(snapped(thickness), 1 / devicePixelRatio);
    const half = snapped(width / 2);
    /** @type {(row: number, column: number) => number} */
    const valueAt = (row, column) => grid.read(digit, grid.cellAt(slice, row, column));

    pen.fillStyle = colour;
    pen.globalAlpha = Math.min(1, thickness / width);
    for (const row of multiples(rows, this.y).filter(Boolean)) {
      const differs = (/** @type {number} */ column) => valueAt(row, column) !== valueAt(row - 1, column);
      for (const [start, stop] of runs(columns, this.x, differs)) {
        pen.fillRect(this.left(start), this.top(row) - half, this.left(stop) - this.left(start), width);
      }
    }
    for (const column of multiples(columns, this.x).filter(Boolean)) {
      const differs = (/** @type {number} */ row) => valueAt(row, column) !== valueAt(row, column - 1);
      for (const [start, stop] of runs(rows, this.y, differs)) {
        pen.fillRect(this.left(column) - half, this.top(start), width, this.top(stop) - this.top(start));
      }
    }
    pen.globalAlpha = 1;
  }

  /**
   * @param {Labelling} labelling
   * @param {number} size
   */
  label(labelling, size) {
    const { pen, grid } = this;
    for (const { box } of labelling.outlined ? this.patches(labelling.outlined) : []) {
      outline(pen, [[box[0] + 3, box[1] + 3, box[2] - 7, box[3] - 7]], INK, 1);
    }

    pen.font = `${size}px Menlo, Consolas, "DejaVu Sans Mono", monospace`;
    pen.textAlign = "center";
    pen.fillStyle = INK;
    for (const { cell, box } of this.patches(labelling.patch)) {
      const [left, top, width, height] = box;
      const lines = grid.label(labelling, cell).split("\n");
      lines.forEach((line, number) => {
        const middle = top + height / 2 + (number - (lines.length - 1) / 2) * 1.1 * size;
        pen.fillText(line, left + width / 2, snapped(middle + 0.33 * size));
      });
    }
  }

  frame() {
    outline(this.pen, [this.box], FRAME, 1);
  }

  /**
   * @param {Patch} patch
   * @returns {{cell: number, box: Box}[]}
   */
  patches([rows, columns]) {
    return multiples(rows, this.y).flatMap((row) =>
      multiples(columns, this.x).map((column) => {
        const [left, top] = [this.left(column), this.top(row)];
        return {
          cell: this.grid.cellAt(this.slice, row, column),
          box: [left, top, this.left(column + columns) - left, this.top(row + rows) - top],
        };
      }),
    );
  }
}

/** @param {Camera} camera */
function finestLabelling({ grid, x, y }) {
  for (const labelling of grid.state.labellings.toReversed()) {
    const scale = Math.min(x.cell / labelling.smallest_cell.width, y.cell / labelling.smallest_cell.height) + 1e-9;
    const size = Math.min(grid.state.spacing.largestFont, Math.floor(scale * labelling.smallest_font));
    if (scale >= 1) return { labelling, size };
  }
  return null;
}

/**
 * The start and stop of each run of patches that pass a test.
 * @param {number} step
 * @param {Stretch} stretch
 * @param {(start: number) => boolean} test
 */
function runs(step, stretch, test) {
  /** @type {[number, number][]} */
  const found = [];
  for (const start of multiples(step, stretch).filter(test)) {
    const last = found.at(-1);
    if (last?.[1] === start) last[1] += step;
    else found.push([start, start + step]);
  }
  return found;
}

/**
 * RGB bytes as opaque pixels of an ImageData.
 * @param {DataView} palette
 */
function pixelValues(palette) {
  const bytes = new Uint8Array((palette.byteLength / 3) * 4).fill(255);
  for (let at = 0; at < palette.byteLength; at++) bytes[at + Math.floor(at / 3)] = palette.getUint8(at);
  return new Uint32Array(bytes.buffer);
}
