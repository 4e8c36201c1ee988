// Cleans up terminal text for display: removes escape sequences, and exposes invisible characters.

// eslint-disable-next-line no-control-regex -- escape sequences are what it finds
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))/g;

/** Output without its colours, links and cursor moves. */
export function withoutEscapes(output: string): string {
  return output.replace(ESCAPES, "");
}

/**
 * Spells out characters that hide or reorder text, so that a command reads as it would run.
 * A joiner inside an emoji or a Persian word hides nothing.
 */
export function escapeInvisible(text: string): string {
  return text.replace(
    /(?![\n\t]|(?<=[^\p{ASCII}\p{Cf}])[\u200c\u200d][^\p{ASCII}\p{Cf}])[\p{Cc}\p{Cf}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
}
