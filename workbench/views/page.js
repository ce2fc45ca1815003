// Stands in for Jupyter in a saved page: the view gets a model that holds its state and has no Python behind it.

/** @import { Model } from "./dom.js" */

/** @typedef {Record<string, any>} State */

/** @param {string} scripts The source of each view's module by name, compressed. */
export async function host(scripts) {
  const sources = await expanded(scripts);
  for (const el of document.querySelectorAll(".wb-embedded")) draw(el, sources);
}

/**
 * @param {Element} el
 * @param {Record<string, string>} sources
 */
async function draw(el, sources) {
  const { script, state, replies } = JSON.parse(el.textContent ?? "");
  const view = await import(`data:text/javascript;charset=utf-8,${encodeURIComponent(sources[script])}`);
  const model = offlineModel(await expanded(state), replies);
  el.replaceChildren();
  view.default.render({ model, el });
}

/**
 * @param {State} state
 * @param {Record<string, string>} replies As page.py describes them.
 * @returns {Model<State>}
 */
function offlineModel(state, replies) {
  const events = new EventTarget();

  /** @param {State} changes */
  function change(changes) {
    Object.assign(state, changes);
    for (const key of Object.keys(changes)) events.dispatchEvent(new Event(`change:${key}`));
  }

  return {
    offline: true,
    hasReply: (key, value) => JSON.stringify([key, value]) in replies,
    get: (key) => state[key],
    set(key, value) {
      change({ [key]: value });
      const reply = replies[JSON.stringify([key, value])];
      // By the time that it is expanded, the key may have been set again.
      if (reply) expanded(reply).then((changes) => state[key] === value && change(changes));
    },
    on: (name, listener) => events.addEventListener(name, listener),
    save_changes() {},
  };
}

/**
 * Undoes `compressed` in page.py.
 * @param {string} text
 * @returns {Promise<State>}
 */
async function expanded(text) {
  const stream = new Blob([bytesOf(text)]).stream().pipeThrough(new DecompressionStream("deflate"));
  /** @type {State[]} */
  const repeated = [];
  return JSON.parse(await new Response(stream).text(), (_, value) => {
    if (value?.$bytes !== undefined) return new DataView(bytesOf(value.$bytes).buffer);
    if (value?.$repeated === undefined) return value;
    repeated[value.$repeated] ??= value.content;
    return repeated[value.$repeated];
  });
}

/** @param {string} base64 */
function bytesOf(base64) {
  return Uint8Array.from(atob(base64), codeOf);
}

/** @param {string} character */
function codeOf(character) {
  return character.charCodeAt(0);
}
