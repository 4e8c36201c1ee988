// A picker for each of an agent's options, such as its model, mode and effort.
import type { AgentOption, ChosenOptions } from "@sidebench/client";
import { optionsToOffer, stillOffered } from "@sidebench/client/display/options";

interface Props {
  options: AgentOption[];
  chosen: ChosenOptions;
  /** The values that hold if none is chosen. A launch has none: only its agent knows its defaults. */
  inForce?: ChosenOptions;
  onChange: (chosen: ChosenOptions) => void;
}

export function OptionPickers({ options, chosen, inForce, onChange }: Props) {
  const valid = stillOffered(chosen, options);

  function choose(id: string, value: string) {
    const next = { ...valid, [id]: value };
    if (value === (inForce?.[id] ?? "")) delete next[id];
    onChange(next);
  }

  return optionsToOffer(options).map(({ id, name, choices }) => {
    const value = valid[id] ?? inForce?.[id] ?? "";
    const shown = choices.find((choice) => choice.value === value);
    return (
      <label key={id} className={valid[id] === undefined ? "picker" : "picker changed"}>
        <span className="muted clip">{name}</span>
        <select
          aria-label={name}
          title={shown?.description ?? undefined}
          value={value}
          onChange={({ target }) => choose(id, target.value)}
        >
          {!inForce && <option value="">As usual</option>}
          {inForce && !shown && <option value={value}>{value}</option>}
          {choices.map((choice) => (
            <option key={choice.value} value={choice.value} title={choice.description ?? undefined}>
              {choice.name}
            </option>
          ))}
        </select>
      </label>
    );
  });
}
