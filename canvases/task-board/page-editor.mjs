// The dialog in which the user edits a card.
import { attempt } from "./page-commands.mjs";
import { find, findAs } from "./page-dom.mjs";
import { keepDraft, readDraft } from "./page-drafts.mjs";

/** @import { Card } from "./board.mjs" */

const dialog = findAs(document, "dialog", HTMLDialogElement);
const form = findAs(dialog, "form", HTMLFormElement);
const title = findAs(form, "input", HTMLInputElement);
const notes = findAs(form, "textarea", HTMLTextAreaElement);
const failure = find(form, "[role=alert]");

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
  const draft = readDraft(card.id);
  // A draft hides what an agent has written since, so saving it has to ask too.
  let seen = { ...card, ...draft?.seen };
  title.value = draft?.typed.title ?? title.value;
  notes.value = draft?.typed.notes ?? notes.value;

  // Only what was edited is sent or kept, so an agent's change to the rest stays.
  function edits() {
    const edited = { title: title.value, notes: notes.value };
    const names = /** @type {const} */ (["title", "notes"]);
    const changed = names.filter((name) => edited[name] !== initial[name]);
    return { changed, changes: Object.fromEntries(changed.map((name) => [name, edited[name]])) };
  }

  function finish() {
    keepDraft(card.id, null);
    dialog.close();
  }

  form.oninput = () => {
    const { changed, changes } = edits();
    const before = Object.fromEntries(changed.map((name) => [name, seen[name]]));
    keepDraft(card.id, { typed: changes, seen: before });
  };
  find(form, "[type=button]").onclick = finish;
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
    if (!failure.textContent) finish();
  };
  dialog.showModal();
}
