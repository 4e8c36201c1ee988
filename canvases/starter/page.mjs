// Draws the poll each time that the extension sends it, and posts the user's choice.
/** @import { Poll } from "./extension.mjs" */

/** @param {string} text */
function say(text) {
  document.querySelector("[role=status]")?.replaceChildren(text);
}

/** @param {string} option */
async function choose(option) {
  const response = await fetch("choose", { method: "POST", body: JSON.stringify(option) });
  if (!response.ok) say(await response.text());
}

/** @param {Poll} poll */
function draw({ question, options, chosen }) {
  // An agent wrote this text, so it is never set as HTML.
  const heading = Object.assign(document.createElement("h1"), { textContent: question });
  const buttons = options.map((option) =>
    Object.assign(document.createElement("button"), {
      textContent: option,
      ariaPressed: String(option === chosen),
      onclick: () => choose(option),
    }),
  );
  document.querySelector("main")?.replaceChildren(heading, ...buttons);
  say(chosen === undefined ? "A click makes a prompt for the agent." : `You chose: ${chosen}`);
}

const events = new EventSource("events");
events.onerror = () => say("This canvas is no longer connected.");
events.onmessage = (/** @type {MessageEvent<string>} */ { data }) => {
  /** @type {unknown} */
  const poll = JSON.parse(data);
  draw(/** @type {Poll} */ (poll));
};
