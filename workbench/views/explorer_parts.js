// The parts of a frame that explorer_frame.py has sent, each unpacked once.

import { Values } from "./explorer_values.js";
import { Listing } from "./listing.js";

/** @import { ValuesState } from "./explorer_values.js" */
/** @import { ListingState, Row } from "./listing.js" */
/** @import { Step } from "./timeline.js" */

/** @typedef {{frame: number, key: string, error?: string}} Part */
/**
 * @typedef {{
 *   listing: ListingState, values: ValuesState | null, added: number[], removed: [before: number, text: string][],
 * }} PassState
 */
/** @typedef {{listing: Listing, rows: Row[], values?: Values, outcome: string}} Pass */

export class Parts {
  /** @type {Map<string, Part>} */
  #sent = new Map();
  /** @type {Map<string, unknown>} */
  #unpacked = new Map();

  /** @param {number | undefined} frame */
  constructor(frame) {
    this.frame = frame;
  }

  /** @param {(Part | null)[]} parts Those of another frame are passed over. */
  add(parts) {
    for (const part of parts) if (part && part.frame === this.frame) this.#sent.set(part.key, part);
  }

  /** @param {string} stage */
  listing(stage) {
    return this.#get(`listing ${stage} 0`, (/** @type {ListingState} */ state) => new Listing(state));
  }

  values() {
    return this.#get("values  0", (/** @type {ValuesState} */ state) => new Values(state));
  }

  /** @param {string} stage */
  steps(stage) {
    return this.#get(`passes ${stage} 0`, (/** @type {{steps: Step[]}} */ { steps }) => steps);
  }

  /** @param {string} stage */
  figure(stage) {
    const url = (/** @type {{svg: string}} */ { svg }) => `data:image/svg+xml,${encodeURIComponent(svg)}`;
    return this.#get(`figure ${stage} 0`, url);
  }

  /**
   * @param {string} stage
   * @param {number | null} step
   */
  pass(stage, step) {
    return this.#get(`pass ${stage} ${step}`, unpackedPass);
  }

  /**
   * Why a part of this stage could not be made.
   * @param {string} stage
   */
  error(stage) {
    return [...this.#sent.values()].find(({ key, error }) => error && [stage, ""].includes(key.split(" ")[1]))?.error;
  }

  /**
   * @template Unpacked
   * @param {string} key
   * @param {(state: any) => Unpacked} unpack
   * @returns {Unpacked | undefined}
   */
  #get(key, unpack) {
    const part = this.#sent.get(key);
    if (part && !part.error && !this.#unpacked.has(key)) this.#unpacked.set(key, unpack(part));
    return /** @type {Unpacked | undefined} */ (this.#unpacked.get(key));
  }
}

/**
 * @param {PassState} state
 * @returns {Pass}
 */
function unpackedPass({ listing: listingState, values, added, removed }) {
  const listing = new Listing(listingState);
  for (const number of added) listing.rows[number - 1].mark = "added";

  /** @type {Row[][]} */
  const groups = [...listing.rows.map((row) => [row]), []];
  for (const [before, text] of removed) {
    const group = groups[before - 1];
    group.splice(before > listing.rows.length ? group.length : -1, 0, { number: 0, text, links: [], mark: "removed" });
  }
  const outcome = added.length || removed.length ? `−${removed.length} +${added.length}` : "";
  return { listing, rows: groups.flat(), values: values ? new Values(values) : undefined, outcome };
}
