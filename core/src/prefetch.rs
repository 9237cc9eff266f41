//! A hint to the cache.

/// Hints that an address will be read soon.
#[inline(always)]
#[cfg_attr(all(target_arch = "x86_64", vector), expect(unsafe_code))]
pub fn prefetch<T>(_address: *const T) {
    #[cfg(all(target_arch = "x86_64", vector))]
    // SAFETY: the target has SSE, and a prefetch of any address neither reads nor faults.
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}
