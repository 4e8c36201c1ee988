// The editor's look. Colours are the page's variables, so one theme serves light and dark.
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const syntax = HighlightStyle.define([
  { tag: [tags.keyword, tags.self, tags.tagName], color: "var(--syntax-keyword)" },
  {
    tag: [tags.string, tags.regexp, tags.character, tags.monospace],
    color: "var(--syntax-string)",
  },
  {
    tag: [tags.number, tags.bool, tags.null, tags.atom, tags.escape],
    color: "var(--syntax-value)",
  },
  { tag: [tags.typeName, tags.className, tags.namespace], color: "var(--syntax-type)" },
  {
    tag: [
      tags.function(tags.variableName),
      tags.function(tags.propertyName),
      tags.definition(tags.propertyName),
      tags.macroName,
      tags.attributeName,
    ],
    color: "var(--syntax-function)",
  },
  { tag: [tags.comment, tags.meta], color: "var(--syntax-comment)" },
  { tag: tags.heading, color: "var(--syntax-function)", fontWeight: "600" },
  { tag: [tags.link, tags.url], color: "var(--accent)" },
  { tag: tags.strong, fontWeight: "600" },
  { tag: tags.emphasis, fontStyle: "italic" },
  { tag: tags.strikethrough, textDecoration: "line-through" },
  { tag: tags.inserted, color: "var(--added)" },
  { tag: [tags.deleted, tags.invalid], color: "var(--removed)" },
]);

const control = {
  background: "var(--surface)",
  border: "1px solid var(--border-strong)",
  borderRadius: "4px",
  fontSize: "12px",
  padding: "3px 8px",
};

const chrome = EditorView.theme({
  "&": { color: "var(--text)", backgroundColor: "var(--surface)", fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "20px", fontVariantLigatures: "none" },
  ".cm-content": { padding: "6px 0" },
  ".cm-cursor, .cm-dropCursor": { borderLeft: "2px solid var(--accent)" },
  ".cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground":
    { background: "var(--selection)" },
  ".cm-activeLine": { backgroundColor: "var(--line)" },
  ".cm-gutters": { backgroundColor: "var(--surface)", color: "var(--faint)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "44px", padding: "0 8px" },
  ".cm-activeLineGutter": { backgroundColor: "transparent", color: "var(--text)" },
  ".cm-selectionMatch, &.cm-focused .cm-matchingBracket": { backgroundColor: "var(--pressed)" },
  ".cm-searchMatch": { backgroundColor: "var(--match)" },
  ".cm-searchMatch-selected": {
    backgroundColor: "var(--match)",
    outline: "1px solid var(--warning)",
  },
  ".cm-tooltip": {
    background: "var(--raised)",
    border: "1px solid var(--border-strong)",
    borderRadius: "6px",
    boxShadow: "var(--shadow)",
  },
  ".cm-specialChar": { color: "var(--removed)" },
  ".cm-foldPlaceholder": { ...control, color: "var(--muted)", padding: "0 4px" },
  ".cm-panels": { backgroundColor: "var(--panel)", color: "var(--text)", zIndex: "2" },
  ".cm-panels-top": { borderBottom: "1px solid var(--border)" },
  ".cm-panel.cm-search label": { fontSize: "12px", color: "var(--muted)" },
  ".cm-panel.cm-search input[type=checkbox]": { verticalAlign: "-2px" },
  ".cm-panel.cm-search [name=close]": { fontSize: "18px", right: "10px", top: "4px" },
  ".cm-textfield, .cm-button, .cm-button:active": control,
  ".cm-collapsedLines": {
    background: "var(--panel)",
    color: "var(--muted)",
    font: "12px var(--sans)",
  },
  ".cm-collapsedLines:before, .cm-collapsedLines:after": { content: "none" },
  "&.cm-merge-a .cm-changedLine, .cm-deletedChunk": { backgroundColor: "var(--removed-line)" },
  "&.cm-merge-b .cm-changedLine": { backgroundColor: "var(--added-line)" },
  "&.cm-merge-a .cm-changedText, &.cm-merge-b .cm-deletedChunk .cm-deletedText": {
    background: "var(--removed-word)",
  },
  "&.cm-merge-b .cm-changedText": { background: "var(--added-word)" },
});

export const theme = [chrome, syntaxHighlighting(syntax)];
