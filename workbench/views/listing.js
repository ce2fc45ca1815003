// Turns what listing.py sends into rows, and a row into highlighted tokens.

import { integers } from "./packing.js";

/** @typedef {[kind: string, text: string]} Token */
/**
 * A row of source has its tokens already. A row of a diff has a mark, and the number 0 if it only fills a gap.
 * @typedef {{
 *   number: number, links: number[], text?: string, tokens?: Token[], isLocation?: boolean, mark?: "added" | "removed",
 * }} Row
 */
/** @typedef {{rows: [number: number, tokens: Token[]][], helpers: number[], isOutline: boolean}} Source */
/**
 * @typedef {{
 *   text: DataView, chains: number[][], chainOfLine: DataView, isLocation: DataView,
 *   syntax: {pattern: string, kinds: string[]}, meanings: Record<string, string>,
 * }} ListingState
 */

const LONGEST_HIGHLIGHTED = 4000;

/**
 * @param {Source} source
 * @returns {Row[]}
 */
export function sourceRows(source) {
  return source.rows.map(([number, tokens], index) => ({ number, tokens, links: [index] }));
}

export class Listing {
  /** @param {ListingState} state */
  constructor(state) {
    const chainOfLine = integers(state.chainOfLine);
    const lines = new TextDecoder().decode(state.text).split("\n");
    /** @type {Row[]} */
    this.rows = lines.map((text, index) => ({
      number: index + 1,
      text,
      links: state.chains[chainOfLine[index]],
      isLocation: state.isLocation.getUint8(index) === 1,
    }));
    this.pattern = new RegExp(state.syntax.pattern, "g");
    this.kinds = state.syntax.kinds;
    this.meanings = state.meanings;
  }

  /**
   * @param {Row} row
   * @returns {Token[]}
   */
  tokens({ text = "", isLocation }) {
    if (isLocation) return [["location", text]];

    /** @type {Token[]} */
    const tokens = [];
    for (const match of text.slice(0, LONGEST_HIGHLIGHTED).matchAll(this.pattern)) {
      this.kinds.forEach((kind, index) => {
        const [piece, last] = [match[index + 1], tokens.at(-1)];
        // Each token becomes a node of the page, and most would be one mark of punctuation.
        if (piece && !kind && last?.[0] === "") last[1] += piece;
        else if (piece) tokens.push([kind, piece]);
      });
    }
    return [...tokens, ["", text.slice(LONGEST_HIGHLIGHTED)]];
  }

  /**
   * What an operation does, by the longest entry that starts its name in whole parts.
   * @param {string} op
   */
  meaning(op) {
    const name = op.replaceAll('"', "");
    const starts = [...name.matchAll(/[^._:]+/g)].map((part) => name.slice(0, part.index + part[0].length));
    const known = starts.findLast((start) => Object.hasOwn(this.meanings, start));
    return known ? `${name}: ${this.meanings[known]}` : "";
  }
}
