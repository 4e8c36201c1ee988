// The parts of the extension that a row uses to show itself and to open its record.
import type { Changes } from "../daemon/changes";
import type { DaemonModel } from "../daemon/model";
import type { Drafts } from "../definitions/drafts";
import type { Diffs } from "../diffs/diffs";
import type { ColourOf } from "../display/colours";
import type { LaunchForms } from "../transcript/launch-form";
import type { Transcripts } from "../transcript/transcripts";
import type { Unsent } from "../transcript/unsent";

export interface ViewContext {
  model: DaemonModel;
  changes: Changes;
  diffs: Diffs;
  drafts: Drafts;
  transcripts: Transcripts;
  launchForms: LaunchForms;
  unsent: Unsent;
  colourOf: ColourOf;
}
