// The result's registers beside the instructions for each. A register, an instruction and an element all lead to
// one another, and the menus ask Python for another layout, shape or type.

/** @import { Model } from "./dom.js" */
/** @import { PanelState } from "./layout_panel.js" */
import { element, menu, viewRoot } from "./dom.js";
import { coordinatesOf } from "./grid.js";
import { LayoutPanel } from "./layout_panel.js";
import { PackedArray } from "./packing.js";
import { counted } from "./readout.js";

/**
 * `uses` has a row of bits for each register, one for each instruction.
 * @typedef {{parts: [before: string, op: string, after: string], is_work: boolean, users: number}} Instruction
 * @typedef {{
 *   title: string, summary: string, total: string, menus: {name: string, chosen: string, options: string[]}[],
 *   registers: {origin: string, counts: string}[], instructions: Instruction[], uses: DataView, panel: PanelState,
 * }} Sheet
 * @typedef {{sheet: Sheet, error: string, request: object}} State
 */

const MOST_ELEMENTS_NAMED = 8;
const [ITS_WORK, ALL_ITS, WHOLE] = ["its work", "with bookkeeping", "whole function"];

class FragmentsSheet {
  #registers = element("div", "wb-fragment-list");
  #instructions = element("div", "wb-fragment-list");
  #registersHead = element("strong");
  #instructionsHead = element("strong");
  #scope = menu("show", [ITS_WORK, ALL_ITS, WHOLE], () => this.#listInstructions());
  #panel = new LayoutPanel();
  #register = 0;
  #thread = 0;
  #sheet;

