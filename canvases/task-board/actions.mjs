// What an agent can do with the board.
import { addCards, COLUMNS, LIMITS, removeCards, updateCard } from "./board.mjs";

/** @import { CanvasAction, CanvasJsonSchema } from "@github/copilot-sdk/extension" */
/** @import { Board } from "./board.mjs" */

const id = { type: "integer", minimum: 1 };
const fields = {
  title: { type: "string", minLength: 1, maxLength: LIMITS.title },
  notes: { type: "string", maxLength: LIMITS.notes, description: "Plain text." },
  column: { type: "string", enum: [...COLUMNS] },
};

/** @type {(properties: Record<string, CanvasJsonSchema>, ...required: string[]) => CanvasJsonSchema} */
function object(properties, ...required) {
  return { type: "object", properties, required, additionalProperties: false };
}

/**
 * @param {() => Board} read
 * @param {<Result>(edit: (board: Board) => Result) => Result} change
 * @returns {CanvasAction[]}
 */
export function boardActions(read, change) {
  return [
    {
      name: "list_cards",
      description: "Gives the cards of each column, top first. The person changes them too.",
      inputSchema: object({}),
      handler() {
        const { cards } = read();
        return { cards: COLUMNS.flatMap((name) => cards.filter(({ column }) => column === name)) };
      },
    },
    {
      name: "add_cards",
      description: "Adds cards at the bottom of their columns (todo by default), all or none.",
      inputSchema: object(
        { cards: { type: "array", minItems: 1, items: object(fields, "title") } },
        "cards",
      ),
      handler: ({ input }) => ({ cards: change((board) => addCards(board, input)) }),
    },
    {
      name: "update_card",
      description: "Changes or moves a card. Fields left out stay, and notes are replaced whole.",
      inputSchema: object(
        { id, ...fields, before: { ...id, description: "Puts it just above this card." } },
        "id",
      ),
      handler: ({ input }) => ({ card: change((board) => updateCard(board, input)) }),
    },
    {
      name: "remove_cards",
      description: "Removes cards, all or none. Finished work belongs in done instead.",
      inputSchema: object({ ids: { type: "array", minItems: 1, items: id } }, "ids"),
      handler: ({ input }) => ({ removed: change((board) => removeCards(board, input)) }),
    },
  ];
}
