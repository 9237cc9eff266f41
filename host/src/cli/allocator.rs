//! What the command asks of the C library about memory.

/// Keeps freed buffers for reuse. Parquet's reader frees a megabyte for every page, and by default
/// glibc gives that back to the kernel, which must then clear it again.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code)]
pub fn keep_freed_buffers() {
    // SAFETY: `mallopt` takes no pointers, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn keep_freed_buffers() {}

/// The bytes of memory that the machine has, or the most that can be counted if that is unknown.
#[cfg_attr(unix, expect(unsafe_code))]
pub fn physical_memory() -> usize {
    #[cfg(unix)]
    // SAFETY: `sysconf` takes no pointers, and gives −1 for what it does not know.
    let sizes = unsafe { [libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)] };
    #[cfg(not(unix))]
    let sizes = [-1];
    sizes.iter().fold(1, |bytes: usize, &size| bytes.saturating_mul(size as usize))
}
