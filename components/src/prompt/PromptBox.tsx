// The box in which a prompt is written: its text with completion, and its attachments.
import { withAdded, type Abilities, type Draft } from "@sidebench/client";
import { IMAGE_TYPES } from "@sidebench/client/display/attachments";
import { endOfReplaced, type Stem } from "@sidebench/client/display/completion";
import { ImagePlus } from "lucide-react";
import {
  useId,
  useLayoutEffect,
  useRef,
  useState,
  type ClipboardEvent,
  type DragEvent,
} from "react";
import { TextBox } from "../base/TextBox";
import { Completions } from "./Completions";
import { DraftAttachments } from "./DraftAttachments";
import { pastedFiles, readImages } from "./images";
import { useCompletion, type FindFiles } from "./use-completion";

/** A draft that the host keeps, and what its agent can do with it. */
export interface Drafting {
  draft: Draft;
  /** It takes a function, because the draft may change while an image is being read. */
  update: (change: (draft: Draft) => Draft) => void;
  /** Null until the agent has declared them. */
  abilities: Abilities | null;
  findFiles: FindFiles;
}

interface Props extends Drafting {
  label: string;
  placeholder: string;
  rows?: number;
}

function whyNoImages(abilities: Abilities | null): string | null {
  if (!abilities) return "This agent has not said yet whether it takes images.";
  return abilities.images ? null : "This agent takes no images.";
}

export function PromptBox(props: Props) {
  const { draft, update, abilities, findFiles, label, placeholder, rows = 1 } = props;
  const area = useRef<HTMLTextAreaElement>(null);
  const listId = useId();
  const [refusals, setRefusals] = useState<string[]>([]);
  const sources = { commands: abilities?.commands ?? [], findFiles };
  const completion = useCompletion(draft.text, sources, insert);
  const isCompleting = completion.completions.length > 0;
  const noImages = whyNoImages(abilities);
  // A launch form keeps its images when another agent is chosen.
  const problems = abilities && noImages && draft.images.length > 0 ? [noImages] : refusals;

  // Typing goes on at the end of a kept text, and not before it.
  useLayoutEffect(() => {
    const end = area.current?.value.length ?? 0;
    area.current?.setSelectionRange(end, end);
  }, []);

  function change(changed: Partial<Draft>) {
    setRefusals([]);
    update((now) => ({ ...now, ...changed }));
  }

  function insert(stem: Stem, text: string) {
    if (!area.current) return;
    area.current.setRangeText(`${text} `, stem.start, endOfReplaced(draft.text, stem, text), "end");
    change({ text: area.current.value });
  }

  async function attach(files: File[]) {
    area.current?.focus();
    if (noImages) return setRefusals([noImages]);
    const { images, refusals } = await readImages(files, draft.images.length);
    setRefusals(refusals);
    update((now) => withAdded(now, { images }));
  }

  function take(event: ClipboardEvent | DragEvent, files: File[]) {
    if (files.length === 0) return;
    event.preventDefault();
    void attach(files);
  }

  return (
    <div
      className="prompt-box"
      onDragOver={(event) => event.dataTransfer.types.includes("Files") && event.preventDefault()}
      onDrop={(event) => take(event, [...event.dataTransfer.files])}
    >
      <DraftAttachments
        draft={draft}
        onChange={(changed) => {
          change(changed);
          area.current?.focus();
        }}
      />
      {problems.length > 0 && (
        <p className="error-text" role="alert">
          {problems.join(" ")}
        </p>
      )}
      <div className="typing">
        <TextBox
          ref={area}
          aria-label={label}
          aria-autocomplete="list"
          aria-controls={isCompleting ? listId : undefined}
          aria-activedescendant={isCompleting ? `${listId}-${completion.active}` : undefined}
          placeholder={placeholder}
          rows={rows}
          data-autofocus
          value={draft.text}
          onChange={({ target }) => {
            change({ text: target.value });
            completion.onTyped(target);
          }}
          onSelect={({ currentTarget }) => completion.onCaretMoved(currentTarget)}
          onKeyDown={completion.onKeyDown}
          onBlur={completion.close}
          onPaste={(event) => take(event, pastedFiles(event.clipboardData))}
        />
        {!noImages && <ChooseImages onChoose={(files) => void attach(files)} />}
        {isCompleting && (
          <Completions
            id={listId}
            completions={completion.completions}
            active={completion.active}
            onChoose={completion.choose}
          />
        )}
      </div>
    </div>
  );
}

function ChooseImages({ onChoose }: { onChoose: (files: File[]) => void }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button
        type="button"
        className="icon-button"
        aria-label="Attach images"
        title="Attach images. You can also paste or drop them."
        onClick={() => input.current?.click()}
      >
        <ImagePlus size={16} strokeWidth={1.75} />
      </button>
      <input
        ref={input}
        type="file"
        accept={IMAGE_TYPES.join()}
        multiple
        hidden
        onChange={({ target }) => {
          onChoose([...(target.files ?? [])]);
          // Choosing the same file again would otherwise be no change.
          target.value = "";
        }}
      />
    </>
  );
}
