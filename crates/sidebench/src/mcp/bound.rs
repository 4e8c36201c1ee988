//! Cuts a result down to what a model's context can take, and says what was cut.

use serde_json::Value;

/// File text is cut by the read itself, at a line, because it has to know what the agent has seen.
pub(super) const MAX_TEXT_BYTES: usize = 40_000;
const MAX_RESULT_BYTES: usize = MAX_TEXT_BYTES + 10_000;
/// Shorter text is a path, a name or a version, which is of no use in part.
const SHORTEST_CUT_TEXT: usize = 256;

/// The result still fits its schema: only strings and lists get shorter.
pub(super) fn bound(result: &mut Value) {
    let mut notes = Vec::new();
    shrink(result, MAX_RESULT_BYTES, "result", &mut notes);
    if let (Some(fields), false) = (result.as_object_mut(), notes.is_empty()) {
        let note =
            format!("This result was cut to fit, so it is incomplete: {}. Ask for less.", notes.join("; "));
        fields.insert("truncated".into(), true.into());
        fields.insert("cut".into(), note.into());
    }
}

fn shrink(value: &mut Value, room: usize, name: &str, notes: &mut Vec<String>) {
    let Some(excess) = size(value).checked_sub(room).filter(|excess| *excess > 0) else { return };
    match value {
        Value::String(text) if text.len() > room.max(SHORTEST_CUT_TEXT) => {
            let kept = text.floor_char_boundary(room.max(SHORTEST_CUT_TEXT));
            notes.push(format!("{name} has the first {kept} of {} bytes", text.len()));
            text.truncate(kept);
        }
        Value::Array(items) => {
            let mut used = 0;
            let fitting = items.iter().take_while(|item| {
                used += size(item);
                used <= room
            });
            let kept = fitting.count().max(1);
            if kept < items.len() {
                notes.push(format!("{name} has the first {kept} of {} entries", items.len()));
                items.truncate(kept);
            }
            for first in items.iter_mut().take(1) {
                shrink(first, room, name, notes);
            }
        }
        Value::Object(fields) => {
            // The large fields share the room that the small ones leave.
            let mut by_size: Vec<_> =
                fields.iter_mut().map(|(name, field)| (size(field), name, field)).collect();
            by_size.sort_by_key(|(size, ..)| *size);
            let mut left = by_size.iter().map(|(size, ..)| size).sum::<usize>().saturating_sub(excess);
            for (others, (_, name, field)) in (1..=by_size.len()).rev().zip(by_size) {
                shrink(field, left / others, name, notes);
                left = left.saturating_sub(size(field));
            }
        }
        _ => {}
    }
}

/// About the length of a value as JSON, leaving escapes aside.
fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 3,
        Value::Array(items) => items.iter().map(size).sum::<usize>() + 3,
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| name.len() + 3 + size(field)).sum::<usize>() + 3
        }
        _ => 6,
    }
}
