// Works out how a file is indented, so that new lines match.

const SAMPLE_LINES = 1_000;

/** Returns a tab or some spaces. A file without indentation gets its language's usual one. */
export function detectIndent(path: string, lines: Iterable<string>): string {
  const steps = new Map<number, number>();
  let tabbed = 0;
  let spaced = 0;
  let previous = 0;
  let seen = 0;
  for (const line of lines) {
    if (++seen > SAMPLE_LINES) break;
    // The ` * ` of a block comment is alignment, not indentation.
    if (/^\s*(\*|$)/.test(line)) continue;
    if (line.startsWith("\t")) {
      tabbed++;
      continue;
    }
    const width = line.search(/[^ ]/);
    const step = width - previous;
    if (width > 0) spaced++;
    if (step >= 2 && step <= 8) steps.set(step, (steps.get(step) ?? 0) + 1);
    previous = width;
  }
  if (tabbed > spaced) return "\t";
  const [commonest] = [...steps].sort(([a, ofA], [b, ofB]) => ofB - ofA || a - b);
  if (commonest) return " ".repeat(commonest[0]);
  if (/(^|\/)(GNUm|M|m)akefile$|\.(go|mk)$/.test(path)) return "\t";
  return /\.([cm]?[jt]sx?|json|ya?ml|html|css|md|rb)$/.test(path) ? "  " : "    ";
}
