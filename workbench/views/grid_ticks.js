// Row and column numbers and the names of slices. They are text on the page, so they follow its theme.

/** @import { Axis, Camera } from "./grid_camera.js" */
import { element } from "./dom.js";
import { coordinatesOf, filled, rowNumber } from "./grid.js";
import { multiples } from "./grid_camera.js";

const COLUMN_SPACING = 30;
const ROW_SPACING = 20;

/** Rows as high as this are all numbered. */
const TICK_HEIGHT = 12;

/** @param {Camera} camera */
export function ticks(camera) {
  const { first_column, slice_shape, slice_name, name_width } = camera.grid.arrangement;
  const across = ticksAlong(camera.x, COLUMN_SPACING).map(({ index, at }) =>
    tick("column", first_column + index, at, 0),
  );
  const down = ticksAlong(camera.y, camera.y.cell >= TICK_HEIGHT ? TICK_HEIGHT : ROW_SPACING).map(({ index, at }) =>
    tick("row", rowNumber(camera.grid.arrangement, index), 0, at),
  );

  const roomForNames = slice_shape.length > 0 && camera.x.pitch + 1 >= name_width;
  const named = roomForNames ? camera.visibleSlices().filter(({ y }) => y.origin >= camera.y.gap - 4) : [];
  const names = named.map(({ slice, x, y }) => {
    const name = tick("slice", filled(slice_name, coordinatesOf(slice, slice_shape)), Math.max(0, x.origin), y.origin);
    name.style.maxWidth = `${Math.min(camera.x.edge(x.place + 1, 0), camera.x.room) - Math.max(0, x.origin)}px`;
    return name;
  });
  return [...across, ...down, ...names];
}

/**
 * Every power-of-two-th cell, as densely as `spacing` pixels allow.
 * @param {Axis} axis
 * @param {number} spacing
 */
function ticksAlong(axis, spacing) {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(spacing / axis.cell)));
  const all = axis
    .visible()
    .flatMap((stretch) =>
      multiples(step, stretch).map((index) => ({ index, at: axis.edge(stretch.place, index + 0.5) })),
    );
  return all.filter(({ at }) => at >= 0 && at <= axis.room);
}

/**
 * @param {"row" | "column" | "slice"} kind
 * @param {string | number} text
 * @param {number} x
 * @param {number} y
 */
function tick(kind, text, x, y) {
  const made = element("span", `wb-tick-${kind}`, String(text));
  made.style.left = `${x}px`;
  made.style.top = `${y}px`;
  return made;
}
