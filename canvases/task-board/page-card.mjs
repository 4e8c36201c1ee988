// One card: how it looks, and what its buttons and keys do.
import { run, tell } from "./page-commands.mjs";
import { find, setText, stamp } from "./page-dom.mjs";
import { allowDragging } from "./page-drag.mjs";
import { edit } from "./page-editor.mjs";

/** @import { Column } from "./board.mjs" */
/** @import { ShownCard } from "./extension.mjs" */

/** @type {{ column: Column, name: string }[]} */
export const LANES = [
  { column: "todo", name: "To do" },
  { column: "doing", name: "Doing" },
  { column: "done", name: "Done" },
];
const STAGES = {
  waiting: "Prompt waiting to be sent",
  working: "The agent is on it",
  answered: "The agent answered",
  dismissed: "Prompt dismissed",
  failed: "Prompt failed",
};
/** @type {Record<string, [across: number, down: number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class CardView {
  element = stamp("card");
  #card;
  #all;

  /**
   * @param {ShownCard} card
   * @param {() => ShownCard[]} all The board's cards, as they are now.
   */
  constructor(card, all) {
    this.#card = card;
    this.#all = all;
    this.element.dataset.id = String(card.id);
    this.#button("ask").onclick = () => this.#isAsked() || run("ask", { id: card.id });
    this.#button("left").onclick = () => this.#move(-1, 0);
    this.#button("right").onclick = () => this.#move(1, 0);
    this.#button("edit").onclick = () => this.#edit();
    this.#button("remove").onclick = () => this.#remove();
    this.element.ondblclick = ({ target }) => {
      if (target instanceof Element && !target.closest("button")) this.#edit();
    };
    this.element.onkeydown = (event) => this.#press(event);
    allowDragging(this.element);
  }

  /** @param {ShownCard} card */
  show(card) {
    this.#card = card;
    const { element } = this;
    const { id, title, notes, ask } = card;
    element.ariaLabel = `#${id} ${title}`;
    element.dataset.stage = ask?.stage ?? "none";
    setText(find(element, ".id"), `#${id}`);
    setText(find(element, ".title"), title);
    setText(find(element, ".notes"), notes);
    setText(find(element, ".stage"), ask ? STAGES[ask.stage] : "");
    setText(find(element, ".words"), ask?.text ?? "");
    // The button uses `aria-disabled`, because `disabled` would drop the focus.
    this.#button("ask").ariaDisabled = String(this.#isAsked());
    for (const [does, across] of Object.entries({ left: -1, right: 1 })) {
      const lane = this.#lane(across);
      Object.assign(this.#button(does), { hidden: !lane, title: `Move to ${lane?.name ?? ""}` });
    }
  }

  /** @param {string} does */
  #button(does) {
    return find(this.element, `[data-does=${does}]`);
  }

  #isAsked() {
    return this.#card.ask?.stage === "waiting" || this.#card.ask?.stage === "working";
  }

  /** @param {number} across */
  #lane(across) {
    return LANES[LANES.findIndex(({ column }) => column === this.#card.column) + across];
  }

  /** @param {number} across */
  #cardsIn(across) {
    return this.#all().filter(({ column }) => column === this.#lane(across)?.column);
  }

  #row() {
    return this.#cardsIn(0).indexOf(this.#card);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { key, target, shiftKey, altKey, ctrlKey, metaKey } = event;
    if (target !== this.element || altKey || ctrlKey || metaKey) return;
    const arrow = ARROWS[key];
    if (arrow && shiftKey) this.#move(...arrow);
    else if (arrow) this.#goTo(...arrow);
    else if (key === "Enter") this.#edit();
    else if (key === "Delete" || key === "Backspace") void this.#remove();
    else return;
    event.preventDefault();
  }

  /** @type {(across: number, down: number) => void} */
  #goTo(across, down) {
    // An empty column is passed over.
    const cards = [across, 2 * across].map((by) => this.#cardsIn(by)).find(({ length }) => length);
    const card = cards?.[Math.min(this.#row() + down, cards.length - 1)];
    if (card) find(document, `[data-id="${card.id}"]`).focus();
  }

  /** @type {(across: number, down: number) => void} */
  #move(across, down) {
    const column = this.#lane(across)?.column;
    const cards = this.#cardsIn(0);
    const row = this.#row();
    if (!column || !cards[row + down]) return;
    const below = across === 0 ? cards[down < 0 ? row - 1 : row + 2] : undefined;
    void run("update", { id: this.#card.id, column, before: below?.id ?? null });
  }

  #edit() {
    edit(() => this.#card);
  }

  async #remove() {
    const { id, column, title, notes } = this.#card;
    const before = this.#cardsIn(0)[this.#row() + 1]?.id;
    if (await run("remove", { ids: [id] })) {
      tell(`Deleted #${id} ${title}`, () => run("restore", { id, column, title, notes, before }));
    }
  }
}
