// The playbooks to choose from, and a field of the right type for each argument.
import type { Agent, Definition, PlaybookArgument } from "@sidebench/client";
import { withoutPath } from "@sidebench/client/display/definitions";
import { useId } from "react";
import { scrollIntoViewRef } from "../../shared/lib/scroll-into-view";
import { defaultText, typedFor, type Task } from "./task";

interface ChoiceProps {
  playbooks: Definition[];
  chosen: Definition | undefined;
  onChoose: (name: string) => void;
}

export function PlaybookChoice({ playbooks, chosen, onChoose }: ChoiceProps) {
  const sorted = playbooks.toSorted((a, b) => Number(a.error !== null) - Number(b.error !== null));
  return (
    <div className="agents" role="radiogroup" aria-label="Playbook">
      {sorted.map((playbook) => {
        const { name, description, source, error } = playbook;
        return (
          <label
            key={name}
            ref={playbook === chosen ? scrollIntoViewRef : undefined}
            className={error === null ? undefined : "muted"}
          >
            <input
              type="radio"
              name="playbook"
              checked={playbook === chosen}
              disabled={error !== null}
              onChange={() => onChoose(name)}
            />
            <span className="name clip">{name}</span>{" "}
            {error === null ? (
              <span className="muted clip" title={description}>
                {source === "workspace" && "From this workspace. "}
                {description}
              </span>
            ) : (
              <span className="error-text clip" title={error}>
                {withoutPath(error)}
              </span>
            )}
          </label>
        );
      })}
    </div>
  );
}

interface FieldsProps {
  declared: PlaybookArgument[];
  typed: Task["args"];
  /** The agents to suggest for an argument that is called `agent`. */
  agents: Agent[];
  onChange: (typed: Task["args"]) => void;
}

export function ArgumentFields({ declared, typed, agents, onChange }: FieldsProps) {
  const agentNames = useId();
  if (declared.length === 0) return null;
  return (
    <div className="form-rows" role="group" aria-label="Arguments">
      {declared.map((argument) => {
        const { name, type, help } = argument;
        const text = typedFor(argument, typed);
        const usual = defaultText(argument);
        const set = (value: string) => onChange({ ...typed, [name]: value });
        return (
          <label key={name}>
            <code>{name}</code>
            <span className="controls">
              {type === "boolean" ? (
                <input
                  type="checkbox"
                  checked={(text || usual) === "true"}
                  onChange={({ target }) => set(String(target.checked))}
                />
              ) : (
                <input
                  type={type === "integer" ? "number" : "text"}
                  required={usual === null}
                  data-autofocus={usual === null || undefined}
                  placeholder={usual ?? "required"}
                  list={name === "agent" ? agentNames : undefined}
                  spellCheck={false}
                  value={text}
                  onChange={({ target }) => set(target.value)}
                />
              )}
              <span className="muted help">{help}</span>
            </span>
          </label>
        );
      })}
      <datalist id={agentNames}>
        {agents.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </div>
  );
}
