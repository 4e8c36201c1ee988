// Dragging a card to another place, with a line where it will land.
import { run } from "./page-commands.mjs";

/** @import { Column } from "./board.mjs" */

/** @type {HTMLElement | null} */
let dragged = null;

/** @param {Element | null} target */
function mark(target) {
  document.querySelector(".landing")?.classList.remove("landing");
  target?.classList.add("landing");
}

/** @param {HTMLElement} card */
export function allowDragging(card) {
  card.ondragstart = ({ dataTransfer }) => {
    dragged = card;
    dataTransfer?.setData("text/plain", card.ariaLabel ?? "");
    card.classList.add("dragged");
  };
  card.ondragend = () => {
    dragged = null;
    card.classList.remove("dragged");
    mark(null);
  };
}

/** @type {(section: HTMLElement, column: Column) => void} */
export function allowDropping(section, column) {
  /** @param {DragEvent} event */
  const cardBelow = ({ clientY }) =>
    [...section.querySelectorAll("li")].find((card) => {
      const { top, height } = card.getBoundingClientRect();
      return card !== dragged && clientY < top + height / 2;
    });

  section.ondragenter = section.ondragover = (event) => {
    if (!dragged) return;
    event.preventDefault();
    mark(cardBelow(event) ?? section.querySelector("form"));
  };
  section.ondrop = (event) => {
    if (!dragged) return;
    event.preventDefault();
    const below = cardBelow(event);
    const before = below ? Number(below.dataset.id) : null;
    void run("update", { id: Number(dragged.dataset.id), column, before });
  };
}
