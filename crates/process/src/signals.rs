//! The signals that this process was told to ignore, as by `nohup`.

/// The signals among these that are not ignored. Handling an ignored one would stop children from inheriting that. Only
/// Linux says which are ignored.
pub fn unless_ignored(signals: impl IntoIterator<Item = i32>) -> impl Iterator<Item = i32> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    signals.into_iter().filter(move |signal| mask.unwrap_or(0) >> (signal - 1) & 1 == 0)
}
