// The parts of the extension that a row uses to show itself and to open its record.
import type { Changes } from "../daemon/changes";
import type { DaemonModel } from "../daemon/model";
import type { Drafts } from "../definitions/drafts";
import type { Diffs } from "../diffs/diffs";
import type { ColourOf } from "../display/colours";
import type { Transcripts } from "../transcript/transcripts";

export interface ViewContext {
  model: DaemonModel;
  changes: Changes;
  diffs: Diffs;
  drafts: Drafts;
  transcripts: Transcripts;
  colourOf: ColourOf;
}
