// Shows both sides of each clash in a merge, and lets the user choose or write the result.
import type { Author, MergeRegion } from "@sidebench/client";
import { count } from "@sidebench/client/display/words";
import { ClashSide } from "@sidebench/components";
import { useRef } from "react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { authorLabel, authorStyle } from "../../shared/authors/authors";
import { bothSides, linesOf, withLineEnd } from "../../shared/lib/clashes";
import type { Conflict, OpenFile } from "../../shared/open-files/open-file";
import { isResolved } from "../../shared/open-files/saving";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useTabFocus } from "../../shared/workspace/tab-hooks";
import { saveFile } from "./actions";

const CONTEXT_LINES = 3;

export function ConflictView({ file, conflict }: { file: OpenFile; conflict: Conflict }) {
  const { tabs } = useWorkspace();
  const { regions, choices, author } = conflict;
  const clashes = regions.filter((region) => region.kind === "conflict").length;
  const section = useRef<HTMLElement>(null);
  // The section takes the focus, not a button, so that keys typed just after saving choose nothing.
  useTabFocus(() => section.current?.focus(), { takeIfLost: true });

  const choose = (index: number) => (text: string) =>
    file.set({ conflict: { ...conflict, choices: { ...choices, [index]: text } } });

  function leaveWith(action: () => void) {
    action();
    tabs.activate(tabs.active);
  }

  return (
    <section className="conflict" aria-label="Conflict" tabIndex={-1} ref={section}>
      <header className="banner warning">
        <p role="alert">
          {author ? <AuthorName author={author} elsewhere /> : "Something"} changed the same lines
          in {count(clashes, "place")}. Everything else is merged, and nothing is saved yet.
        </p>
        <div className="buttons">
          <button className="button" onClick={() => leaveWith(() => file.set({ conflict: null }))}>
            Back to my text
          </button>
          <button
            className="button primary"
            disabled={!isResolved(conflict)}
            onClick={() => leaveWith(() => reportFailure(saveFile(file)))}
          >
            Save the result
          </button>
        </div>
      </header>
      <div className="regions">
        {regions.map((region, index) =>
          region.kind === "merged" ? (
            <Merged
              key={index}
              text={region.text}
              first={index === 0}
              last={index === regions.length - 1}
            />
          ) : (
            <Clash
              key={index}
              region={region}
              author={author}
              choice={choices[index]}
              choose={choose(index)}
            />
          ),
        )}
      </div>
    </section>
  );
}

function Merged({ text, first, last }: { text: string; first: boolean; last: boolean }) {
  const lines = linesOf(text);
  const from = first ? 0 : CONTEXT_LINES;
  const to = lines.length - (last ? 0 : CONTEXT_LINES);
  if (to - from < 4) return <pre className="merged">{lines.join("")}</pre>;
  return (
    <>
      <pre className="merged">{lines.slice(0, from).join("")}</pre>
      <details>
        <summary>{count(to - from, "merged line")}</summary>
        <pre className="merged">{lines.slice(from, to).join("")}</pre>
      </details>
      <pre className="merged">{lines.slice(to).join("")}</pre>
    </>
  );
}

interface ClashProps {
  region: Extract<MergeRegion, { kind: "conflict" }>;
  author: Author | null;
  choice: string | undefined;
  choose: (text: string) => void;
}

function Clash({ region, author, choice, choose }: ClashProps) {
  const { base, mine, theirs } = region;
  const options = {
    "Keep mine": mine,
    "Take theirs": theirs,
    "Keep both": bothSides(mine, theirs),
  };
  const endsLine = mine.endsWith("\n") || theirs.endsWith("\n");
  return (
    <div className="clash" role="group" aria-label="Clash">
      <div className="sides">
        <figure className="mine" aria-label="Yours">
          <figcaption>Yours, unsaved</figcaption>
          <ClashSide text={mine} />
        </figure>
        <figure aria-label="Theirs" style={author ? authorStyle(author) : undefined}>
          <figcaption>{author ? `${authorLabel(author, true)}, on disk` : "On disk"}</figcaption>
          <ClashSide text={theirs} />
        </figure>
      </div>
      {base !== "" && (
        <details>
          <summary>Before either change</summary>
          <pre>{base}</pre>
        </details>
      )}
      <div className="buttons">
        {Object.entries(options).map(([label, text]) => (
          <button
            key={label}
            className="button"
            aria-pressed={choice === text}
            onClick={() => choose(text)}
          >
            {label}
          </button>
        ))}
        {choice === undefined && (
          <span className="muted">Choose one, then edit it if you like.</span>
        )}
      </div>
      {choice !== undefined && (
        <textarea
          aria-label="Result"
          spellCheck={false}
          wrap="off"
          rows={Math.max(linesOf(choice).length, 1)}
          value={endsLine ? choice.replace(/\n$/, "") : choice}
          onChange={({ target }) => choose(endsLine ? withLineEnd(target.value) : target.value)}
        />
      )}
    </div>
  );
}
