// Marks cells of a grid on a canvas of their own, so that hovering never repaints the grid.

/** @import { Box } from "./canvas.js" */
/** @import { Camera } from "./grid_camera.js" */
import { cleared, INK, outline, snapped } from "./canvas.js";

/** @typedef {{lit?: number[], ringed?: number[]}} Marks */

const MOST_OUTLINES = 600;

/**
 * A ring for one cell, and light for several.
 * @param {number[]} cells
 * @returns {Marks}
 */
export function marksOf(cells) {
  return cells.length > 1 ? { lit: cells } : { ringed: cells };
}

/**
 * Copy the `lit` cells of the painted grid, which is faded meanwhile, and draw a ring round the `ringed` ones.
 * @param {HTMLCanvasElement} canvas
 * @param {HTMLCanvasElement} painted
 * @param {Camera} camera
 * @param {Marks} marks
 */
export function paintMarks(canvas, painted, camera, { lit = [], ringed = [] }) {
  const pen = cleared(canvas, camera.x.room, camera.y.room);

  const boxes = boxesOf(lit, camera);
  if (boxes.length) {
    for (const box of boxes) pen.fillRect(...box);
    pen.save();
    pen.resetTransform();
    pen.globalCompositeOperation = "source-in";
    pen.drawImage(painted, 0, 0, canvas.width, canvas.height);
    pen.restore();
  }

  if (boxes.length <= MOST_OUTLINES) outline(pen, boxes, INK, 1);

  const rings = ringsRound(boxesOf(ringed, camera));
  outline(pen, rings, "#ffffff", 4);
  outline(pen, rings, INK, 2);
}

/**
 * A slightly larger box round each, with those that lie one under another joined.
 * @param {Box[]} boxes
 */
function ringsRound(boxes) {
  /** @type {Box[]} */
  const rings = [];
  for (const [left, top, width, height] of boxes) {
    const last = rings.at(-1);
    const continues = last?.[0] === left - 1 && last[2] === width + 2 && Math.abs(last[1] + last[3] - 1 - top) < 0.1;
    if (continues) last[3] += height;
    else rings.push([left - 1, top - 1, width + 2, height + 2]);
  }
  return rings;
}

/**
 * The boxes of those cells that are in view, with neighbours in a row joined.
 * @param {number[]} cells
 * @param {Camera} camera
 */
function boxesOf(cells, camera) {
  /** @type {Box[]} */
  const boxes = [];
  for (const cell of cells) {
    const { x, y } = camera.cornerOf(cell);
    if (x < -camera.x.cell || x > camera.x.room || y < -camera.y.cell || y > camera.y.room) continue;

    const [left, top] = [snapped(x), snapped(y)];
    const width = Math.max(1, snapped(x + camera.x.cell) - left);
    const last = boxes.at(-1);
    if (last && last[1] === top && Math.abs(last[0] + last[2] - left) < 0.1) last[2] += width;
    else boxes.push([left, top, width, Math.max(1, snapped(y + camera.y.cell) - top)]);
  }
  return boxes;
}
