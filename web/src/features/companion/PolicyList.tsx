// One of the policy's lists: its entries, each of which can be removed, and a field that adds one.
import { X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { Form } from "../../shared/ui/Form";
import { IconButton } from "../../shared/ui/IconButton";
import { reportFailure } from "../../shared/ui/Toasts";
import { editPolicy } from "./consent";
import type { PolicyEdit } from "./policy";

interface Props {
  entries: { text: string; note?: string; removal: PolicyEdit }[];
  /** The field's name. */
  label: string;
  placeholder: string;
  addition: (text: string) => PolicyEdit;
  /** Shown before the field. */
  children?: ReactNode;
}

export function PolicyList({ entries, label, placeholder, addition, children }: Props) {
  const [typed, setTyped] = useState("");
  const [error, setError] = useState<Error | null>(null);

  function add() {
    const text = typed.trim();
    if (text === "") return;
    // The field is cleared at once, so that the next entry can be typed. A refused entry is put
    // back.
    setTyped("");
    setError(null);
    editPolicy(addition(text)).catch((refusal: Error) => {
      setError(refusal);
      setTyped((since) => since || text);
    });
  }

  return (
    <>
      <ul className="listing">
        {entries.map(({ text, note, removal }, index) => (
          <li key={index}>
            <span className="grow">
              <code>{text}</code> <span className="muted">{note}</span>
            </span>
            <IconButton
              icon={X}
              label={`Remove ${text}`}
              onClick={() => reportFailure(editPolicy(removal))}
            />
          </li>
        ))}
      </ul>
      <Form className="buttons addition" onSubmit={add}>
        {children}
        <input
          aria-label={label}
          placeholder={placeholder}
          spellCheck={false}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <button className="button" disabled={typed.trim() === ""}>
          Add
        </button>
      </Form>
      <ErrorMessage error={error} />
    </>
  );
}
