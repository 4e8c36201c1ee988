// One draft comment. It is saved as it is typed, and removed if it is left empty.
import { isModKey, TextBox } from "@sidebench/components";
import { Trash2 } from "lucide-react";
import { useEffect, useRef, type KeyboardEvent } from "react";
import { useStoredText } from "../../shared/lib/stored";
import { IconButton } from "../../shared/ui/IconButton";
import type { PlacedComment } from "./comments";
import { textKey, type Comments } from "./use-comments";

export function CommentBox({ placed, comments }: { placed: PlacedComment; comments: Comments }) {
  const { draft, under } = placed;
  const [text, setText] = useStoredText(textKey(draft));
  const box = useRef<HTMLTextAreaElement>(null);
  const wanted = comments.editing === draft.id;
  useEffect(() => {
    const area = box.current;
    if (!wanted || !area || area === document.activeElement) return;
    area.focus();
    area.setSelectionRange(area.value.length, area.value.length);
  }, [wanted]);

  function onBlur() {
    comments.setEditing(null);
    if (text.trim() === "" && document.hasFocus()) comments.remove(draft);
  }

  const leave = () => box.current?.closest<HTMLElement>(".review")?.focus({ preventScroll: true });

  function onKeyDown(event: KeyboardEvent) {
    const { key, altKey } = event;
    if (key === "Escape" || isModKey(event, "Enter")) leave();
    else if (altKey && key === "ArrowDown") comments.move(placed, 1);
    else if (altKey && key === "ArrowUp") comments.move(placed, -1);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div className="comment">
      {!under && (
        <p className="muted clip">
          {draft.path}:{draft.line} is no longer in this review: <code>{draft.quote}</code>
        </p>
      )}
      <TextBox
        ref={box}
        aria-label={`Comment on ${draft.path}:${draft.line}`}
        placeholder="Comment for the agent. Escape keeps it as a draft."
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={onKeyDown}
        onFocus={() => comments.setEditing(draft.id)}
        onBlur={onBlur}
      />
      <IconButton
        icon={Trash2}
        label="Delete the comment"
        onClick={() => {
          leave();
          comments.remove(draft);
        }}
      />
    </div>
  );
}
