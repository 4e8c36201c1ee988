// The icon for an attention item's kind. It has a colour only while the item is open.
import type { AttentionItem } from "@sidebench/client";
import {
  ArchiveRestore,
  Bell,
  BellOff,
  CalendarX,
  CircleAlert,
  FileX,
  FolderOutput,
  GitCompareArrows,
  Hand,
  Hourglass,
  ListX,
  Merge,
  MessageCircleQuestion,
  MessageSquareShare,
  Scissors,
  SkipForward,
  type LucideIcon,
} from "lucide-react";

const ICONS: Record<string, LucideIcon> = {
  permission: Hand,
  question: MessageCircleQuestion,
  conflict: GitCompareArrows,
  dropped_lines: ListX,
  destroyed: FileX,
  stash_taken: ArchiveRestore,
  left_worktree: FolderOutput,
  files_skipped: SkipForward,
  joined: Merge,
  history_trimmed: Scissors,
  failed: CircleAlert,
  stuck: Hourglass,
  schedule_failing: CalendarX,
  canvas_prompt: MessageSquareShare,
  notify_failed: BellOff,
};

export function KindIcon({ item: { kind, state } }: { item: AttentionItem }) {
  const Icon = ICONS[kind] ?? Bell;
  const tone = kind === "failed" || kind === "schedule_failing" ? "error-text" : "warning-text";
  return <Icon size={14} className={state === "open" ? tone : "faint"} />;
}
