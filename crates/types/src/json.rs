//! Writes answers as JSON.

/// Takes a trait object, so that the writer is compiled here. This crate is optimised in a release build, and the binary
/// is not.
pub fn to_json(value: &dyn erased_serde::Serialize) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec(value)
}
