/// A peripheral's 256 bytes of registers, each a word, named by their offsets in bytes.
#[derive(Debug)]
pub struct Registers(*mut u32);

impl Registers {
    /// # Safety
    /// A peripheral that cannot write to memory is at this address, and nothing else uses it.
    pub const unsafe fn at(address: usize) -> Self {
        Self(core::ptr::with_exposed_provenance_mut(address))
    }

    /// Takes `&mut`, as reading a FIFO changes it.
    pub fn read(&mut self, offset: u8) -> u32 {
        // SAFETY: the word is aligned, and inside the peripheral.
        unsafe { self.0.add(usize::from(offset / 4)).read_volatile() }
    }

    pub fn write(&mut self, offset: u8, value: u32) {
        // SAFETY: as for `read`.
        unsafe { self.0.add(usize::from(offset / 4)).write_volatile(value) }
    }
}
