// One field of an agent's question, with the control for its kind.
import type { QuestionField } from "@sidebench/client";
import { YES_OR_NO, type FieldEntry } from "@sidebench/client/display/questions";
import { useId } from "react";
import { TextBox } from "../base/TextBox";

interface Props {
  field: QuestionField;
  entry: FieldEntry;
  onChange: (entry: FieldEntry) => void;
}

export function QuestionFieldView({ field, entry, onChange }: Props) {
  const { kind, title, description, required } = field;
  const takesOne = kind === "one_of" || kind === "boolean";
  const Control = takesOne || kind === "any_of" ? Choices : TypedAnswer;
  return (
    <fieldset>
      <legend>
        <strong>{title}</strong> {required && <span className="muted">required</span>}
        {takesOne && !required && entry !== "" && (
          <button className="link" aria-label={`Clear ${title}`} onClick={() => onChange("")}>
            Clear
          </button>
        )}
      </legend>
      {description && <p className="muted as-typed">{description}</p>}
      <Control field={field} entry={entry} onChange={onChange} />
    </fieldset>
  );
}

function Choices({ field, entry, onChange }: Props) {
  const group = useId();
  const choices = field.kind === "boolean" ? YES_OR_NO : field.choices;
  const ticked = [entry].flat();

  function toggle(value: string) {
    if (field.kind !== "any_of") onChange(value);
    else if (ticked.includes(value)) onChange(ticked.filter((other) => other !== value));
    else onChange([...ticked, value]);
  }

  return (
    <div
      className={choices.some(({ description }) => description) ? "options described" : "options"}
    >
      {choices.map(({ value, name, description }, index) => (
        <label key={index}>
          <input
            type={field.kind === "any_of" ? "checkbox" : "radio"}
            name={group}
            checked={ticked.includes(value)}
            onChange={() => toggle(value)}
          />
          <span>
            {name} {description && <span className="muted">{description}</span>}
          </span>
        </label>
      ))}
    </div>
  );
}

function TypedAnswer({ field: { kind, title, secret }, entry, onChange }: Props) {
  const control = {
    "aria-label": title,
    value: String(entry),
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
  };
  if (secret) return <input type="password" autoComplete="off" {...control} />;
  // A number's own kind of input would drop what it cannot read.
  if (kind !== "text") return <input className="number" inputMode="decimal" {...control} />;
  return <TextBox {...control} />;
}
