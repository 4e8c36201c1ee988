// Shows a program's output. Very long output is cut to its end.
import { withoutEscapes } from "@sidebench/client/display/terminal";
import { count } from "@sidebench/client/display/words";

const MAX_CHARACTERS = 50_000;

export function Output({ label, text }: { label: string; text: string }) {
  const hidden = text.length - MAX_CHARACTERS;
  return (
    <pre className="output" role="group" aria-label={label} tabIndex={0}>
      {hidden > 0 && (
        <i>
          {count(hidden, "earlier character")} not shown.{"\n"}
        </i>
      )}
      {withoutEscapes(text.slice(-MAX_CHARACTERS)).trimEnd()}
    </pre>
  );
}
