// A save's conflict, in place of the file's editor.
import { authorLabel } from "@sidebench/client/display/authors";
import { count } from "@sidebench/client/display/words";
import { useRef } from "react";
import { useStore } from "zustand";
import { AuthorName } from "../../shared/authors/AuthorName";
import { clashesOf, joinedChoices, onlyTouches, resultOf } from "../../shared/lib/clashes";
import type { Conflict, OpenFile } from "../../shared/open-files/open-file";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useTabFocus } from "../../shared/workspace/tab-hooks";
import { leaveConflict, saveFile } from "./actions";
import { conversionLabel } from "./formats";
import { MergeRegions } from "./MergeRegions";

export function ConflictView({ file, conflict }: { file: OpenFile; conflict: Conflict }) {
  const { tabs } = useWorkspace();
  const { regions, choices, author } = conflict;
  const conversion = useStore(file.store, (state) => state.conversion);
  const clashes = clashesOf(regions);
  const allTouch = clashes.every(onlyTouches);
  const offersBoth = allTouch && Object.keys(choices).length === 0;
  const section = useRef<HTMLElement>(null);
  // The section takes the focus, not a button, so that keys typed just after saving choose nothing.
  useTabFocus(() => section.current?.focus(), { takeIfLost: true });

  function choose(more: Conflict["choices"]) {
    file.set({ conflict: { ...conflict, choices: { ...choices, ...more } } });
  }

  function save() {
    if (offersBoth) choose(joinedChoices(regions));
    reportFailure(saveFile(file));
    tabs.activate(tabs.active);
  }

  async function goBack() {
    await leaveConflict(file);
    tabs.activate(tabs.active);
  }

  return (
    <section className="conflict" aria-label="Conflict" tabIndex={-1} ref={section}>
      <header className="banner warning">
        <p role="alert">
          {author ? <AuthorName author={author} /> : "Something"} changed{" "}
          {allTouch ? "the lines next to yours" : "the same lines"} in{" "}
          {count(clashes.length, "place")}
          {author?.kind === "person" && ", outside this tab"}.{" "}
          {allTouch
            ? "Check that both changes work together. Nothing"
            : "Everything else is merged, and nothing"}{" "}
          is saved yet.
          {conversion && ` The result will be saved with ${conversionLabel(conversion)}.`}
        </p>
        <div className="buttons">
          <button
            className="button primary"
            disabled={!offersBoth && resultOf(conflict) === null}
            onClick={save}
          >
            {offersBoth ? "Keep both and save" : "Save the result"}
          </button>
          <button className="button" onClick={() => reportFailure(goBack())}>
            Back to my text
          </button>
        </div>
      </header>
      <MergeRegions
        regions={regions}
        choices={choices}
        author={author}
        captions={{
          mine: "Yours, unsaved",
          theirs: author ? `${authorLabel(author)}, on disk` : "On disk",
        }}
        onChoose={(index, text) => choose({ [index]: text })}
      />
    </section>
  );
}
