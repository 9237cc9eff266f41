//! A buffer for packed values of any format.

use std::io::{self, ErrorKind, Read};

/// Bytes that are aligned for any format, and are not cleared again when reused.
#[derive(Clone, Debug, Default)]
pub struct AlignedBytes {
    words: Vec<u64>,
    len: usize,
}

impl AlignedBytes {
    /// This many zeros, if there is room for them in memory.
    pub fn try_zeroed(len: usize) -> Option<Self> {
        let words = bytemuck::allocation::try_zeroed_vec(len.div_ceil(8)).ok()?;
        Some(Self { words, len })
    }

    /// The bytes so far.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }

    /// The bytes so far.
    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.len]
    }

    /// Sets the length. New bytes have any value.
    #[inline]
    pub fn resize(&mut self, len: usize) {
        self.spare(len.saturating_sub(self.len));
        self.len = len;
    }

    /// Keeps at most `len` bytes.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// The next `len` bytes past the end.
    #[inline(always)]
    fn spare(&mut self, len: usize) -> &mut [u8] {
        if self.len + len > 8 * self.words.len() {
            self.grow(len);
        }
        &mut bytemuck::cast_slice_mut(&mut self.words)[self.len..][..len]
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        self.words.resize((self.len + len).div_ceil(8).max(self.words.len() * 3 / 2), 0);
    }

    /// Appends the low `size` bytes of an encoding.
    #[inline(always)]
    pub fn push(&mut self, raw: u64, size: usize) {
        let len = self.len;
        self.spare(8).copy_from_slice(&raw.to_le_bytes());
        self.len = len + size;
    }

    /// Appends bytes.
    #[inline(always)]
    pub fn extend(&mut self, bytes: &[u8]) {
        self.spare(bytes.len()).copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// Appends values of the type that the buffer holds so far.
    #[inline(always)]
    pub fn extend_from<T: bytemuck::Pod>(&mut self, values: impl ExactSizeIterator<Item = T>) {
        let len = values.len() * size_of::<T>();
        let places: &mut [T] = bytemuck::cast_slice_mut(self.spare(len));
        places.iter_mut().zip(values).for_each(|(place, value)| *place = value);
        self.len += len;
    }

    /// Appends `len` bytes, or fewer at the end of the input, and says how many.
    pub fn read_from(&mut self, reader: &mut dyn Read, len: usize) -> io::Result<usize> {
        let spare = self.spare(len);
        let mut filled = 0;
        while filled < len {
            match reader.read(&mut spare[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.len += filled;
        Ok(filled)
    }

    /// Takes out the values of `size` bytes at these places, which ascend.
    pub fn remove(&mut self, rows: &[usize], size: usize) {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.words);
        let ends = rows.iter().skip(1).map(|row| row * size).chain([self.len]);
        for (removed, (row, end)) in rows.iter().zip(ends).enumerate() {
            bytes.copy_within((row + 1) * size..end, (row - removed) * size);
        }
        self.len -= rows.len() * size;
    }
}
