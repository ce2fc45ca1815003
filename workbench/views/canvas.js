// Drawing on a canvas with edges that fall on the pixels of the screen.

export const INK = "#1a1a1a";

/** Pixels kept clear round the cells, for the outer half of a frame or a ring. */
export const BLEED = 3;

/** devicePixelRatio as of the last clearing. It is too slow to ask for at every cell. */
let density = 1;

/** @typedef {[left: number, top: number, width: number, height: number]} Box */

/**
 * A blank canvas with a pixel for each of the screen's, and a pen that works in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function cleared(canvas, width, height) {
  density = devicePixelRatio;
  canvas.width = Math.round((width + 2 * BLEED) * density);
  canvas.height = Math.round((height + 2 * BLEED) * density);
  canvas.style.width = `${canvas.width / density}px`;
  canvas.style.height = `${canvas.height / density}px`;

  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(density, density);
  pen.translate(snapped(BLEED), snapped(BLEED));
  return pen;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box[]} boxes
 * @param {string} colour
 * @param {number} thickness
 */
export function outline(pen, boxes, colour, thickness) {
  pen.strokeStyle = colour;
  pen.lineWidth = snapped(thickness);
  const shift = pen.lineWidth / 2 - snapped(pen.lineWidth / 2);
  for (const [left, top, width, height] of boxes) pen.strokeRect(left + shift, top + shift, width, height);
}

/**
 * The nearest edge of a pixel on the screen.
 * @param {number} length
 */
export function snapped(length) {
  return Math.round(length * density) / density;
}
