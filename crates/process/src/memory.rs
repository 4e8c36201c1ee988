//! Has glibc give freed memory back. By itself it keeps up to 64 MiB for each thread that has once needed much.
#![allow(unsafe_code, reason = "the allocator's settings have no safe interface")]

/// Limits what the allocator keeps. Call it before any thread starts.
pub fn keep_little() {
    #[cfg(target_env = "gnu")]
    for (setting, bytes) in [(libc::M_MMAP_THRESHOLD, 1 << 20), (libc::M_TRIM_THRESHOLD, 2 << 20)] {
        // SAFETY: it takes two numbers, and no other thread is allocating.
        unsafe { libc::mallopt(setting, bytes) };
    }
}

/// Returns freed memory to the system. Call it after work that has freed many small things.
pub fn give_back() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes a number, and the allocator's own locks.
    unsafe {
        libc::malloc_trim(0)
    };
}
