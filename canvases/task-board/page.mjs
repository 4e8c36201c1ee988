// Shows the board as the extension streams it. Elements are kept, so a change disturbs no typing or
// drag.
import { CardView, LANES } from "./page-card.mjs";
import { run } from "./page-commands.mjs";
import { find, findAs, setText, stamp } from "./page-dom.mjs";
import { allowDropping } from "./page-drag.mjs";

/** @import { Shown, ShownCard } from "./extension.mjs" */

const main = find(document, "main");
/** @type {Map<number, CardView>} */
const views = new Map();
/** @type {ShownCard[]} */
let cards = [];

const lanes = LANES.map(({ column, name }) => {
  const section = main.appendChild(stamp("column"));
  section.ariaLabel = name;
  section.dataset.column = column;
  setText(find(section, ".name"), name);
  allowDropping(section, column);
  const input = findAs(section, "input", HTMLInputElement);
  input.ariaLabel = `Add a card to ${name}`;
  find(section, "form").onsubmit = async (event) => {
    event.preventDefault();
    const title = input.value;
    input.value = "";
    if (title.trim() && !(await run("add", { cards: [{ title, column }] }))) input.value ||= title;
  };
  return { column, section };
});

/** @param {Shown} shown */
function showHeader({ title, damage }) {
  document.title = title;
  setText(find(document, "h1"), title);
  const done = cards.filter(({ column }) => column === "done").length;
  const progress = { hidden: cards.length === 0, max: cards.length, value: done };
  Object.assign(find(document, "progress"), progress);
  const hint = damage ? "" : "Add a card, or have an agent plan its work here.";
  setText(find(document, "#summary"), progress.hidden ? hint : `${done} of ${cards.length} done`);
  find(document, "#damage").hidden = damage === null;
  setText(find(document, "#damage p"), damage ?? "");
  main.hidden = damage !== null;
}

function showCards() {
  for (const [id, { element }] of views) {
    if (cards.some((card) => card.id === id)) continue;
    element.remove();
    views.delete(id);
  }
  for (const { column, section } of lanes) {
    const list = find(section, "ul");
    const own = cards.filter((card) => card.column === column);
    setText(find(section, ".count"), String(own.length));
    for (const [row, card] of own.entries()) {
      const view = views.get(card.id) ?? new CardView(card, () => cards);
      views.set(card.id, view);
      view.show(card);
      const occupant = list.children.item(row);
      if (occupant !== view.element) list.insertBefore(view.element, occupant);
    }
  }
}

/**
 * Moving or removing an element takes its focus away. It goes back, or to what is nearest.
 * @param {() => void} rearrange
 */
function keepingFocus(rearrange) {
  const focused = document.hasFocus() ? document.activeElement : null;
  const card = focused?.closest(".card");
  const nearest = [focused, card, card?.nextElementSibling, card?.previousElementSibling];
  nearest.push(card?.closest(".column")?.querySelector("input"));
  rearrange();
  const heir = nearest.find((element) => element?.checkVisibility());
  if (card && heir instanceof HTMLElement && heir !== document.activeElement) heir.focus();
}

find(document, "#refresh").onclick = () => run("refresh");
find(document, "#set-aside").onclick = () => run("set-aside");

const events = new EventSource("events");
events.onopen = events.onerror = (/** @type {Event} */ { type }) => {
  main.inert = type === "error";
  find(document, "#offline").hidden = type !== "error";
};
events.onmessage = (/** @type {MessageEvent<string>} */ { data }) => {
  /** @type {unknown} */
  const parsed = JSON.parse(data);
  const shown = /** @type {Shown} */ (parsed);
  cards = shown.cards;
  showHeader(shown);
  keepingFocus(showCards);
};

// Cards shift as they are moved or deleted, so a double click or a held key would reach the next one.
addEventListener(
  "click",
  (event) => {
    const isOnButton = event.target instanceof Element && event.target.closest("button");
    if (event.detail > 1 && isOnButton) drop(event);
  },
  { capture: true },
);
addEventListener(
  "keydown",
  (event) => {
    const isTyping =
      event.target instanceof HTMLTextAreaElement ||
      (event.target instanceof HTMLInputElement && event.key !== "Enter");
    if (event.repeat && !isTyping && !/^(Arrow|Page|Tab)/.test(event.key)) drop(event);
  },
  { capture: true },
);

/** @param {Event} event */
function drop(event) {
  event.preventDefault();
  event.stopPropagation();
}
