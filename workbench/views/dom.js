// Building elements. Strings always become text nodes, so a user's text is never read as markup.

/**
 * The part of anywidget's model that the views use. `offline` is set in a saved page, where no Python answers,
 * and `hasReply` says there whether the answer to setting a key was saved with the page.
 * @template State
 * @typedef {{
 *   offline?: boolean,
 *   hasReply?(key: keyof State, value: unknown): boolean,
 *   get<Key extends keyof State>(key: Key): State[Key],
 *   set<Key extends keyof State>(key: Key, value: State[Key]): void,
 *   on(event: `change:${keyof State & string}`, listener: () => void): void,
 *   save_changes(): void,
 * }} Model
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * The outermost element of a view, which keeps JupyterLab's one-key shortcuts from acting on keys pressed inside it.
 * @param {HTMLElement} parent
 * @param {string} className
 */
export function viewRoot(parent, className) {
  const root = element("div", `wb-view ${className}`);
  root.dataset.lmSuppressShortcuts = "true";
  // JupyterLab keeps Enter from committing a text box. Leaving the box does it too.
  root.addEventListener("keydown", ({ key, target }) => {
    if (key !== "Enter" || !(target instanceof HTMLInputElement)) return;
    target.blur();
    target.focus();
  });
  parent.append(root);
  return root;
}

/**
 * A labelled menu.
 * @param {string} label
 * @param {string[]} options
 * @param {(index: number) => void} onChoose
 */
export function menu(label, options, onChoose) {
  const select = element("select", "", ...options.map((option) => element("option", "", option)));
  select.ariaLabel = label;
  select.addEventListener("change", () => onChoose(select.selectedIndex));
  return { root: element("label", "wb-control", label, select), select };
}
