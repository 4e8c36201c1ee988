// Shows both sides of each clash in a merge, and lets the user choose or write the result.
import type { Author } from "@sidebench/client";
import { count } from "@sidebench/client/display/words";
import { ClashSide } from "@sidebench/components";
import { authorStyle } from "../../shared/authors/authors";
import {
  linesOf,
  onlyTouches,
  optionsFor,
  withLineEnd,
  type ClashRegion,
  type Merge,
} from "../../shared/lib/clashes";

const CONTEXT_LINES = 3;

interface Sides {
  captions: { mine: string; theirs: string };
  /** The author of the other side, if known. */
  author: Author | null;
}

interface Props extends Merge, Sides {
  onChoose: (index: number, text: string) => void;
}

export function MergeRegions({ regions, choices, onChoose, ...sides }: Props) {
  return (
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
            {...sides}
            region={region}
            choice={choices[index]}
            choose={(text) => onChoose(index, text)}
          />
        ),
      )}
    </div>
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

interface ClashProps extends Sides {
  region: ClashRegion;
  choice: string | undefined;
  choose: (text: string) => void;
}

function Clash({ region, captions, author, choice, choose }: ClashProps) {
  const { base, mine, theirs } = region;
  const endsLine = mine.endsWith("\n") || theirs.endsWith("\n");
  return (
    <div className="clash" role="group" aria-label="Clash">
      <div className="sides">
        <figure className="mine" aria-label="Yours">
          <figcaption>{captions.mine}</figcaption>
          <ClashSide text={mine} />
        </figure>
        <figure aria-label="Theirs" style={author ? authorStyle(author) : undefined}>
          <figcaption>{captions.theirs}</figcaption>
          <ClashSide text={theirs} />
        </figure>
      </div>
      {onlyTouches(region) && choice === undefined && (
        <figure className="joined" aria-label="Both">
          <figcaption>With both changes</figcaption>
          <ClashSide text={region.joined} />
        </figure>
      )}
      {base !== "" && (
        <details>
          <summary>Before either change</summary>
          <pre>{base}</pre>
        </details>
      )}
      <div className="buttons">
        {Object.entries(optionsFor(region)).map(([label, text]) => (
          <button
            key={label}
            type="button"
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
