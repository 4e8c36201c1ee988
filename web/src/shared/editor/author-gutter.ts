// Marks each line in its author's colour. Blame covers the saved text, and unsaved edits are mapped
// over it.
import {
  Facet,
  RangeSet,
  RangeSetBuilder,
  StateEffect,
  StateField,
  type EditorState,
  type Text,
} from "@codemirror/state";
import { gutter, GutterMarker } from "@codemirror/view";
import type { BlameRange } from "@sidebench/client";
import { authorLabel } from "@sidebench/client/display/authors";
import { whyCredited } from "@sidebench/client/display/basis";
import { commitLabel } from "@sidebench/client/display/why";
import { fullTime } from "@sidebench/client/display/words";
import { authorColour } from "../authors/authors";
import { afterTyping } from "./changed-lines";
import { creditLines, type Blame, type Credit } from "./credits";

interface Sources {
  /** The text that unsaved edits start from. */
  base: Text;
  /** Omitted while the journal's answer is for another version, so that the last blame stays. */
  blame?: Blame;
}

export const setBlame = StateEffect.define<Sources>();
/** What a click on a saved line's mark does. */
export const onAuthorClick = Facet.define<(range: BlameRange) => void>();

class Mark extends GutterMarker {
  constructor(readonly credit: Credit) {
    super();
  }

  override eq(other: Mark): boolean {
    return other.credit === this.credit;
  }

  override toDOM(): HTMLElement {
    const { credit } = this;
    const bar = document.createElement("div");
    if (credit === "unsaved") {
      bar.className = "author-mark unsaved";
      bar.title = "You, not saved yet";
    } else if (credit.author && credit.at) {
      const doubt = credit.certainty === "inferred" ? " (inferred)" : "";
      const whoAndWhen = `${authorLabel(credit.author)}${doubt}, ${fullTime(credit.at)}`;
      bar.className = "author-mark";
      bar.title = [whoAndWhen, whyCredited(credit)].filter(Boolean).join("\n");
      bar.style.setProperty("--author", authorColour(credit.author));
    } else if (credit.commit) {
      bar.className = "commit-mark";
      bar.title = `${commitLabel(credit.commit)}\n${credit.commit.summary}`;
    }
    return bar;
  }
}

function marksOf({ base, blame }: Sources, doc: Text): RangeSet<Mark> {
  const marks = new RangeSetBuilder<Mark>();
  // Lines are marked as unsaved only if the blame is current. Otherwise anyone may have written
  // them.
  const current = blame?.text === base;
  const credits = blame ? creditLines(blame, doc) : [];
  for (const [index, credit] of credits.entries()) {
    if (!credit) continue;
    const hasMark = credit === "unsaved" ? current : Boolean(credit.author ?? credit.commit);
    if (!hasMark) continue;
    const { from } = doc.line(index + 1);
    marks.add(from, from, new Mark(credit));
  }
  return marks.finish();
}

const authors = StateField.define<(Sources & { marks: RangeSet<Mark> }) | null>({
  create: () => null,
  update(value, { effects, docChanged, newDoc, changes }) {
    const given = effects.findLast((effect) => effect.is(setBlame));
    if (given?.is(setBlame)) {
      const { base, blame = value?.blame } = given.value;
      return { base, blame, marks: marksOf({ base, blame }, newDoc) };
    }
    return value && docChanged ? { ...value, marks: value.marks.map(changes) } : value;
  },
});

/**
 * The credit of the line at a position. A line that is older than the journal, or that git brought,
 * has at most a commit.
 */
export function creditAt(state: EditorState, position = state.selection.main.head) {
  const { from } = state.doc.lineAt(position);
  const mark = state.field(authors)?.marks.iter(from);
  return mark?.from === from ? mark.value?.credit : undefined;
}

export const authorGutter = [
  authors,
  afterTyping((view) => {
    const base = view.state.field(authors)?.base;
    if (base) view.dispatch({ effects: setBlame.of({ base }) });
  }),
  gutter({
    class: "author-gutter",
    markers: (view) => view.state.field(authors)?.marks ?? RangeSet.empty,
    domEventHandlers: {
      click({ state }, line) {
        const credit = creditAt(state, line.from);
        if (!credit || credit === "unsaved" || !credit.author) return false;
        for (const handle of state.facet(onAuthorClick)) handle(credit);
        return true;
      },
    },
  }),
];
