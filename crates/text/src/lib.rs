//! Text as lines: diff, three-way merge, stale writes, line identity, exact replacements, line ends and encodings. No I/O.

mod blocks;
mod diff;
mod encoding;
mod json_length;
mod json_schema;
mod layout;
mod lenient_json;
mod line_ends;
mod merge;
mod pairs;
mod patch;
mod replace;
mod shown;
mod stale;
mod syntax;
mod tokens;
mod typed;
mod weave;

pub use blocks::{Block, common_blocks, count_differing};
pub use diff::{Edit, Lines, differing_middle, edits, likeness, matching_lines, split_lines};
pub use encoding::{
    Encoding, NotText, Unencodable, decode, decode_beginning, decode_unmarked, first_added_beyond_ascii,
};
pub use json_length::{escaped_length, escaped_prefix};
pub use json_schema::schema_faults;
pub use lenient_json::parse_leniently;
pub use line_ends::{LineEnding, LineEndings, have_same_lines, in_style_of, with_line_ends_of};
pub use merge::{Merge, Region, merge, merge_joining};
pub use patch::{Hunk, Labels, Patch, changed_lines, quoted_path, unified_diff};
pub use replace::{Candidate, Mismatch, MismatchKind, Replacement, replace};
pub use shown::{lines_in_output, with_shown_edits};
pub use stale::{
    Clash, Join, Mended, adds_own_lines, base_in_view, dropped_lines, first_join, gained_lines,
    line_distance, lost_lines, mend, reconcile, spells_out,
};
pub use syntax::Syntax;
pub use typed::is_typed_out;
pub use weave::{
    AtomId, ChangeId, HunkState, HunkText, Import, LineReason, NetHunk, NetText, Pending, PendingPart,
    Reason, Surroundings, VersionKey, Weave, Write, Writer,
};
