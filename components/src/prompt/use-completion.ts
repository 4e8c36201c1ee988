// The completions for the word at a prompt's caret, and the keys that choose among them.
import type { AgentCommand } from "@sidebench/client";
import {
  commandsMatching,
  mentionOf,
  stemAt,
  type Stem,
} from "@sidebench/client/display/completion";
import { useEffect, useEffectEvent, useState, type KeyboardEvent } from "react";

export type FindFiles = (query: string) => Promise<string[]>;

export interface Completion {
  /** What takes the place of the word. */
  text: string;
  label: string;
  detail: string;
}

interface Sources {
  commands: AgentCommand[];
  findFiles: FindFiles;
}

function ofCommand({ name, hint, description }: AgentCommand): Completion {
  return { text: `/${name}`, label: hint ? `/${name} ${hint}` : `/${name}`, detail: description };
}

function ofPath(path: string): Completion {
  const slash = path.lastIndexOf("/");
  const folder = path.slice(0, Math.max(slash, 0));
  return { text: mentionOf(path), label: path.slice(slash + 1), detail: folder };
}

/** The last answer stays while the next is on its way, so that the list does not flicker. */
function useFoundFiles(query: string | null, findFiles: FindFiles) {
  const [found, setFound] = useState<{ query: string; paths: string[] } | null>(null);
  const find = useEffectEvent(findFiles);
  useEffect(() => {
    if (query === null) return setFound(null);
    let isWanted = true;
    // A failure only means no completions: a path can still be typed in full.
    void find(query)
      .catch(() => [])
      .then((paths) => isWanted && setFound({ query, paths }));
    return () => void (isWanted = false);
  }, [query]);
  return found;
}

/** `insert` puts a completion's text in the place of the stem. */
export function useCompletion(
  text: string,
  { commands, findFiles }: Sources,
  insert: (stem: Stem, text: string) => void,
) {
  /** Where the last key was typed. The list is closed once the caret or the text has moved on. */
  const [typed, setTyped] = useState<{ text: string; caret: number } | null>(null);
  const [position, setPosition] = useState(0);
  const stem = typed?.text === text ? stemAt(text, typed.caret) : null;
  const found = useFoundFiles(stem?.kind === "file" ? stem.query : null, findFiles);

  let completions: Completion[] = [];
  if (stem?.kind === "command") completions = commandsMatching(commands, stem.query).map(ofCommand);
  if (stem?.kind === "file") completions = found?.paths.map(ofPath) ?? [];
  const active = Math.min(position, completions.length - 1);
  const close = () => setTyped(null);

  function choose(completion: Completion | undefined) {
    if (stem && completion) insert(stem, completion.text);
    close();
  }

  function onKeyDown(event: KeyboardEvent) {
    const { key, ctrlKey, metaKey, altKey, shiftKey, nativeEvent } = event;
    if (completions.length === 0 || nativeEvent.isComposing) return;
    if (ctrlKey || metaKey || altKey || shiftKey) return;
    if (key === "ArrowDown" || key === "ArrowUp") {
      const step = key === "ArrowDown" ? 1 : completions.length - 1;
      setPosition((active + step) % completions.length);
    } else if (key === "Enter" || key === "Tab") {
      // The paths of an earlier query must not be chosen unseen.
      if (stem?.kind === "command" || found?.query === stem?.query) choose(completions[active]);
    } else if (key === "Escape") {
      close();
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  function onTyped({ value, selectionEnd }: HTMLTextAreaElement) {
    setTyped({ text: value, caret: selectionEnd });
    setPosition(0);
  }

  function onCaretMoved({ value, selectionEnd }: HTMLTextAreaElement) {
    setTyped((last) => (last?.text === value && last.caret !== selectionEnd ? null : last));
  }

  return { completions, active, choose, close, onKeyDown, onTyped, onCaretMoved };
}
