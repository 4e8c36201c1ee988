// No menu offers a command that the pairing cannot use.
import { expect, test } from "vitest";
import manifest from "../package.json";

const { commands, menus, viewsWelcome } = manifest.contributes;
const NEEDS_LAUNCH = /launch|schedule|definition|rollBack/i;
/** A title with an ellipsis asks first, as each mutation does. These two are the exceptions. */
const LOCAL = "sidebench.discardDraft";
const SILENT = "sidebench.copyDefinition";
const mutating = commands.filter(
  ({ command, title }) => (title.endsWith("…") && command !== LOCAL) || command === SILENT,
);

test.each(mutating)(
  "$command is hidden without its scope, in the palette and in every menu",
  ({ command }) => {
    const scope = NEEDS_LAUNCH.test(command) ? "sidebench.canLaunch" : "sidebench.canSteer";
    const entries = [
      ...Object.values(menus)
        .flat()
        .filter((entry) => entry.command === command),
      ...viewsWelcome.filter(({ contents }) => contents.includes(`(command:${command})`)),
    ];
    expect(menus.commandPalette.map((entry) => entry.command)).toContain(command);
    for (const { when } of entries) {
      if (when !== "false") expect(when.split(" && ")).toContain(scope);
    }
  },
);
