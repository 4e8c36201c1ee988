// A choice of one, as radio buttons in a column, each with a few words about it.
import { useId, type ReactNode } from "react";

export interface Option {
  name: string;
  about?: ReactNode;
  disabled?: boolean;
}

interface Props<Value extends string> {
  label: string;
  options: Partial<Record<Value, Option>>;
  /** Null until the user has chosen. */
  value: Value | null;
  onChange: (value: Value) => void;
}

export function RadioList<Value extends string>({ label, options, value, onChange }: Props<Value>) {
  const group = useId();
  return (
    <div className="agents options" role="radiogroup" aria-label={label}>
      {(Object.entries(options) as [Value, Option][]).map(([option, { name, about, disabled }]) => (
        <label key={option} className={disabled ? "muted" : undefined}>
          <input
            type="radio"
            name={group}
            checked={option === value}
            disabled={disabled}
            onChange={() => onChange(option)}
          />
          <span className="name">{name}</span> <span className="muted">{about}</span>
        </label>
      ))}
    </div>
  );
}
