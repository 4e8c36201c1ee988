// Writes why a line is as it is as a hover's Markdown, in which others' words stay text.
import type { Why } from "@sidebench/client";
import { describeWhy } from "@sidebench/client/display/why";

export function whyMarkdown(why: Why): string {
  const blocks: string[] = [];
  for (const { label, quote } of describeWhy(why)) {
    const heading = literal(label.replace(/\s+/g, " ").trim());
    blocks.push(blocks.length === 0 ? `**${heading}**` : heading);
    if (quote) blocks.push(quote.split("\n").map(quotedLine).join("  \n"));
  }
  return blocks.join("\n\n");
}

/** An indent would start a block of code, which shows the escapes. */
function quotedLine(line: string): string {
  return `> ${literal(line).replace(/^\s+/, (indent) => "&nbsp;".repeat(indent.length))}`;
}

/** Escapes all punctuation. VS Code's `appendText` escapes less, and leaves addresses as links. */
function literal(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, "\\$&");
}
