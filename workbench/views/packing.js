// Reads the arrays that packing.py writes, without ever unpacking them.

/** @typedef {{high: DataView, low: DataView}} Packed */

export class PackedArray {
  /** @param {Packed} packed */
  constructor({ high, low }) {
    this.high = integers(high);
    this.low = integers(low);
    this.shift = Math.log2(this.low.length);
    this.mask = this.low.length - 1;
    this.length = this.high.length * this.low.length;
  }

  /** @param {number} index */
  at(index) {
    return this.high[index >> this.shift] ^ this.low[index & this.mask];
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
  return { high: new DataView(Int32Array.from(numbers).buffer), low: new DataView(new ArrayBuffer(4)) };
}

/**
 * A copy, because a buffer from the kernel can start at any byte of its message.
 * @param {DataView} bytes
 */
export function integers(bytes) {
  return new Int32Array(bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.byteLength));
}
