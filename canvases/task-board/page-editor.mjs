// The dialog in which the user edits a card.
import { attempt } from "./page-commands.mjs";
import { find, findAs } from "./page-dom.mjs";

/** @import { Card } from "./board.mjs" */

const dialog = findAs(document, "dialog", HTMLDialogElement);
const form = findAs(dialog, "form", HTMLFormElement);
const title = findAs(form, "input", HTMLInputElement);
const notes = findAs(form, "textarea", HTMLTextAreaElement);
const failure = find(form, "[role=alert]");

/** @type {Map<number, Partial<Card>>} What was typed for each card, when Escape closed the dialog. */
const drafts = new Map();

find(form, "[type=button]").onclick = () => dialog.close();
notes.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
});

/** @param {() => Card} latest An agent may change the card while the dialog is open. */
export function edit(latest) {
  const card = latest();
  find(form, "h2").textContent = `Card #${card.id}`;
  title.value = card.title;
  notes.value = card.notes;
  failure.textContent = "";
  const initial = { title: title.value, notes: notes.value };
  let seen = card;
  title.value = drafts.get(card.id)?.title ?? title.value;
  notes.value = drafts.get(card.id)?.notes ?? notes.value;
  drafts.delete(card.id);

  // Only what was edited is sent or kept, so an agent's change to the rest stays.
  function edits() {
    const edited = { title: title.value, notes: notes.value };
    const names = /** @type {const} */ (["title", "notes"]);
    const changed = names.filter((name) => edited[name] !== initial[name]);
    return { changed, changes: Object.fromEntries(changed.map((name) => [name, edited[name]])) };
  }

  dialog.oncancel = () => drafts.set(card.id, edits().changes);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const { changed, changes } = edits();
    const now = latest();
    const crossed = changed.filter((name) => now[name] !== seen[name]);
    seen = now;
    if (crossed.length > 0) {
      const theirs = crossed.map((name) => now[name]).join("\n");
      failure.textContent = `This changed while you edited it. Save again to replace:\n${theirs}`;
      return;
    }
    failure.textContent = await attempt("update", { id: card.id, ...changes });
    if (!failure.textContent) dialog.close();
  };
  dialog.showModal();
}
