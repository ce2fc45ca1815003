// Elements and positions in words.

import { coordinatesOf } from "./grid.js";

const MOST_LISTED = 4;

/**
 * "[3, 5]".
 * @param {number} element
 * @param {number[]} shape
 */
export function elementName(element, shape) {
  return `[${coordinatesOf(element, shape).join(", ")}]`;
}

/**
 * "warps 0–3 · lane 5 · register 2", for indices into a table with these axes.
 * @param {number[]} positions
 * @param {string[]} axes
 * @param {number[]} sizes
 * @returns {string}
 */
export function positionsName(positions, axes, sizes) {
  const coordinates = positions.map((position) => coordinatesOf(position, sizes));
  const along = axes.map((_, axis) => [...new Set(coordinates.map((each) => each[axis]))].sort((a, b) => a - b));

  const combinations = along.reduce((product, numbers) => product * numbers.length, 1);
  if (combinations > positions.length) {
    return positions.map((position) => positionsName([position], axes, sizes)).join("; ");
  }

  const phrases = axes.map((axis, index) => numbered(axis, along[index]));
  return (axes[0] === "block" && sizes[0] === 1 ? phrases.slice(1) : phrases).join(" · ");
}

/**
 * "lane 5", "lanes 0–3, 16–19" or "lanes 0, 4, …, 28".
 * @param {string} noun
 * @param {number[]} numbers In rising order.
 */
export function numbered(noun, numbers) {
  if (numbers.length === 1) return `${noun} ${numbers[0]}`;

  const step = numbers[1] - numbers[0];
  const even = numbers.every((number, index) => number === numbers[0] + index * step);
  if (even && step > 1 && numbers.length > MOST_LISTED) {
    return `${noun}s ${numbers[0]}, ${numbers[1]}, …, ${numbers.at(-1)}`;
  }

  const firsts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const lasts = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  const spans = firsts.map((first, index) => (first === lasts[index] ? first : `${first}–${lasts[index]}`));
  return `${noun}s ${spans.join(", ")}`;
}

/**
 * "1 element", "8 elements".
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
