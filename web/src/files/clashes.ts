// Puts together the text that settles a clash, without running two lines into one.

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
