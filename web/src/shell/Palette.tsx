// Quick open and the command palette: one box, whose first character chooses what it lists.
import { useEffect, useRef, useState, type KeyboardEvent } from "react";
import { Modal } from "../shared/ui/Modal";
import { reportFailure } from "../shared/ui/Toasts";
import { useLayout } from "../shared/workspace/layout";
import { usePaletteResults, type Choice } from "./palette-choices";
import { parseQuery } from "./palette-query";

function close(): void {
  useLayout.setState({ palette: null });
}

function choose(choice: Choice): void {
  close();
  // The choice runs after the dialog has restored the focus, so that the choice can take it.
  setTimeout(() => reportFailure(choice.run()));
}

export function Palette() {
  const text = useLayout((layout) => layout.palette);
  return text === null ? null : <OpenPalette text={text} />;
}

function OpenPalette({ text }: { text: string }) {
  const { choices, hint, stale = false } = usePaletteResults(parseQuery(text));
  const [cursor, setCursor] = useState(0);
  // Enter waits for the answer to what was typed, so that fast typing opens the right file.
  const [entered, setEntered] = useState(false);
  const input = useRef<HTMLInputElement>(null);
  const index = Math.min(cursor, choices.length - 1);
  const current = choices[index];

  useEffect(() => {
    input.current?.setSelectionRange(input.current.value.length, input.current.value.length);
  }, []);
  useEffect(() => {
    document.getElementById(`choice-${index}`)?.scrollIntoView({ block: "nearest" });
  }, [index]);
  useEffect(() => {
    if (!entered || stale) return;
    setEntered(false);
    if (current) choose(current);
  }, [entered, stale, current]);

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setCursor((index + step + choices.length) % choices.length || 0);
    else if (event.key === "Enter" && !event.nativeEvent.isComposing) setEntered(true);
    else return;
    event.preventDefault();
  }

  return (
    <Modal className="palette" aria-label="Palette" onDismiss={close}>
      <input
        ref={input}
        role="combobox"
        aria-label="File or command"
        aria-expanded
        aria-controls="choices"
        aria-activedescendant={current && `choice-${index}`}
        placeholder="File name, name:line, > for commands, # for runs, @ for workspaces"
        spellCheck={false}
        value={text}
        onKeyDown={onKeyDown}
        onChange={(event) => {
          useLayout.setState({ palette: event.target.value });
          setCursor(0);
          setEntered(false);
        }}
      />
      <div id="choices" role="listbox" aria-label="Choices">
        {choices.map((choice, at) => (
          <div
            key={choice.key}
            id={`choice-${at}`}
            role="option"
            aria-selected={at === index}
            onClick={() => choose(choice)}
          >
            {choice.label}
            {choice.keys && <kbd>{choice.keys}</kbd>}
          </div>
        ))}
      </div>
      {choices.length === 0 && !stale && <p className="empty">{hint}</p>}
    </Modal>
  );
}
