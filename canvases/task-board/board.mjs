// The board's data and every change to it. Input is validated here, because no schema checks the
// page's.
import { CanvasError } from "@github/copilot-sdk/extension";

export const COLUMNS = /** @type {const} */ (["todo", "doing", "done"]);
export const LIMITS = { cards: 500, title: 200, notes: 10_000 };

/** @typedef {(typeof COLUMNS)[number]} Column */
/** @typedef {{ id: number, column: Column, title: string, notes: string }} Card */
/**
 * @typedef {object} Board
 * @property {number} next_id No id is used twice, so an old prompt cannot name a new card.
 * @property {Card[]} cards Each column shows its own in this order.
 */

/** @type {() => Board} */
export const emptyBoard = () => ({ next_id: 1, cards: [] });

/** @type {(value: unknown) => Board} */
export function asBoard(value) {
  const fields = asFields(value);
  const next_id = asId(fields.next_id);
  const cards = asList(fields.cards, "cards").map(asCard);
  const ids = new Set(cards.map(({ id }) => id).filter((id) => id < next_id));
  if (ids.size < cards.length) throw invalid("Each id must be unique, and below next_id.");
  return { next_id, cards };
}

/** @type {(board: Board, input: unknown) => Card[]} */
export function addCards(board, input) {
  return asList(asFields(input).cards, "cards").map((draft) => {
    const card = asCard({ column: "todo", notes: "", ...asFields(draft), id: board.next_id++ });
    return insert(board, card, undefined);
  });
}

/** @type {(board: Board, input: unknown) => Card} */
export function updateCard(board, input) {
  const { before, ...changes } = asFields(input);
  const card = findCard(board, changes.id);
  const changed = asCard({ ...card, ...changes });
  if (before === card.id || (before === undefined && changed.column === card.column)) {
    return Object.assign(card, changed);
  }
  const next = before === undefined || before === null ? undefined : findCard(board, before);
  if (next && changes.column !== undefined && next.column !== changed.column) {
    throw invalid(`Card ${next.id} is in ${next.column}, not in ${changed.column}.`);
  }
  board.cards = board.cards.filter((other) => other !== card);
  return insert(board, { ...changed, column: next?.column ?? changed.column }, next);
}

/** @type {(board: Board, input: unknown) => Card[]} */
export function removeCards(board, input) {
  const removed = new Set(asList(asFields(input).ids, "ids").map((id) => findCard(board, id)));
  board.cards = board.cards.filter((card) => !removed.has(card));
  return [...removed];
}

/**
 * Puts a removed card back under its old id.
 * @type {(board: Board, input: unknown) => Card}
 */
export function restoreCard(board, input) {
  const card = asCard(input);
  if (card.id >= board.next_id || board.cards.some(({ id }) => id === card.id)) {
    throw invalid(`Card ${card.id} has not been removed.`);
  }
  const { before } = asFields(input);
  const next = board.cards.find(({ id }) => id === before);
  return insert(board, card, next);
}

/** @type {(board: Board, id: unknown) => Card} */
export function findCard({ cards }, id) {
  const card = cards.find((each) => each.id === id);
  if (card) return card;
  throw new CanvasError("unknown_card", `There is no card ${asId(id)}. It may have been removed.`);
}

/** @type {(value: unknown) => Record<string, unknown>} */
export function asFields(value) {
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return { ...value };
  throw invalid("Expected an object.");
}

/** @type {(board: Board, card: Card, next: Card | undefined) => Card} */
function insert({ cards }, card, next) {
  if (cards.length >= LIMITS.cards) {
    throw new CanvasError("board_full", `A board holds ${LIMITS.cards} cards. Remove some first.`);
  }
  cards.splice(next ? cards.indexOf(next) : cards.length, 0, card);
  return card;
}

/** @type {(value: unknown) => Card} */
function asCard(value) {
  const fields = asFields(value);
  const column = COLUMNS.find((known) => known === fields.column);
  if (!column) throw invalid(`The column must be one of ${COLUMNS.join(", ")}.`);
  const title = asText(fields.title, "title").replaceAll(/\s+/g, " ");
  if (!title) throw invalid("A card needs a title.");
  return { id: asId(fields.id), column, title, notes: asText(fields.notes, "notes") };
}

/** @type {(value: unknown, name: "title" | "notes") => string} */
function asText(value, name) {
  // Length is counted in code points, as JSON Schema does.
  if (typeof value === "string" && [...value].length <= LIMITS[name]) return value.trim();
  throw invalid(`The ${name} must be text of at most ${LIMITS[name]} characters.`);
}

/** @type {(value: unknown) => number} */
function asId(value) {
  if (typeof value === "number" && Number.isSafeInteger(value) && value > 0) return value;
  throw invalid("An id must be a whole number above zero.");
}

/** @type {(value: unknown, name: string) => unknown[]} */
function asList(value, name) {
  if (Array.isArray(value)) return value;
  throw invalid(`Expected a list of ${name}.`);
}

/** @type {(message: string) => CanvasError} */
function invalid(message) {
  return new CanvasError("invalid_input", message);
}
