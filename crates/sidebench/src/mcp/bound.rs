//! Cuts a result down to what a model's context can take, and says what was cut.

use serde_json::Value;
use sidebench_text::{escaped_length, escaped_prefix};

/// Agents cut a longer result before their model sees it, some at 20 KiB.
const USUAL_RESULT_BYTES: usize = 15_000;
/// For a request that asks for more, with `max_bytes`.
const MAX_RESULT_BYTES: usize = 200_000;
/// What a read's answer has beside the file's text, if both of its paths are long.
const READ_OVERHEAD_BYTES: usize = 1000;
/// Shorter text is a path, a name or a version, which is of no use in part.
const SHORTEST_CUT_TEXT: usize = 256;

/// How long the result of a request may be.
pub(super) fn room_for(request: &Value) -> usize {
    let asked = request["max_bytes"]
        .as_u64()
        .map_or(0, |bytes| bytes.min(MAX_RESULT_BYTES as u64) as usize + READ_OVERHEAD_BYTES);
    asked.max(USUAL_RESULT_BYTES)
}

/// File text is cut by the read itself, at a line, because it has to know what the agent has seen.
pub(super) fn text_budget(room: usize) -> usize {
    room - READ_OVERHEAD_BYTES
}

/// The result still fits its schema: only strings and lists get shorter.
pub(super) fn bound(result: &mut Value, room: usize) {
    let mut notes = Vec::new();
    // A read has been fitted without it, and what that holds counts as seen.
    let notice = result.as_object_mut().and_then(|fields| fields.shift_remove("notice"));
    shrink(result, room, "result", &mut notes);
    if let Some(notice) = notice {
        result["notice"] = notice;
    }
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
        Value::String(text) if escaped_length(text) > room.max(SHORTEST_CUT_TEXT) => {
            let kept = escaped_prefix(text, room.max(SHORTEST_CUT_TEXT)).len();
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

/// About the length of a value as JSON.
fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => escaped_length(text) + 3,
        Value::Array(items) => items.iter().map(size).sum::<usize>() + 3,
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| name.len() + 3 + size(field)).sum::<usize>() + 3
        }
        _ => 6,
    }
}
