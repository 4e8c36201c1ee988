// The images and selections that wait to go with a prompt, each with a button that removes it.
import type { Draft } from "@sidebench/client";
import { linesLabel } from "@sidebench/client/display/attachments";
import { TextQuote, X } from "lucide-react";
import { Picture } from "../base/Picture";

interface Props {
  draft: Draft;
  onChange: (change: Partial<Draft>) => void;
}

const TOOLTIP_CHARACTERS = 500;

export function DraftAttachments({ draft: { images, selections }, onChange }: Props) {
  if (images.length + selections.length === 0) return null;
  return (
    <ul className="attachments" aria-label="Attachments">
      {images.map((image, index) => (
        <li key={`image ${index}`} className="thumbnail">
          <Picture {...image} />
          <Remove
            name={image.name}
            onClick={() => onChange({ images: images.toSpliced(index, 1) })}
          />
        </li>
      ))}
      {selections.map((selection, index) => (
        <li key={index} className="quoted" title={selection.text.slice(0, TOOLTIP_CHARACTERS)}>
          <TextQuote size={13} />
          <code className="clip">{linesLabel(selection)}</code>
          <Remove
            name={linesLabel(selection)}
            onClick={() => onChange({ selections: selections.toSpliced(index, 1) })}
          />
        </li>
      ))}
    </ul>
  );
}

function Remove({ name, onClick }: { name: string; onClick: () => void }) {
  const label = `Remove ${name}`;
  return (
    <button type="button" className="remove" aria-label={label} title={label} onClick={onClick}>
      <X size={12} />
    </button>
  );
}
