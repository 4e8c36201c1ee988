// What a row needs in order to show itself, and to open what it stands for.
import type { Board } from "../daemon/board";
import type { Changes } from "../daemon/changes";
import type { Drafts } from "../definitions/drafts";
import type { Diffs } from "../diffs/diffs";
import type { ColourOf } from "../display/colours";
import type { Transcripts } from "../transcript/transcripts";

export interface Scene {
  board: Board;
  changes: Changes;
  diffs: Diffs;
  drafts: Drafts;
  transcripts: Transcripts;
  colourOf: ColourOf;
}
