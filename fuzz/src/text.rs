//! The targets for `sidebench-text`, whose functions are all public.

use serde_json::Value;
use sidebench_text::{
    Labels, Patch, Syntax, Weave, Write, Writer, decode, decode_beginning, dropped_lines, mend, merge,
    parse_leniently, reconcile, spells_out, unified_diff,
};

pub(crate) fn encoding(bytes: &[u8]) {
    let _ = decode_beginning(bytes);
    if let Ok((text, encoding)) = decode(bytes) {
        assert_eq!(encoding.encode(&text).ok().as_deref(), Some(bytes));
    }
}

/// What is JSON already is read as it is.
pub(crate) fn json(bytes: &[u8]) {
    let lenient = parse_leniently::<Value>(bytes).ok();
    if let Ok(strict) = serde_json::from_slice::<Value>(bytes) {
        assert_eq!(lenient, Some(strict));
    }
}

/// A patch reads back as the change that it was made from, a damaged one reads as something, and a weave takes any text.
pub(crate) fn patch([before, after, damaged]: [String; 3]) {
    let patch = unified_diff(&before, &after, Labels::same("f"), 1);
    let mut weave = Weave::new(&before, 0, Syntax::Indented);
    for (change, text) in [(1, &after), (2, &damaged)].into_iter().filter(|(_, text)| !text.contains('\0')) {
        weave.write(&Write {
            change,
            writer: Writer::Command(None),
            version: change as u128,
            text,
            imports: &[],
        });
        assert_eq!(weave.text(), *text);
        weave.net_text(&weave.hunks(&[1].into()));
    }
    assert_eq!(Patch::parse(patch.text.clone()).hunks, patch.hunks);
    Patch::parse(damaged);
}

pub(crate) fn merging([base, mine, theirs]: [String; 3]) {
    assert_eq!(merge(&base, &mine, &base).into_text().as_ref(), Some(&mine));
    assert_eq!(merge(&base, &mine, &mine).into_text().as_ref(), Some(&mine));
    assert_eq!(merge(&base, &mine, &theirs).is_clean(), merge(&base, &theirs, &mine).is_clean());
    let _ =
        (mend(&base, &mine, &theirs), reconcile(&base, &mine, &theirs), dropped_lines(&base, &mine, &theirs));
    let _ = spells_out(&[theirs], &base, &mine);
}
