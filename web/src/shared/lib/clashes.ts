// Line helpers for resolving a clash, which never run two lines into one.

/** The lines of `text`, each with its line end. */
export function linesOf(text: string): string[] {
  return text === "" ? [] : text.split(/(?<=\n)/);
}

export function withLineEnd(text: string): string {
  return text === "" ? "" : `${text}\n`;
}

export function bothSides(mine: string, theirs: string): string {
  return (theirs === "" || mine.endsWith("\n") ? mine : withLineEnd(mine)) + theirs;
}

/** The line, from 1, at which `lines` first stand in `text`, whatever the line ends of either. */
export function lineOf(lines: string, text: string): number | undefined {
  const wanted = `\n${lines}`.replaceAll("\r", "");
  const whole = `\n${text}`.replaceAll("\r", "");
  const at = whole.indexOf(wanted);
  return at < 0 ? undefined : whole.slice(0, at).split("\n").length;
}
