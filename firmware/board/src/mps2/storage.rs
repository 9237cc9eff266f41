use core::fmt;

/// The length of the region `RETAINED` in the memory map.
const LEN: usize = 1024;

unsafe extern "C" {
    static mut _retained: [u8; LEN];
}

/// A kilobyte of RAM that a reset leaves alone. After power-up it holds anything.
pub struct Storage(&'static mut [u8; LEN]);

impl Storage {
    /// # Safety
    /// Call it at most once.
    pub(super) unsafe fn steal() -> Self {
        let retained = &raw mut _retained;
        // SAFETY: the memory map reserves `LEN` bytes there, and any bytes are valid. The caller
        // promises that this is the only reference.
        Self(unsafe { &mut *retained })
    }

    /// Fills `bytes` from an offset.
    ///
    /// # Panics
    /// Past the end of the storage.
    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.0[offset..][..bytes.len()]);
    }

    /// Stores `bytes` at an offset. A reset meanwhile may leave any part of them stored.
    ///
    /// # Panics
    /// Past the end of the storage.
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        for (cell, &byte) in self.0[offset..][..bytes.len()].iter_mut().zip(bytes) {
            // SAFETY: `cell` is a mutable reference. The write is volatile, as only the next boot
            // reads it.
            unsafe { core::ptr::write_volatile(cell, byte) };
        }
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Storage").finish_non_exhaustive()
    }
}
