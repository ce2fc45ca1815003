// The controls of the playground. They always send all their values, so that an edit which is wrong alone, such as one
// entry of threadsPerWarp, stays in place until the next one makes it right.

/** @import { Model } from "./dom.js" */
/** @import { SheetState } from "./layout_sheet.js" */
import { element, menu, viewRoot } from "./dom.js";
import { LayoutSheet } from "./layout_sheet.js";

/**
 * @typedef {{options: string[], chosen: number}} Menu
 * @typedef {{name: string, meaning: string, text: string, menus: Menu[], list: boolean}} Control
 * @typedef {{text?: string, shape?: string, fields?: Record<string, string>, nonce?: number}} Request
 * @typedef {SheetState & {
 *   form: {text: string, shape: string, controls: Control[]},
 *   examples: Record<string, string>, error: string, request: Request,
 * }} State
 */

const SHAPE = {
  name: "shape",
  meaning: "The tensor's size along each dimension, such as 64x32",
  menus: [],
  list: false,
};

export default {
  /** @param {{model: Model<State>, el: HTMLElement}} context */
  render({ model, el }) {
    /** @param {Request} request The nonce makes it a change even if it repeats the last one. */
    function send(request) {
      model.set("request", { ...request, nonce: Math.random() });
      model.save_changes();
    }

    const text = textBar(model, send);
    const fields = element("fieldset", "wb-bar wb-fields");
    const error = element("div", "wb-error");
    error.role = "alert";
    fields.disabled = Boolean(model.offline);
    viewRoot(el, "wb-playground").append(text.root, fields, error, new LayoutSheet(model).root);

    function showForm() {
      const form = model.get("form");
      text.box.value = form.text;
      showControls(fields, [{ ...SHAPE, text: form.shape }, ...form.controls], ({ shape, ...rest }) =>
        send({ shape, fields: rest }),
      );
    }

    showForm();
    model.on("change:form", showForm);
    model.on("change:error", () => {
      error.textContent = model.get("error");
      if (!model.get("error")) showForm();
    });
  },
};

/**
 * The layout's text, to copy or to paste over, and a menu of examples.
 * @param {Model<State>} model
 * @param {(request: Request) => void} send
 */
function textBar(model, send) {
  const box = element("textarea", "wb-text");
  Object.assign(box, { ariaLabel: "Layout text", spellcheck: false, rows: 1, readOnly: Boolean(model.offline) });
  box.addEventListener("change", () => send({ text: box.value }));
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    box.blur();
  });

  const copy = element("button", "wb-button", "Copy");
  copy.addEventListener("click", () => {
    box.select();
    // Unlike navigator.clipboard, this also works on a class server that is reached by plain HTTP.
    document.execCommand("copy");
  });

  const names = Object.keys(model.get("examples"));
  const examples = menu("", ["Examples", ...names], (index) => {
    examples.select.selectedIndex = 0;
    if (index > 0) send({ text: model.get("examples")[names[index - 1]] });
  });
  Object.assign(examples.select, { ariaLabel: "Examples", disabled: Boolean(model.offline) });
  return { root: element("div", "wb-bar", box, copy, examples.root), box };
}

/**
 * @param {HTMLElement} parent
 * @param {Control[]} controls
 * @param {(values: Record<string, string>) => void} onChange
 */
function showControls(parent, controls, onChange) {
  const focused = parent.contains(document.activeElement) ? document.activeElement?.ariaLabel : null;
  const made = controls.map(control);
  parent.replaceChildren(...made.map(({ root }) => root));
  parent.onchange = () => onChange(Object.fromEntries(made.map(({ name, read }) => [name, read()])));

  const inputs = made.flatMap((each) => each.inputs);
  inputs.find((input) => input.ariaLabel === focused)?.focus();
}

/** @param {Control} field */
function control({ name, meaning, text, menus, list }) {
  /** @type {(HTMLSelectElement | HTMLInputElement)[]} */
  const inputs = menus.map(({ options, chosen }, index) => {
    const { select } = menu(list ? `${name} ${index}` : name, options, () => {});
    select.selectedIndex = chosen;
    return select;
  });
  if (!menus.length) {
    const size = Math.min(Math.max(text.length, 5), 60);
    inputs.push(Object.assign(element("input", "wb-text"), { value: text, ariaLabel: name, spellcheck: false, size }));
  }

  function read() {
    const values = inputs.map((input) => input.value).join(", ");
    return list && menus.length ? `[${values}]` : values;
  }

  const root = element("span", "wb-control", name, ...inputs);
  root.title = meaning;
  return { name, root, inputs, read };
}
