// The box for a run's next prompt, with its options and the buttons that steer, queue or send it.
import { canBeSent, partToSend, type Draft, type Run } from "@sidebench/client";
import { stillOffered, valuesAhead } from "@sidebench/client/display/options";
import { canBeSteered, isLive } from "@sidebench/client/display/runs";
import type { ReactNode } from "react";
import { modKeyLabel, onModEnter } from "../base/keys";
import { OptionPickers } from "./OptionPickers";
import { PromptBox, type Drafting } from "./PromptBox";

interface Props extends Drafting {
  run: Run;
  placeholder?: string;
  /** If set, the draft may be empty, and this gives the send button's label from its usual one. */
  labelWithoutText?: (verb: string) => string;
  isSending: boolean;
  /** Why the last prompt was not sent. */
  failure: ReactNode;
  onSend: (draft: Draft, steer: boolean) => void;
}

export function FollowUpBox(props: Props) {
  const { run, placeholder, labelWithoutText, isSending, failure, onSend, ...drafting } = props;
  const { draft, update, abilities } = drafting;
  const options = abilities?.options ?? [];
  const chosen = abilities ? stillOffered(draft.options, options) : draft.options;
  const isReady = (canBeSent(draft) || labelWithoutText !== undefined) && !isSending;
  const canSteer = canBeSteered(run, abilities);
  const verb = isLive(run) ? "Queue" : "Send";

  function send(steer: boolean) {
    if (isReady) onSend(partToSend({ ...draft, options: chosen }, steer), steer);
  }

  return (
    <div className="follow-up" onKeyDown={onModEnter(({ shiftKey }) => send(shiftKey && canSteer))}>
      {failure}
      <PromptBox
        {...drafting}
        label="Follow-up"
        placeholder={placeholder ?? placeholderOf(run, canSteer)}
      />
      {canSteer && (
        <button
          className="button"
          title={`Put it into the turn that is under way (${modKeyLabel("Shift+Enter")})`}
          disabled={!isReady}
          onClick={() => send(true)}
        >
          Steer
        </button>
      )}
      <button
        className="button primary"
        title={`${isLive(run) ? "Send it when this turn has ended" : "Send it"} (${modKeyLabel("Enter")})`}
        disabled={!isReady}
        onClick={() => send(false)}
      >
        {labelWithoutText?.(verb) ?? verb}
      </button>
      <div className="pickers">
        <OptionPickers
          options={options}
          chosen={chosen}
          inForce={valuesAhead(run, options)}
          onChange={(options) => update((now) => ({ ...now, options }))}
        />
        {Object.keys(chosen).length > 0 && (
          <span className="muted">Changes with the next prompt that you {verb.toLowerCase()}.</span>
        )}
      </div>
    </div>
  );
}

function placeholderOf(run: Run, canSteer: boolean): string {
  if (canSteer) return "Steer this turn, or queue a follow-up";
  return `${isLive(run) ? "Queue a follow-up" : "Follow up"} (${modKeyLabel("Enter")})`;
}
