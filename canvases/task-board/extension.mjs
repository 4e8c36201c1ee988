// A task board that a user and agents share. Every instance shows the workspace's one board.
import { basename, join } from "node:path";
import { CanvasError, createCanvas, joinSession } from "@github/copilot-sdk/extension";
import { boardActions } from "./actions.mjs";
import { Asks } from "./asks.mjs";
import { addCards, asFields, findCard, removeCards, restoreCard, updateCard } from "./board.mjs";
import { serve } from "./server.mjs";
import { changeBoard, inspectBoard, readBoard, setAside } from "./store.mjs";

/** @import { Ask } from "./asks.mjs" */
/** @import { Board, Card } from "./board.mjs" */
/** @import { Site, View } from "./server.mjs" */

/** @typedef {Card & { ask: Ask | null }} ShownCard */
/** @typedef {{ title: string, cards: ShownCard[], damage: string | null }} Shown */

const name = basename(process.env.EXTENSION_DIR ?? import.meta.dirname);
const title = name.charAt(0).toUpperCase() + name.slice(1).replaceAll(/[-_]+/g, " ");

/** @type {Map<string, View>} */
const views = new Map();

function publish() {
  for (const view of views.values()) view.publish();
}

function file() {
  if (session.workspacePath) return join(session.workspacePath, "board.json");
  throw new CanvasError("no_storage", "This session has no folder in which to keep a board.");
}

/** @type {<Result>(edit: (board: Board) => Result) => Result} */
function change(edit) {
  try {
    return changeBoard(file(), edit);
  } finally {
    // The state is published after a failure too, which may be the first sign of a damaged file.
    publish();
  }
}

/** @type {Site} */
const site = {
  folder: new URL(".", import.meta.url),
  /** @returns {Shown} */
  state() {
    const { board, damage } = inspectBoard(file());
    return {
      title,
      damage,
      cards: board.cards.map((card) => ({ ...card, ask: asks.of(card.id) })),
    };
  },
  commands: {
    add: (input) => change((board) => addCards(board, input)),
    update: (input) => change((board) => updateCard(board, input)),
    remove: (input) => change((board) => removeCards(board, input)),
    restore: (input) => change((board) => restoreCard(board, input)),
    ask: (input) => asks.send(findCard(readBoard(file()), asFields(input).id)),
    refresh: publish,
    async "set-aside"() {
      const kept = setAside(file());
      publish();
      await session.log(`The damaged board is kept as ${kept}.`, { level: "warning" });
    },
  },
};

const canvas = createCanvas({
  id: "board",
  displayName: title,
  description: "A task board (to do, doing, done) for planning and tracking work with the person.",
  actions: boardActions(() => readBoard(file()), change),
  async open({ instanceId }) {
    const { damage } = inspectBoard(file());
    if (damage) await session.log(damage, { level: "error" });
    const view = views.get(instanceId) ?? (await serve(site));
    views.set(instanceId, view);
    return { url: view.url, title };
  },
  onClose({ instanceId }) {
    views.get(instanceId)?.close();
    views.delete(instanceId);
  },
});

const session = await joinSession({ canvases: [canvas] });
const asks = new Asks(session, publish);
