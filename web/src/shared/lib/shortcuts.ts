// The keyboard shortcuts. None is one that a browser keeps for itself, such as Ctrl+W.
import { isMac } from "@sidebench/components";

/** `Mod` is Ctrl, or ⌘ on a Mac. `Alt` is ⌃⌥ there, because ⌥ alone types characters. */
const SHORTCUTS = {
  open: ["Mod+P"],
  commands: ["Mod+Shift+P", "F1"],
  save: ["Mod+S"],
  saveAll: ["Mod+Shift+S"],
  files: ["Mod+Shift+E"],
  search: ["Mod+Shift+F"],
  git: ["Mod+Shift+G"],
  changes: ["Mod+Shift+H"],
  timeline: ["Alt+T"],
  review: ["Alt+R"],
  launch: ["Alt+A"],
  runs: ["Alt+L"],
  attention: ["Alt+I"],
  definitions: ["Alt+K"],
  schedules: ["Alt+S"],
  canvases: ["Alt+X"],
  companion: ["Alt+M"],
  day: ["Alt+Y"],
  brief: ["Alt+U"],
  request: ["Alt+P"],
  quote: ["Alt+Q"],
  cancel: ["Alt+C"],
  apply: ["Alt+J"],
  external: ["Alt+O"],
  history: ["Alt+H"],
  blame: ["Alt+B"],
  sidebar: ["Mod+B"],
  editor: ["Alt+E"],
  newFile: ["Alt+N"],
  close: ["Alt+W"],
  nextTab: ["Alt+]"],
  previousTab: ["Alt+["],
  diff: ["Alt+G"],
  preview: ["Alt+V"],
  wrap: ["Alt+Z"],
};

export type CommandId = keyof typeof SHORTCUTS;

export function shortcutLabel(id: CommandId): string {
  const [keys = ""] = SHORTCUTS[id];
  if (!isMac()) return keys.replace("Mod", "Ctrl");
  return keys.replace("Mod+", "⌘").replace("Shift+", "⇧").replace("Alt+", "⌃⌥");
}

export function withShortcut(title: string, id: CommandId): string {
  return `${title} (${shortcutLabel(id)})`;
}

type Keys = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

export function commandFor(event: Keys, mac = isMac()): CommandId | undefined {
  const { key, code, ctrlKey, metaKey, altKey, shiftKey } = event;
  if (mac ? ctrlKey !== altKey : metaKey) return undefined;
  // If the layout gives no Latin letter, the key's position is used.
  const position = { BracketLeft: "[", BracketRight: "]" }[code] ?? code.replace("Key", "");
  const name = /^[a-z[\]]$/i.test(key) ? key.toUpperCase() : position;
  const held = [(mac ? metaKey : ctrlKey) && "Mod", altKey && "Alt", shiftKey && "Shift"];
  const pressed = [...held.filter(Boolean), name].join("+");
  return (Object.keys(SHORTCUTS) as CommandId[]).find((id) => SHORTCUTS[id].includes(pressed));
}
