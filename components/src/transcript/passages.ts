// Splits an agent's text into short passages, because the last one is rendered again as text
// streams in.

export const MAX_PASSAGE = 6_000;

const FENCE = /^ {0,3}(`{3,20}(?!.*`)|~{3,20}(?!~))(.*)/;

/** Splits text so that each passage renders as Markdown the way it would in the whole. */
export function passagesOf(text: string): string[] {
  const passages: string[] = [];
  let start = 0;
  let reopened = "";
  while (reopened.length + text.length - start > MAX_PASSAGE) {
    const head = reopened + text.slice(start, start + MAX_PASSAGE - reopened.length);
    const { at, fence } = cutOf(head);
    passages.push(head.slice(0, at));
    start += at - reopened.length;
    reopened = fence && `${fence}\n`;
  }
  return [...passages, reopened + text.slice(start)];
}

/**
 * Finds where to split: between paragraphs, or else between lines. `fence` reopens a code block
 * that was split.
 */
function cutOf(head: string): { at: number; fence: string } {
  let at = 0;
  let paragraph = 0;
  let fence = "";
  let blank = false;
  for (const line of head.split("\n").slice(0, -1)) {
    if (!fence && blank && /^\S/.test(line)) paragraph = at;
    const [, marks = "", rest = ""] = FENCE.exec(line) ?? [];
    if (!fence) fence = marks;
    else if (marks.startsWith(fence) && rest.trim() === "") fence = "";
    blank = line.trim() === "";
    at += line.length + 1;
  }
  // A split in the first quarter is skipped, because it would leave a tiny passage.
  if (paragraph > head.length / 4) return { at: paragraph, fence: "" };
  if (at > head.length / 4) return { at, fence };
  return { at: head.length - Number(/[\ud800-\udbff]$/.test(head)), fence };
}

/** Whether Markdown nests so deeply that parsing or laying it out could stall the page. */
export function isTooDeeplyNested(text: string): boolean {
  return /^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){16}|[*_[]{100}/m.test(text);
}
