// Drawing on a canvas with edges that fall on the pixels of the screen.

export const INK = "#1a1a1a";

/** Pixels kept clear round the cells, for the outer half of a frame or a ring. */
export const BLEED = 3;

/** @typedef {[left: number, top: number, width: number, height: number]} Box */

/**
 * A blank canvas with a pixel for each of the screen's, and a pen that works in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function cleared(canvas, width, height) {
  canvas.width = Math.round((width + 2 * BLEED) * devicePixelRatio);
  canvas.height = Math.round((height + 2 * BLEED) * devicePixelRatio);
  canvas.style.width = `${canvas.width / devicePixelRatio}px`;
  canvas.style.height = `${canvas.height / devicePixelRatio}px`;

  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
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
  return Math.round(length * devicePixelRatio) / devicePixelRatio;
}
