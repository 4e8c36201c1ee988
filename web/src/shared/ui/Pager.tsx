// Shows a long list of files a page at a time, for rows whose heights differ too much for `RowList`.
import { count, readable } from "@sidebench/client/display/words";
import { ChevronLeft, ChevronRight, type LucideIcon } from "lucide-react";
import { useState } from "react";
import { pagesOf, type Paged } from "../lib/pages";
import { IconButton } from "./IconButton";

export interface Page<File> {
  pages: File[][];
  index: number;
  shown: File[];
  turnTo: (index: number) => void;
}

/** The list may have shrunk, so a page past its end is its last page. */
export function pageAt<File>(pages: File[][], asked: number): Omit<Page<File>, "turnTo"> {
  const index = Math.min(asked, pages.length - 1);
  return { pages, index, shown: pages[index] ?? [] };
}

export function usePage<File extends Paged>(files: File[], size: number): Page<File> {
  const [asked, turnTo] = useState(0);
  return { ...pageAt(pagesOf(files, size), asked), turnTo };
}

interface Props {
  page: Page<Paged>;
  /** A click on an arrow leaves the focus where it is, for a list that has keys of its own. */
  leavesFocus?: boolean;
}

export function Pager({ page: { pages, index, turnTo }, leavesFocus }: Props) {
  if (pages.length === 1) return null;
  const labels: string[] = [];
  let total = 0;
  for (const files of pages) {
    labels.push(labelOf(files, total));
    total += files.length;
  }

  function arrow(icon: LucideIcon, label: string, to: number) {
    return (
      <IconButton
        icon={icon}
        label={label}
        aria-disabled={to < 0 || to >= labels.length}
        data-repeatable
        onMouseDown={(event) => leavesFocus && event.preventDefault()}
        onClick={() => turnTo(to)}
      />
    );
  }

  return (
    <nav className="pager" aria-label="Pages of files">
      {arrow(ChevronLeft, "Previous files", index - 1)}
      <select
        aria-label="Files shown"
        value={index}
        onChange={({ target }) => turnTo(Number(target.value))}
      >
        {labels.map((label, at) => (
          <option key={at} value={at}>
            {label}
          </option>
        ))}
      </select>
      {arrow(ChevronRight, "Next files", index + 1)}
      <span className="muted">{count(total, "file")}</span>
    </nav>
  );
}

const NUMBERS = new Intl.NumberFormat("en");

function labelOf(files: Paged[], before: number): string {
  const first = NUMBERS.format(before + 1);
  const path = readable(files[0]?.path ?? "");
  if (files.length === 1) return `${first}, ${path}`;
  return `${first}–${NUMBERS.format(before + files.length)}, from ${path}`;
}
