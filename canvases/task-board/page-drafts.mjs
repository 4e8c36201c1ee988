// Keeps what was typed for a card across Escape and a reload.

/** @import { Card } from "./board.mjs" */
/**
 * @typedef {object} Draft
 * @property {Partial<Card>} typed The fields that were edited.
 * @property {Partial<Card>} seen The same fields as they were when the user last saw them.
 */

/** @type {Map<number, Draft | null>} This stands in where the browser refuses storage. */
const inMemory = new Map();

/**
 * The path tells this board from an earlier one on the same port.
 * @param {number} id
 */
const keyOf = (id) => `draft:${location.pathname}:${id}`;

/** @type {(id: number) => Draft | null} */
export function readDraft(id) {
  if (inMemory.has(id)) return inMemory.get(id) ?? null;
  try {
    /** @type {unknown} */
    const stored = JSON.parse(sessionStorage.getItem(keyOf(id)) ?? "null");
    return /** @type {Draft | null} */ (stored);
  } catch {
    return null;
  }
}

/** @type {(id: number, draft: Draft | null) => void} */
export function keepDraft(id, draft) {
  inMemory.set(id, draft);
  try {
    if (draft) sessionStorage.setItem(keyOf(id), JSON.stringify(draft));
    else sessionStorage.removeItem(keyOf(id));
  } catch {
    // The draft then lasts until the next reload.
  }
}
