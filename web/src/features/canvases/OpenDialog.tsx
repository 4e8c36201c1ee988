// Chooses among an extension's canvases, and takes the input that one is opened with.
import { hasCode, type CanvasDeclaration } from "@sidebench/client";
import { asSentence, nameOfCanvas } from "@sidebench/client/display/canvases";
import { Collapsible, modKeyLabel, TextBox } from "@sidebench/components";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import type { ExtensionRef } from "../../shared/daemon/canvas-list";
import { submitOnModEnter } from "../../shared/lib/keys";
import { useStoredForm } from "../../shared/lib/stored-form";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { RadioList } from "../../shared/ui/RadioList";
import { RestoredNote } from "../../shared/ui/RestoredNote";
import { useWorkspace } from "../../shared/workspace/context";
import { fieldsOf, parseInput, takesInput } from "./input";

interface Props {
  extension: ExtensionRef;
  canvases: [CanvasDeclaration, ...CanvasDeclaration[]];
  close: () => void;
}

export function OpenDialog({ extension, canvases, close }: Props) {
  const workspace = useWorkspace();
  const name = `open-canvas:${extension.extension_id}:${extension.root}`;
  const form = useStoredForm(name, { canvasId: canvases[0].id, text: "" });
  const { canvasId, text } = form.values;
  const [cancelled] = useState(() => new AbortController());
  const canvas = canvases.find(({ id }) => id === canvasId) ?? canvases[0];
  const isChoice = canvases.length > 1;

  // The form stays open until the canvas answers, because it may refuse the input.
  const opening = useMutation({
    mutationFn: async () => {
      const input = takesInput(canvas) ? parseInput(text) : undefined;
      await workspace.canvases.open(
        { ...extension, canvas_id: canvas.id, input },
        cancelled.signal,
      );
    },
    onSuccess: () => {
      form.clear();
      close();
    },
  });

  function cancel() {
    cancelled.abort();
    close();
  }

  const options = canvases.map((each) => {
    return [each.id, { name: nameOfCanvas(each), about: each.description }] as const;
  });
  return (
    <Modal
      className="dialog open-canvas"
      aria-label="Open a canvas"
      onDismiss={cancel}
      keepOnClickAway
    >
      <Form onKeyDown={submitOnModEnter} onSubmit={() => !opening.isPending && opening.mutate()}>
        <h2>Open {isChoice ? `a canvas of ${extension.extension_id}` : nameOfCanvas(canvas)}</h2>
        {isChoice ? (
          <RadioList
            label="Canvas"
            options={Object.fromEntries(options)}
            value={canvas.id}
            onChange={(id) => {
              form.set({ canvasId: id });
              if (opening.isError) opening.reset();
            }}
          />
        ) : (
          canvas.description && <p className="muted">{canvas.description}</p>
        )}
        {takesInput(canvas) && (
          <>
            <TextBox
              aria-label="Input"
              placeholder="Input, as JSON (optional)"
              rows={3}
              spellCheck={false}
              value={text}
              onChange={({ target }) => form.set({ text: target.value })}
            />
            <Schema schema={canvas.inputSchema} />
          </>
        )}
        <ErrorMessage error={withoutSchema(opening.error)} />
        <DialogButtons onCancel={cancel}>
          <RestoredNote form={form} />
          <button
            className="button primary"
            title={modKeyLabel("Enter")}
            disabled={opening.isPending}
          >
            {opening.isPending ? "Opening…" : "Open"}
          </button>
        </DialogButtons>
      </Form>
    </Modal>
  );
}

/** Drops the hint from an input error. The hint is the schema, which the form already shows. */
function withoutSchema(error: Error | null): Error | null {
  return hasCode(error, "invalid_request") ? new Error(asSentence(error.message)) : error;
}

function Schema({ schema }: { schema: unknown }) {
  return (
    <div className="schema">
      <ul aria-label="Fields">
        {fieldsOf(schema).map(({ name, type, required, description }) => (
          <li key={name}>
            <code>{name}</code>
            <span className="muted">
              {[type, required && "required", description].filter(Boolean).join(" · ")}
            </span>
          </li>
        ))}
      </ul>
      <Collapsible summary="The whole schema">
        <pre className="output">{JSON.stringify(schema, null, 2)}</pre>
      </Collapsible>
    </div>
  );
}
