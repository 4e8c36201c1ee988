// An agent's options for a launch, or the button that asks an agent that has never run for them.
import type { Abilities, ChosenOptions } from "@sidebench/client";
import { OptionPickers } from "./OptionPickers";

interface Props {
  agent: string;
  abilities: Abilities | null;
  chosen: ChosenOptions;
  onChange: (chosen: ChosenOptions) => void;
  isAsking: boolean;
  onAsk: () => void;
}

export function LaunchOptions({ agent, abilities, chosen, onChange, isAsking, onAsk }: Props) {
  return (
    <div className="pickers">
      {abilities ? (
        <OptionPickers options={abilities.options} chosen={chosen} onChange={onChange} />
      ) : (
        <>
          <button type="button" className="button wraps" disabled={isAsking} onClick={onAsk}>
            {isAsking ? `Asking ${agent}…` : `Ask ${agent} what it offers`}
          </button>
          <span className="muted">Starts it, without a prompt, for its models and commands.</span>
        </>
      )}
    </div>
  );
}
