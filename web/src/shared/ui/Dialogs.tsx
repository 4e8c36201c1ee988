// Questions that the user must answer before an action goes on.
import { useMutation } from "@tanstack/react-query";
import { Fragment, useEffect, useRef, useState, type ReactNode } from "react";
import { create } from "zustand";
import { ErrorMessage } from "./ErrorMessage";
import { DialogButtons, Form } from "./Form";
import { Modal } from "./Modal";

const useDialog = create(() => ({ dialog: null as ReactNode }));

let opened = 0;

export function Dialogs() {
  return useDialog().dialog;
}

/** `close` closes only this dialog, since its work may end after the user has opened another. */
export function showDialog(render: (close: () => void) => ReactNode): void {
  const key = ++opened;
  const close = () => {
    if (key === opened) useDialog.setState({ dialog: null });
  };
  useDialog.setState({ dialog: <Fragment key={key}>{render(close)}</Fragment> });
}

interface Question<Choice extends string> {
  title: string;
  detail: string;
  /** The buttons. The first is the default. */
  choices: Choice[];
  danger?: NoInfer<Choice>;
  /** Focuses no button, so that pressing the same key twice cannot answer. */
  noDefault?: boolean;
}

/** Resolves to the choice made, or to null if the user cancels. */
export function ask<Choice extends string>(question: Question<Choice>): Promise<Choice | null> {
  const { title, detail, choices, danger, noDefault } = question;
  return new Promise((resolve) =>
    showDialog((close) => {
      const answer = (choice: Choice | null) => () => {
        close();
        resolve(choice);
      };
      return (
        <Modal className="dialog" role="alertdialog" aria-label={title} onDismiss={answer(null)}>
          <div tabIndex={noDefault ? -1 : undefined} data-autofocus={noDefault}>
            <h2>{title}</h2>
            <p>{detail}</p>
            <DialogButtons onCancel={answer(null)}>
              {choices.map((choice) => (
                <button
                  key={choice}
                  className={choice === danger ? "button danger" : "button primary"}
                  onClick={answer(choice)}
                >
                  {choice}
                </button>
              ))}
            </DialogButtons>
          </div>
        </Modal>
      );
    }),
  );
}

interface PathRequest {
  title: string;
  action: string;
  initial: string;
  /** If this fails, the dialog stays open and shows why. */
  submit: (path: string) => Promise<unknown>;
}

/** Resolves to the path once `submit` has accepted it, or to null if the user cancels. */
export function askForPath(request: PathRequest): Promise<string | null> {
  return new Promise((resolve) =>
    showDialog((close) => {
      const done = (path: string | null) => {
        close();
        resolve(path);
      };
      return <PathDialog {...request} done={done} />;
    }),
  );
}

function PathDialog(props: PathRequest & { done: (path: string | null) => void }) {
  const { title, action, initial, submit, done } = props;
  const [path, setPath] = useState(initial);
  const input = useRef<HTMLInputElement>(null);
  const sending = useMutation({ mutationFn: submit, onSuccess: (_, sent) => done(sent) });

  useEffect(() => {
    // Select the name without its extension, which is the part that people change.
    const start = initial.lastIndexOf("/") + 1;
    const dot = initial.lastIndexOf(".");
    input.current?.setSelectionRange(start, dot > start ? dot : initial.length);
  }, [initial]);

  return (
    <Modal className="dialog" aria-label={title} onDismiss={() => done(null)}>
      <Form onSubmit={() => sending.mutate(path)}>
        <h2>{title}</h2>
        <input
          ref={input}
          aria-label="Path"
          placeholder="Path from the workspace root"
          spellCheck={false}
          value={path}
          onChange={(event) => setPath(event.target.value)}
        />
        <ErrorMessage error={sending.error} />
        <DialogButtons onCancel={() => done(null)}>
          <button
            className="button primary"
            disabled={path === initial || path === "" || sending.isPending}
          >
            {action}
          </button>
        </DialogButtons>
      </Form>
    </Modal>
  );
}
