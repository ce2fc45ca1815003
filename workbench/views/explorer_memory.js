// Shows a setting that was seen before at once, without waiting for Python to send it again.

/** @import { Model } from "./dom.js" */
/** @import { State } from "./explorer.js" */

const KEPT_KEYS = /** @type {const} */ (["shown", "frame", "failure", "progress", "values", "listing", "passes"]);
const KEPT_SETTINGS = 32;

/**
 * The same model, except that until Python answers a turn, it gives what it last had for that setting.
 * @param {Model<State>} model
 * @returns {Model<State> & {remember(): void}}
 */
export function withMemory(model) {
  /** @type {Map<string, Partial<State>>} */
  const seen = new Map();
  const wanted = () => String(model.get("wanted"));
  const isAnswered = () => wanted() === String(model.get("shown"));

  return {
    offline: model.offline,
    hasReply: model.hasReply?.bind(model),
    on: model.on.bind(model),
    set: model.set.bind(model),
    save_changes: model.save_changes.bind(model),

    get(key) {
      const known = isAnswered() ? undefined : seen.get(wanted());
      return known && key in known ? /** @type {any} */ (known[key]) : model.get(key);
    },

    remember() {
      if (!isAnswered()) return;
      seen.delete(wanted());
      if (!model.get("failure")) seen.set(wanted(), Object.fromEntries(KEPT_KEYS.map((key) => [key, model.get(key)])));
      if (seen.size > KEPT_SETTINGS) seen.delete([...seen.keys()][0]);
    },
  };
}
