// A poll: an agent puts a question, and the user's click goes back to it as a prompt. After a
// change, `sidebench canvas reload` starts it again. Print with `session.log`, since standard
// output carries the protocol.
import { basename } from "node:path";
import { CanvasError, createCanvas, joinSession } from "@github/copilot-sdk/extension";
import { serve } from "./server.mjs";

/** @typedef {{ question: string, options: string[], chosen?: string }} Poll */

const name = basename(process.env.EXTENSION_DIR ?? import.meta.dirname);
/** @type {Map<string, import("./server.mjs").View>} The open instances, which share one poll. */
const views = new Map();
/** @type {Poll} */
let poll = {
  question: "What should the agent do first?",
  options: ["Explain this project", "Ask me a question on this canvas"],
};

/** @param {Poll} next */
function show(next) {
  poll = next;
  for (const view of views.values()) view.publish();
}

/** @param {unknown} option What the page posted. */
async function choose(option) {
  const chosen = poll.options.find((offered) => offered === option);
  if (chosen === undefined) throw new CanvasError("unknown_option", "That is no longer on offer.");
  show({ ...poll, chosen });
  await session.send({ prompt: `${poll.question}\nI chose: ${chosen}` });
}

const canvas = createCanvas({
  id: "poll",
  displayName: name,
  description: "Puts a question to the person, who answers with a click.",
  actions: [
    {
      name: "ask",
      description: "Shows a question. The answer comes later, as a prompt.",
      inputSchema: {
        type: "object",
        properties: {
          question: { type: "string" },
          options: { type: "array", items: { type: "string" } },
        },
        required: ["question", "options"],
        additionalProperties: false,
      },
      handler({ input }) {
        // The host has already checked the input against the schema, unless there is no input.
        const asked = /** @type {Poll | undefined} */ (input);
        if (!asked || new Set(asked.options).size < 2) {
          throw new CanvasError("no_choice", "Give at least two different options.");
        }
        show(asked);
        return { shown: true };
      },
    },
  ],
  async open({ instanceId }) {
    const site = { folder: new URL(".", import.meta.url), state: () => poll, commands: { choose } };
    const view = views.get(instanceId) ?? (await serve(site));
    views.set(instanceId, view);
    await session.log(`Opened ${instanceId}.`);
    return { url: view.url, title: name };
  },
  onClose({ instanceId }) {
    views.get(instanceId)?.close();
    views.delete(instanceId);
  },
});

const session = await joinSession({ canvases: [canvas] });
