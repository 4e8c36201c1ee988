import type { Bench } from "../../client/test/harness/bench";

/**
 * Each line of a file that has an author, with that author: a run's id, or else its kind. A line
 * whose author was only inferred has a `?` after it, as in the page.
 */
export async function credits(bench: Bench, path: string): Promise<Record<string, string>> {
  const { ranges } = await bench.api.call("journal::blame", { path });
  const lines = bench.read(path)?.split("\n") ?? [];
  return Object.fromEntries(
    ranges.flatMap(({ start, lines: count, author, certainty }) => {
      if (!author) return [];
      const credit = `${author.run_id ?? author.kind}${certainty === "inferred" ? "?" : ""}`;
      return lines.slice(start - 1, start - 1 + count).map((line) => [line, credit]);
    }),
  );
}
