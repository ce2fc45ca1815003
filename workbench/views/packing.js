// Reads the arrays that packing.py writes, without ever unpacking them.

/** @typedef {{high: DataView, low: DataView, isSum: boolean}} Packed */

export class PackedArray {
  /** @param {Packed} packed */
  constructor({ high, low, isSum }) {
    this.high = integers(high);
    this.low = integers(low);
    this.isSum = isSum;
    this.length = this.high.length * this.low.length;
  }

  /** @param {number} index */
  at(index) {
    const row = (index / this.low.length) | 0;
    const high = this.high[row];
    const low = this.low[index - row * this.low.length];
    return this.isSum ? (high + low) | 0 : high ^ low;
  }

  /**
   * One row of the array, seen as a matrix with rows of this length.
   * @param {number} row
   * @param {number} length
   */
  row(row, length) {
    return Array.from({ length }, (_, column) => this.at(row * length + column));
  }
}

/**
 * @param {number[]} numbers
 * @returns {Packed}
 */
export function packed(numbers) {
  return { high: new DataView(Int32Array.from(numbers).buffer), low: new DataView(new ArrayBuffer(4)), isSum: false };
}

/**
 * A copy, because a buffer from the kernel can start at any byte of its message.
 * @param {DataView} bytes
 */
export function integers(bytes) {
  return new Int32Array(bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.byteLength));
}
