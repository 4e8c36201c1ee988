// The list of completions. It never takes the focus, so typing goes on in the prompt.
import { readable } from "@sidebench/client/display/words";
import type { Completion } from "./use-completion";

interface Props {
  id: string;
  completions: Completion[];
  active: number;
  onChoose: (completion: Completion) => void;
}

function keepInSight(row: HTMLElement | null): void {
  row?.scrollIntoView({ block: "nearest" });
}

export function Completions({ id, completions, active, onChoose }: Props) {
  return (
    <ul
      id={id}
      className="completions"
      role="listbox"
      aria-label="Completions"
      onMouseDown={(event) => event.preventDefault()}
    >
      {completions.map((completion, index) => (
        <li
          key={index}
          id={`${id}-${index}`}
          ref={index === active ? keepInSight : undefined}
          role="option"
          aria-selected={index === active}
          onClick={() => onChoose(completion)}
        >
          <code className="clip">{readable(completion.label)}</code>{" "}
          <span className="muted clip grow">{readable(completion.detail)}</span>
        </li>
      ))}
    </ul>
  );
}
