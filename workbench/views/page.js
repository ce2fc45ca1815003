// Stands in for Jupyter in a saved page: the view gets a model that holds its state and has no Python behind it.

/** @import { Model } from "./dom.js" */

/**
 * @param {{render: (context: {model: Model<any>, el: HTMLElement}) => unknown}} view
 * @param {string} json
 */
export function host(view, json) {
  const state = JSON.parse(json, (_, value) =>
    value?.$bytes === undefined ? value : new DataView(Uint8Array.from(atob(value.$bytes), codeOf).buffer),
  );
  const events = new EventTarget();

  /** @type {Model<any>} */
  const model = {
    offline: true,
    get: (key) => state[key],
    set(key, value) {
      state[key] = value;
      events.dispatchEvent(new Event(`change:${String(key)}`));
    },
    on: (name, listener) => events.addEventListener(name, listener),
    save_changes() {},
  };
  view.render({ model, el: document.body.appendChild(document.createElement("main")) });
}

/** @param {string} character */
function codeOf(character) {
  return character.charCodeAt(0);
}