  root = element(
    "div",
    "",
    element(
      "div",
      "wb-fragment-lists",
      element("div", "wb-bar", this.#registersHead),
      element("div", "wb-bar", this.#instructionsHead, this.#scope.root),
      this.#registers,
      this.#instructions,
    ),
    this.#panel.root,
  );

  /** @param {Sheet} sheet */
  constructor(sheet) {
    this.#sheet = sheet;
    Object.assign(this.#registers, { tabIndex: 0, role: "listbox", ariaLabel: "Registers" });
    Object.assign(this.#instructions, { tabIndex: 0, role: "list", ariaLabel: "Instructions" });
    this.#registers.addEventListener("keydown", (event) => this.#press(event));
    this.#scope.select.value = ALL_ITS;
    this.#panel.onChoose = (_, position) => this.#followPanel(position);
  }

  /** @param {Sheet} sheet */
  show(sheet) {
    this.#sheet = sheet;
    this.#thread = 0;
    this.#panel.show(sheet.panel, "result");
    this.#listRegisters();
    this.#mark(Math.min(this.#register, sheet.registers.length - 1));
  }

  /** @param {number} register */
  #choose(register) {
    this.#mark(register);
    this.#panel.follow(this.#elementsOf(register));
  }

  /** @param {number | undefined} position In the layout's table. */
  #followPanel(position) {
    if (position === undefined) return;
    const perThread = this.#sheet.panel.sizes[3];
    this.#thread = Math.floor(position / perThread);
    this.#listRegisters();
    this.#mark(Math.floor(((position % perThread) * this.#sheet.registers.length) / perThread));
  }

  /** @param {number} register */
  #mark(register) {
    this.#register = register;
    for (const [index, row] of [...this.#registers.children].entries()) row.ariaSelected = String(index === register);
    reveal(this.#registers, this.#registers.children[register]);
    this.#listInstructions();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    this.#choose(Math.min(Math.max(this.#register + step, 0), this.#sheet.registers.length - 1));
  }

  /** @param {number} register */
  #elementsOf(register) {
    const { panel, registers } = this.#sheet;
    if (!panel.table) return [];
    return new PackedArray(panel.table).row(
      this.#thread * registers.length + register,
      panel.sizes[3] / registers.length,
    );
  }

  #listRegisters() {
    const { registers, panel } = this.#sheet;
    const rows = registers.map(({ origin }, register) => {
      const elements = this.#elementsOf(register);
      const names = elements.slice(0, MOST_ELEMENTS_NAMED).map((each) => coordinatesOf(each, panel.shape).join(","));
      const chips = [...names, ...(elements.length > names.length ? ["…"] : [])].map((name) => element("i", "", name));
      const row = element("div", "", element("b", "", String(register)), ...chips, ` ← ${origin}`);
      row.role = "option";
      row.addEventListener("click", () => this.#choose(register));
      return row;
    });
    this.#registersHead.textContent = `Thread ${this.#thread}: ${counted(registers.length, "register")} of the result`;
    this.#registers.replaceChildren(...rows);
  }

  #listInstructions() {
    const { instructions, registers } = this.#sheet;
    const scope = this.#scope.select.value;
    const rows = instructions.flatMap((instruction, index) => {
      const isUsed = this.#uses(this.#register, index);
      if ((scope !== WHOLE && !isUsed) || (scope === ITS_WORK && !instruction.is_work)) return [];

      const row = instructionRow(instruction);
      row.classList.toggle("wb-used", isUsed && scope === WHOLE);
      const user = registers.findIndex((_, register) => this.#uses(register, index));
      if (!isUsed && user >= 0) row.addEventListener("click", () => this.#choose(user));
      return [row];
    });

    const title = `Register ${this.#register}: ${registers[this.#register].counts}`;
    this.#instructionsHead.textContent = this.#instructionsHead.title = title;
    this.#instructions.replaceChildren(...rows);
    if (!this.#instructions.matches(":hover")) {
      reveal(this.#instructions, this.#instructions.querySelector(scope === WHOLE ? ".wb-used" : ".wb-work"));
    }
  }

  /**
   * @param {number} register
   * @param {number} instruction
   */
  #uses(register, instruction) {
    const { uses, registers } = this.#sheet;
    const byte = uses.getUint8((register * uses.byteLength) / registers.length + (instruction >> 3));
    return Boolean(byte & (1 << (instruction & 7)));
  }
}

/** @param {Instruction} instruction */
function instructionRow({ parts: [before, op, after], is_work, users }) {
  const sharing = users === 1 ? [] : [element("small", "", users ? `for ${users} registers` : "unused")];
  const row = element("div", is_work ? "wb-work" : "", before, element("b", "", op), after, ...sharing);
  row.role = "listitem";
  return row;
}

/**
 * Scrolls the list alone, where scrollIntoView would move the notebook too.
 * @param {HTMLElement} list
 * @param {Element | null} row
 */
function reveal(list, row) {
  if (!(row instanceof HTMLElement)) return;
  const isInSight =
    row.offsetTop >= list.scrollTop && row.offsetTop + row.offsetHeight <= list.scrollTop + list.clientHeight;
  if (!isInSight) list.scrollTop = row.offsetTop - row.offsetHeight;
}

/**
 * @param {Model<State>} model
 * @param {HTMLElement} parent
 */
function showMenus(model, parent) {
  function send() {
    const [layout, ...rest] = menus.map(({ select }) => select.value);
    const [dtype, target] = rest.splice(-2);
    model.set("request", { layout, shape: rest, dtype, target, nonce: Math.random() });
    model.save_changes();
  }

  const focused = [...parent.querySelectorAll("select")].indexOf(
    /** @type {HTMLSelectElement} */ (document.activeElement),
  );
  const menus = model.get("sheet").menus.map(({ name, chosen, options }) => {
    const made = menu(name, options, send);
    Object.assign(made.select, { value: chosen, disabled: Boolean(model.offline) });
    return made;
  });
  parent.replaceChildren(...menus.map(({ root }) => root));
  menus[focused]?.select.focus();
}

export default {
  /** @param {{model: Model<State>, el: HTMLElement}} context */
  render({ model, el }) {
    const [title, menus] = [element("strong", "wb-fragment-title"), element("div", "wb-bar")];
    const [summary, total] = [element("span"), element("span")];
    const error = Object.assign(element("div", "wb-error"), { role: "alert" });
    const sheet = new FragmentsSheet(model.get("sheet"));
    const bars = [element("div", "wb-bar", title, total), menus, element("div", "wb-bar", summary)];
    viewRoot(el, "wb-fragments").append(...bars, error, sheet.root);

    function show() {
      title.textContent = model.get("sheet").title;
      summary.textContent = model.get("sheet").summary;
      total.textContent = model.get("sheet").total;
      showMenus(model, menus);
      sheet.show(model.get("sheet"));
    }

    show();
    model.on("change:sheet", show);
    model.on("change:error", () => {
      error.textContent = model.get("error");
    });
  },
};
